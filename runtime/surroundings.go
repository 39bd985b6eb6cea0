package runtime

import (
	"net/http"
	"time"
)

// Surroundings let a test stand in for the clock and the network. Any goroutine may call the methods.
type Surroundings interface {
	Now() time.Time
	// Pause is told that the script lets d pass. It returns how long to wait in fact.
	Pause(d time.Duration) time.Duration
	// Transport returns what answers HTTP requests, or nil for the network. Once it is not nil, it stays so.
	Transport() http.RoundTripper
}

type realSurroundings struct{}

func (realSurroundings) Now() time.Time                      { return time.Now() }
func (realSurroundings) Pause(d time.Duration) time.Duration { return d }
func (realSurroundings) Transport() http.RoundTripper        { return nil }

// Now returns the time as the script is to see it. Deadlines go by the real clock.
func (c *Call) Now() time.Time { return c.Host().options.Surroundings.Now() }

// Pause is [Call.Sleep] for a wait that the script asked for, by the clock of [Call.Now].
func (c *Call) Pause(d time.Duration) error { return c.Sleep(c.Host().options.Surroundings.Pause(d)) }

// Transport returns what the script's HTTP requests must be sent through: network, unless a test gives the replies.
func (c *Call) Transport(network http.RoundTripper) http.RoundTripper {
	if replies := c.Host().options.Surroundings.Transport(); replies != nil {
		return replies
	}
	return network
}

// needs returns the permission for the call. Replies that a test gives take no network.
func (c *Call) needs() Permission {
	if c.Builtin.UsesTransport && c.Transport(nil) != nil {
		return c.Builtin.Needs &^ Net
	}
	return c.Builtin.Needs
}
