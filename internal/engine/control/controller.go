package control

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"kite/internal/engine/control/children"
	"kite/internal/engine/control/watches"
	"kite/internal/engine/election"
	"kite/internal/engine/telemetry"
	"kite/internal/kube"
)

// A Controller keeps one loop running for as long as its kinds exist. It has no lock: what changes is atomic.
type Controller struct {
	*common
	log       *slog.Logger
	authority authority
	// ranges is set for a controller with shards, which has no loop itself. shard is set for each of its parts (ranges.go).
	ranges *ranges
	shard  kube.Shard

	loop    atomic.Pointer[loop]
	waiting atomic.Pointer[error] // why there is no loop
	ended   atomic.Bool
}

// common is what the parts of a controller with shards have in common.
type common struct {
	client *kube.Client
	spec   Spec
	// otherClusters has the clients that the script has made.
	otherClusters *kube.Pool
	// title is the name in metrics and reports.
	title  string
	meter  *telemetry.Meter
	queues queueGauges
	brake  *children.Brake
	// workers has a token for each pass that is running.
	workers chan struct{}
	// drive takes the jobs of a loop that is ready to act.
	drive func(l *loop, ctx, passes context.Context) error
	// declaredKinds is the manager's; see [Manager.Declare].
	declaredKinds *sync.Map
	// keepsWhole is the manager's; see [Pass.StopTrimming].
	keepsWhole *atomic.Bool
	// impatient makes a missing kind or a failing watch an error at the start, not something to wait out.
	impatient bool

	// returnsChildren is set once a handler has.
	returnsChildren   atomic.Bool
	warned            sync.Map
	succeeded, failed atomic.Int64
}

var (
	errFilling    = errors.New("the caches are filling")
	errStartAgain = errors.New("the controller needs new caches")
)

// Run blocks until ctx has ended and the running passes have finished. It fails
// if leadership is lost, or if the server refuses the selectors.
func (c *Controller) Run(ctx context.Context) error {
	defer c.ended.Store(true)
	return serveTerm(ctx, c.authority, func(ctx, passes context.Context) error {
		if c.ranges != nil {
			return c.runRanges(ctx)
		}
		for {
			found, err := c.awaitKinds(ctx)
			if err == nil {
				err = newLoop(c, found).run(ctx, passes)
			}
			if ctx.Err() != nil || !errors.Is(err, errStartAgain) {
				return err
			}
		}
	})
}

// kinds are the resources of a spec.
type kinds struct {
	primary        *kube.Resource
	owned, related []*kube.Resource
	// namespaces is nil unless they are chosen by label.
	namespaces *kube.Resource
}

func (c *Controller) resolve(ctx context.Context) (kinds, error) {
	names := append([]string{c.spec.Kind}, c.spec.Owned...)
	for _, related := range c.spec.Related {
		names = append(names, related.Kind)
	}
	found := make([]*kube.Resource, len(names))
	for i, name := range names {
		res, err := c.client.Resolve(ctx, name)
		if err != nil {
			return kinds{}, err
		}
		found[i] = res
	}
	firstRelated := 1 + len(c.spec.Owned)
	all := kinds{primary: found[0], owned: found[1:firstRelated], related: found[firstRelated:]}
	var err error
	if c.spec.NamespaceLabels != "" {
		all.namespaces, err = c.client.Resolve(ctx, namespaceKind)
	}
	return all, err
}

func (c *Controller) awaitKinds(ctx context.Context) (found kinds, err error) {
	settled := func() bool {
		found, err = c.resolve(ctx)
		if err == nil || c.impatient || ctx.Err() != nil {
			return true
		}
		if isNews := c.noteWaiting(fmt.Errorf("waiting: %w", err)); isNews {
			c.log.Warn("waiting for a kind to be installed", "error", err)
		}
		return false
	}
	if !settled() {
		_ = watches.Poll(ctx, watches.KindPause, settled) // when ctx ends, err still has the cause
	}
	return found, err
}

// noteWaiting records why there is no loop.
func (c *Controller) noteWaiting(err error) (isNews bool) {
	before := c.waiting.Swap(&err)
	return before == nil || (*before).Error() != err.Error()
}

// Problem returns why the controller is not acting on changes now, or nil.
func (c *Controller) Problem() error {
	l := c.loop.Load()
	switch {
	case c.ended.Load():
		return nil
	case c.ranges != nil:
		return c.rangesProblem()
	case l == nil:
		return *c.waiting.Load()
	}
	if err := l.watchProblem(); err != nil {
		return err
	}
	if !l.filled.Load() {
		return errFilling
	}
	return c.authority.Problem()
}

// unfitness returns why the controller neither acts nor could take over at once, or nil.
func (c *Controller) unfitness() error {
	if c.ranges != nil && !c.ended.Load() {
		if err := c.ownRangesProblem(); !errors.Is(err, election.ErrStandingBy) {
			return err
		}
		return nil
	}
	if err := c.Problem(); !errors.Is(err, election.ErrStandingBy) {
		return err
	}
	l := c.loop.Load()
	if l == nil || !l.warmed.Load() || l.children.Filling() {
		return errFilling
	}
	return nil
}

// Name returns the name in the spec, with the kind if another controller had it first.
func (c *Controller) Name() string { return c.title }

func (c *Controller) label() string  { return c.spec.Name }
func (c *Controller) hasEnded() bool { return c.ended.Load() }

// Passes counts the passes that ran a handler so far.
func (c *Controller) Passes() (succeeded, failed int64) { return c.succeeded.Load(), c.failed.Load() }

func (c *Controller) warnOnce(message string) {
	if _, repeated := c.warned.LoadOrStore(message, true); !repeated {
		c.log.Warn(message)
	}
}
