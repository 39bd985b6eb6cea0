package control

import (
	"cmp"
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/engine/control/children"
	"kite/internal/engine/control/watches"
	"kite/internal/engine/election"
)

// standbyMemory is how long a standby keeps a deletion that the leader may not have handled.
const standbyMemory = 4 * election.LeaseDuration

// watchProblem returns why a cache that passes rely on is not following the server.
func (l *loop) watchProblem() error {
	return cmp.Or(watches.FirstProblem(slices.Concat(l.fixed, l.children.Watches())), l.reads.Problem())
}

// monitor does the chores that no event calls for, and logs the troubles of the caches, which
// keep trying by themselves. It returns nil when ctx ends, or else why the loop has to end.
func (l *loop) monitor(ctx context.Context) (fatal error) {
	var logged string
	_ = watches.Poll(ctx, time.Second, func() bool {
		l.scheduler.Measure()
		l.children.FindVanished()
		l.children.FindOutages()
		if l.children.LostAKind() {
			l.triggerParents(ctx)
		}
		l.reads.FindOutages()
		if l.elects() {
			l.scheduler.DropDepartures(standbyMemory)
		}
		switch problem := l.watchProblem(); {
		case l.trimsCaches && !l.trims() && !l.impatient:
			l.log.Warn("the caches kept too little, so the controller starts again with whole objects")
			fatal = errStartAgain
		case problem == nil && logged != "":
			logged = ""
			l.log.Info("the watches work again")
		case problem == nil:
		case !l.filled.Load() && (l.impatient || isHopeless(problem)):
			fatal = problem
		case l.kindRemoved():
			fatal = l.awaitReinstall(ctx)
		case problem.Error() != logged:
			logged = problem.Error()
			l.log.Warn("a watch is failing; retrying", "error", problem)
		}
		return fatal != nil
	})
	return fatal
}

// triggerParents runs each object that has had children.
func (l *loop) triggerParents(ctx context.Context) {
	if !l.filled.Load() {
		return // each still has its first pass ahead
	}
	for _, cache := range l.primary.Caches() {
		objects, _ := cache.List(ctx, "") // the monitor reports a cache that fails
		for _, obj := range objects {
			if l.children.HasHadChildren(obj) {
				l.childChanged(obj.Key, children.Change{})
			}
		}
	}
}

func isHopeless(problem error) bool {
	return apierrors.IsBadRequest(problem) || apierrors.IsMethodNotSupported(problem)
}

func (l *loop) kindRemoved() bool {
	return slices.ContainsFunc(l.fixed, func(w *watches.Watch) bool { return apierrors.IsNotFound(w.Problem()) })
}

// awaitReinstall lets the workers deliver the deletions that came with the
// kind's removal. The kind may come back in another shape, so the loop ends then.
func (l *loop) awaitReinstall(ctx context.Context) error {
	_ = l.client.Rediscover(ctx) // if this fails, so will the next loop's watch
	_, _ = l.awaitKinds(ctx)
	return errStartAgain
}
