package control

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"kite/internal/engine/telemetry"
	"kite/internal/kube"
)

// A Controller keeps one session running for as long as its kinds exist.
type Controller struct {
	manager  *Manager
	client   *kube.Client
	spec     Spec
	log      *slog.Logger
	election *election // nil if the controller does not ask for one
	// title is the name in metrics and reports, which no other running controller has.
	title string
	meter *telemetry.Meter

	session atomic.Pointer[session]
	waiting atomic.Pointer[error] // why there is no session
	ended   atomic.Bool
	// operator is set once a handler has returned children.
	operator atomic.Bool
	warned   sync.Map

	succeeded, failed atomic.Int64
}

// Run blocks until ctx has ended and the running passes have finished. It fails
// if leadership is lost, or if the server refuses the selectors.
func (c *Controller) Run(ctx context.Context) error {
	defer c.ended.Store(true)
	// Passes outlive ctx by a grace period, but never the leader's term.
	term := context.Background()
	if c.election != nil {
		defer c.election.leave()
		term = c.election.term
	}
	passes, abort := context.WithCancelCause(term)
	defer abort(nil)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(term, stop)()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, func() { abort(errShutdown) }) })()

	for {
		kinds, err := c.awaitKinds(ctx)
		if err == nil {
			err = newSession(c, kinds).run(ctx, passes)
		}
		switch {
		case term.Err() != nil:
			return context.Cause(term)
		case ctx.Err() != nil:
			return nil
		case !errors.Is(err, errReinstalled):
			return err
		}
	}
}

// shutdownGrace fits well within a Pod's default termination period.
const shutdownGrace = 10 * time.Second

var (
	errShutdown    = errors.New("cut off by shutdown after " + shutdownGrace.String())
	errReinstalled = errors.New("a watched kind was installed again")
)

// kinds are the resources of a spec.
type kinds struct {
	primary        *kube.Resource
	owned, related []*kube.Resource
}

func (c *Controller) resolve(ctx context.Context) (found kinds, err error) {
	resolve := func(kind string) *kube.Resource {
		if err != nil {
			return nil
		}
		var res *kube.Resource
		res, err = c.client.Resolve(ctx, kind)
		return res
	}
	found.primary = resolve(c.spec.Kind)
	for _, kind := range c.spec.Owned {
		found.owned = append(found.owned, resolve(kind))
	}
	for _, related := range c.spec.Related {
		found.related = append(found.related, resolve(related.Kind))
	}
	return found, err
}

func (c *Controller) awaitKinds(ctx context.Context) (kinds, error) {
	const longestPause = 5 * time.Second
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, longestPause) {
		found, err := c.resolve(ctx)
		if err == nil || c.manager.options.Once || ctx.Err() != nil {
			return found, err
		}
		if c.report(fmt.Errorf("waiting: %w", err)) {
			c.log.Warn("waiting for a kind to be installed", "error", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// report records why there is no session, and returns whether that is news.
func (c *Controller) report(err error) bool {
	before := c.waiting.Swap(&err)
	return before == nil || (*before).Error() != err.Error()
}

// Problem returns why the controller is not acting on changes now, or nil.
func (c *Controller) Problem() error {
	s := c.session.Load()
	switch {
	case c.ended.Load():
		return nil
	case s == nil:
		return *c.waiting.Load()
	}
	if err := s.watchProblem(); err != nil {
		return err
	}
	if !s.synced.Load() {
		return errors.New("the caches are filling")
	}
	return c.clear()
}

// clear returns an error unless the controller may write now.
func (c *Controller) clear() error {
	if c.election == nil {
		return nil
	}
	return c.election.clear()
}

// Name returns the name in the spec, with the kind if another controller had it first.
func (c *Controller) Name() string { return c.title }

// Passes counts the passes that ran a handler so far.
func (c *Controller) Passes() (succeeded, failed int64) { return c.succeeded.Load(), c.failed.Load() }

func (c *Controller) warnOnce(message string) {
	if _, repeated := c.warned.LoadOrStore(message, true); !repeated {
		c.log.Warn(message)
	}
}
