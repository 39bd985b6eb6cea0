package runtime

import (
	"net/http"
	"time"

	"kite/internal/base/hosts"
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

// Transport returns what the script's HTTP requests must be sent through: network, held to the
// allowed hosts, unless a test gives the replies.
func (c *Call) Transport(network http.RoundTripper) http.RoundTripper {
	if replies := c.testReplies(); replies != nil {
		return replies
	}
	return c.AllowedHosts().Guard(network)
}

func (c *Call) testReplies() http.RoundTripper { return c.Host().options.Surroundings.Transport() }

// AllowedHosts returns the hosts to which [Net] is narrowed, if it is.
func (c *Call) AllowedHosts() hosts.List { return c.Host().options.AllowedHosts }

// checkHosts refuses a builtin that could reach any host, when only some are allowed.
func (c *Call) checkHosts() error {
	if c.Builtin.Needs&Net != 0 && !c.Builtin.UsesTransport && len(c.AllowedHosts()) > 0 {
		return Denied("it cannot be held to some hosts, so it needs --allow-net without any")
	}
	return nil
}

// needs returns the permission for the call. Replies that a test gives take no network.
func (c *Call) needs() Permission {
	if c.Builtin.UsesTransport && c.testReplies() != nil {
		return c.Builtin.Needs &^ Net
	}
	return c.Builtin.Needs
}
