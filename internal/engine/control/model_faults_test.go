package control_test

import (
	"context"
	"maps"
	"slices"

	"kite/internal/testing/testenv"
)

func (c *chaos) hook(x *testenv.Exchange) {
	if x.Verb == "watch" || x.Resource == "" {
		c.tap.hook(x)
		return
	}
	if x.Resource == "leases" {
		x.Forward()
		return
	}
	if x.IsWrite() {
		c.writes.Add(1)
		x.Body()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(x.HTTP.Context()), testenv.Timeout)
		defer cancel()
		x.HTTP = x.HTTP.WithContext(ctx)
		c.order.Lock()
		defer c.order.Unlock()
	}
	select {
	case fault := <-c.faults:
		fault(x)
	default:
		x.Forward()
	}
}

func (c *chaos) disturb() {
	// Each break doubles the pause before a watch is tried again.
	const maxBreaks = 2
	resource := pick(c.dice, watched)
	switch roll := c.dice.IntN(100); {
	case roll < 45:
		name, n := pick(c.dice, slices.Sorted(maps.Keys(requestFaults))), 1+c.dice.IntN(3)
		c.note("fail %d requests: %s", n, name)
		for range n {
			select {
			case c.faults <- requestFaults[name]:
			default:
			}
		}
	case roll < 60:
		c.note("hold the events of %s", resource)
		c.tap.gate(resource).Close()
	case roll < 70 && c.breaks < maxBreaks:
		c.note("expire the watches")
		c.breaks++
		c.tap.expire(c.proxy, watched...)
	case roll < 75 && c.breaks < maxBreaks:
		c.note("reset the connections")
		c.breaks++
		c.proxy.ResetConnections()
	case roll < 87:
		script := pick(c.dice, c.scripts)
		c.note("kill %s", script)
		c.kill(script)
	default:
		c.note("resume")
		c.resume()
	}
}

// keepFaults drops all but n of the faults that are still to be dealt.
func (c *chaos) keepFaults(n int) {
	for len(c.faults) > n {
		select {
		case <-c.faults:
		default:
		}
	}
}
