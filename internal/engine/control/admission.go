package control

import (
	"context"
	"errors"
	"time"

	"kite/internal/engine/control/watches"
	"kite/internal/engine/election"
	"kite/internal/kube"
)

// This file keeps a replica that cannot do the work, such as a new version that lacks a right, from taking
// ranges away from those that can. It first has to fill the caches of one range, as a standby would.

// understudy is the authority of a part that never acts.
type understudy struct{}

func (understudy) MayAct(kube.Key) error { return election.ErrStandingBy }
func (understudy) Problem() error        { return election.ErrStandingBy }
func (understudy) Won() <-chan struct{}  { return nil }
func (understudy) Term() context.Context { return context.Background() }
func (understudy) Leave()                {}

func (c *Controller) awaitAdmission(ctx context.Context) error {
	if err := c.awaitLeaseRights(ctx); err != nil {
		return err
	}
	trial := &Controller{common: c.common, authority: understudy{}, shard: kube.NewShard(0, c.ranges.group.Count()), log: c.log}
	trial.noteWaiting(errors.New("starting"))
	trying, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- trial.Run(trying) }()
	for tick := time.Tick(rangePoll); !c.passes(trial); {
		select {
		case err := <-ended:
			return errors.Join(err, ctx.Err())
		case <-tick:
		}
	}
	stop()
	c.ranges.admitted.Store(true)
	return <-ended
}

func (c *Controller) passes(trial *Controller) bool {
	problem := trial.unfitness()
	if problem != nil {
		c.noteWaiting(problem)
	}
	// A part that has ended reports no problem either.
	return problem == nil && !trial.hasEnded()
}

func (c *Controller) awaitLeaseRights(ctx context.Context) error {
	permitted := func() bool {
		err := c.ranges.group.ReadLeases(ctx)
		if err != nil && ctx.Err() == nil && c.noteWaiting(err) {
			c.log.Warn("this replica takes no range until it can use their Leases", "error", err)
		}
		return err == nil
	}
	if permitted() {
		return nil
	}
	return watches.Poll(ctx, watches.KindPause, permitted)
}
