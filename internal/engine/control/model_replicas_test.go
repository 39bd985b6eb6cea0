package control_test

import (
	"fmt"
	"slices"
	"syscall"

	"kite/internal/testing/testenv"
)

// In a sharded model the main script has further replicas, which join, stall and die.

const maxReplicas = 3

func (c *chaos) isSharded(script string) bool { return c.sharded && script == "script" }

// startReplica waits only until it is in the group, and so ready for a signal.
func (c *chaos) startReplica() *testenv.Process {
	command := c.command(siteOperator, append(c.flags("script"), "--var=shards=4")...)
	command.Proxy = c.proxy
	kite := c.Start(command)
	kite.WaitOutput("msg=leading")
	return kite
}

func (c *chaos) disturbReplicas() {
	if len(c.replicas) == 0 || len(c.replicas) < maxReplicas-1 && c.dice.IntN(2) == 0 {
		c.note("a replica joins")
		joined := c.startReplica()
		c.replicas = append(c.replicas, joined)
		// One that goes before it holds a range disturbs nothing.
		if c.dice.IntN(2) == 0 {
			c.resume()
			joined.WaitCount("msg=leading", 2)
		}
		return
	}
	oldest := c.replicas[0]
	c.replicas = c.replicas[1:]
	if c.dice.IntN(2) == 0 {
		c.note("a replica dies")
		oldest.Kill()
	} else {
		c.note("a replica stalls")
		oldest.Signal(syscall.SIGSTOP)
		c.stalled = append(c.stalled, oldest)
	}
}

func (c *chaos) killReplicas() {
	for _, kite := range slices.Concat(c.replicas, c.stalled) {
		kite.Kill()
	}
	c.replicas, c.stalled = nil, nil
}

// wakeStalled lets them go on once the others have done without them. Each has then lost its ranges, or never had one.
func (c *chaos) wakeStalled() {
	for _, kite := range c.stalled {
		// The first signal waits for the second, after which the process may end at once.
		kite.Signal(syscall.SIGTERM)
		kite.Signal(syscall.SIGCONT)
		kite.Wait()
	}
	c.stalled = nil
}

// awaitOutput waits until a script has printed a text, in any of its replicas.
func (c *chaos) awaitOutput(script, text string) {
	all := []*testenv.Process{c.running[script]}
	if c.isSharded(script) {
		all = append(all, c.replicas...)
	}
	testenv.Eventually(c.t, func() error {
		if !slices.ContainsFunc(all, func(kite *testenv.Process) bool { return kite.Count(text) > 0 }) {
			return fmt.Errorf("%s has not printed %q", script, text)
		}
		return nil
	})
}
