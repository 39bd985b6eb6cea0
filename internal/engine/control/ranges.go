package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"kite/internal/engine/control/schedule"
	"kite/internal/engine/election"
	"kite/internal/kube"
)

// This file runs a controller with shards=. For each range that the process holds it runs a part: a
// controller of its own, with its own caches and queue, and the range's Lease as its authority.
// So handing a range over only ends a part. No object departs, and the other parts go on.

// ranges is the state of a controller with shards.
type ranges struct {
	group *election.Group
	// admitted is set once the process has shown that it can do the work (admission.go).
	admitted atomic.Bool

	mu    sync.Mutex
	parts map[*election.Range]*Controller
}

// rangePoll is how often the held ranges are looked at. That takes no request.
const rangePoll = 50 * time.Millisecond

// runRanges returns when ctx has ended or a part has failed, and all parts have left their ranges.
func (c *Controller) runRanges(ctx context.Context) error {
	if err := c.awaitAdmission(ctx); err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	var parts sync.WaitGroup
	defer parts.Wait()
	defer fail(nil)
	defer c.ranges.group.Take()()
	for tick := time.Tick(rangePoll); ctx.Err() == nil; <-tick {
		for _, held := range c.ranges.group.Held() {
			if part := c.newPart(held); part != nil {
				parts.Go(func() {
					if err := c.runPart(ctx, held, part); err != nil {
						fail(err)
					}
				})
			}
		}
	}
	return context.Cause(ctx)
}

// newPart returns nil if the range has one, or is no longer held.
func (c *Controller) newPart(held *election.Range) *Controller {
	c.ranges.mu.Lock()
	defer c.ranges.mu.Unlock()
	if c.ranges.parts[held] != nil || !held.Join() {
		return nil
	}
	part := &Controller{
		common: c.common, authority: held, shard: kube.NewShard(held.Index, c.ranges.group.Count()), log: c.log.With("range", held.Index),
	}
	part.noteWaiting(errors.New("starting"))
	c.ranges.parts[held] = part
	return part
}

// runPart does not take the loss of one range for a failure: the group will share it out again.
func (c *Controller) runPart(ctx context.Context, held *election.Range, part *Controller) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(held.Wanted, func() {
		part.awaitDeletions(ctx)
		stop(errHandover)
	})()
	err := part.Run(ctx)
	c.ranges.mu.Lock()
	delete(c.ranges.parts, held)
	c.ranges.mu.Unlock()
	if err != nil && held.Term().Err() != nil {
		part.log.Warn("lost a range", "error", err)
		return nil
	}
	return err
}

// awaitDeletions puts a handover off while the part works on, since the next holder would never hear of them.
func (c *Controller) awaitDeletions(ctx context.Context) {
	handled := func(context.Context) (bool, error) {
		l := c.loop.Load()
		return l == nil || len(l.pendingDeletions()) == 0, nil
	}
	if done, _ := handled(ctx); done || ctx.Err() != nil {
		return
	}
	c.log.Info("on_delete has work left, which puts the handover off")
	// What is left after the limit is logged when the loop ends.
	_ = wait.PollUntilContextTimeout(ctx, 5*rangePoll, schedule.LongestBackoff, true, handled)
}

// running returns the parts, in order of their ranges.
func (r *ranges) running() (parts []*Controller, indexes []int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, held := range slices.SortedFunc(maps.Keys(r.parts), func(a, b *election.Range) int { return a.Index - b.Index }) {
		parts, indexes = append(parts, r.parts[held]), append(indexes, held.Index)
	}
	return parts, indexes
}

// loops returns the controller's loop, or that of each of its parts.
func (c *Controller) loops() (all []*loop) {
	parts := []*Controller{c}
	if c.ranges != nil {
		parts, _ = c.ranges.running()
	}
	for _, part := range parts {
		if l := part.loop.Load(); l != nil {
			all = append(all, l)
		}
	}
	return all
}

// ownRangesProblem returns why this replica does not do its share, or nil. A range that is changing hands is no problem.
func (c *Controller) ownRangesProblem() error {
	if !c.ranges.admitted.Load() {
		return *c.waiting.Load()
	}
	if err := c.ranges.group.Problem(); err != nil {
		return err
	}
	for _, l := range c.loops() {
		if err := l.watchProblem(); err != nil {
			return err
		}
	}
	return nil
}

// rangesProblem also returns why some range of the group is not being worked on.
func (c *Controller) rangesProblem() error {
	if err := c.ownRangesProblem(); err != nil {
		return err
	}
	if err := c.ranges.group.Discord(); err != nil {
		return err
	}
	holders, self := c.ranges.group.Holders()
	if unheld := heldBy(holders, ""); len(unheld) > 0 {
		return fmt.Errorf("no replica holds the ranges %s", joinNumbers(unheld))
	}
	parts, indexes := c.ranges.running()
	isFilling := func(part *Controller) bool { l := part.loop.Load(); return l == nil || !l.filled.Load() }
	if slices.ContainsFunc(parts, isFilling) || len(indexes) < len(heldBy(holders, self)) {
		return errFilling
	}
	return nil
}
