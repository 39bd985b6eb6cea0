package runtime

import (
	"context"
	"time"
)

// Block runs wait, and lets callbacks run meanwhile if the main script called.
// wait must obey [Call.Context], and must touch no script value.
func (c *Call) Block(wait func() error) error {
	if !c.task.main {
		return wait()
	}
	host := c.task.host
	if len(host.wishes) > 0 {
		// Other builtins, such as retry.do, may run script code after a wait.
		host.answerWishes(c.Builtin != nil && c.Builtin.Effect.Starts() && host.endsMain(c.Thread))
	}
	gate := &host.gate
	if err := gate.share(); err != nil {
		return err
	}
	gate.leaveMain()
	defer gate.enterMain()
	return wait()
}

// Sleep waits in [Call.Block] for d, or until the call's context ends.
func (c *Call) Sleep(d time.Duration) error {
	return c.Block(func() error {
		select {
		case <-time.After(d):
			return nil
		case <-c.Context().Done():
			return context.Cause(c.Context())
		}
	})
}

// Await blocks the main script until a service closes done. A request to stop
// does not cut the script off here: it goes on once the service has drained.
// If a service or a callback has ended the run, Await returns that error.
func (c *Call) Await(done <-chan struct{}) error {
	host := c.Host()
	host.awaiting.Store(true)
	err := c.Block(func() error {
		<-done
		// Stay exempt after a stop, whose notice may still be on its way.
		host.awaiting.Store(host.stopping.Err() != nil)
		return nil
	})
	if err != nil {
		host.awaiting.Store(false)
		return err
	}
	host.mu.Lock()
	defer host.mu.Unlock()
	return host.failure
}
