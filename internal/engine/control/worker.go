package control

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/engine/control/children"
	"kite/internal/engine/control/reads"
	"kite/internal/engine/control/schedule"
	"kite/internal/engine/telemetry"
	"kite/internal/kube"
)

type (
	job     = schedule.Job[memory]
	outcome = schedule.Outcome[memory]
)

// runUntilStopped takes the scheduler's jobs until ctx ends.
func (l *loop) runUntilStopped(ctx, passes context.Context) error {
	l.scheduler.Start()
	var tasks sync.WaitGroup
	for range l.spec.Workers {
		tasks.Go(func() { l.work(ctx, passes) })
	}
	tasks.Go(func() { l.keepLookingForStrays(ctx) })
	tasks.Go(func() { l.mapper.Run(ctx, func(m reads.Mapping) error { return l.mapRelated(passes, m) }) })
	<-ctx.Done()
	l.mapper.Close()
	tasks.Wait()
	if lost := l.pendingDeletions(); len(lost) > 0 {
		l.log.Warn(fmt.Sprintf("on_delete has not succeeded for %d objects, and will not be called for them again; "+
			"finalize= has no such gap", len(lost)), "objects", fmt.Sprint(lost[:min(len(lost), maxFailures)]))
	}
	return nil
}

// pendingDeletions names the objects that on_delete is yet to succeed for.
func (l *loop) pendingDeletions() []kube.Key {
	if l.spec.On[schedule.Deleted] == nil {
		return nil
	}
	return l.scheduler.Departures()
}

// runOnce does what a start does: one pass over each object and each stray. Nothing is retried, polled or triggered.
func (l *loop) runOnce(ctx, passes context.Context) error {
	if err := l.queueStrays(ctx); err != nil {
		return err
	}
	var workers errgroup.Group
	workers.SetLimit(l.spec.Workers)
	for _, j := range l.scheduler.TakeAll() {
		workers.Go(func() error {
			if ctx.Err() == nil {
				l.serve(passes, j)
			}
			return nil
		})
	}
	return workers.Wait()
}

func (l *loop) work(ctx, passes context.Context) {
	for {
		j, ok := l.scheduler.Next(ctx)
		if !ok {
			return
		}
		// Only the parts of a controller with shards ever wait here.
		select {
		case l.workers <- struct{}{}:
		case <-ctx.Done():
			return
		}
		result := l.serve(passes, j)
		<-l.workers
		l.logVerdict(j, l.scheduler.Done(j, result))
	}
}

// serve makes a pass, and reports how it went.
func (l *loop) serve(ctx context.Context, j job) outcome {
	p := l.newPass(j)
	ctx = p.forEngine(ctx)
	began := l.meter.Begin()
	var done progress
	err := l.recovering(func() (err error) {
		done, err = p.run(ctx)
		return err
	})
	ending := endingOf(j, done, err)
	if err != nil && ctx.Err() != nil {
		l.meter.End(began, telemetry.Skipped)
		l.log.Warn("pass was cut off", "object", p.describe(), "error", context.Cause(ctx))
		return p.outcome(ending, done, err)
	}

	l.meter.End(began, l.metricOf(ending, done))
	switch ending {
	case schedule.Succeeded:
		l.succeeded.Add(1)
	case schedule.Conflicted:
		l.log.Debug("conflict; retrying", "object", p.describe(), "error", err)
	case schedule.Failed, schedule.Refused:
		l.failed.Add(1)
		p.reportFailure(ctx, done, err)
	}
	return p.outcome(ending, done, err)
}

// recovering turns a panic into an error, so that one odd object does not end the work on all others.
func (l *loop) recovering(step func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			l.log.Error("internal error", "panic", r, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", r)
		}
	}()
	return step()
}

func endingOf(j job, done progress, err error) schedule.Ending {
	switch {
	case err == nil && done.saw == nil:
		return schedule.Skipped
	case err == nil:
		return schedule.Succeeded
	case errors.Is(err, children.ErrParentGone), errors.Is(err, errOutdated):
		return schedule.Outdated
	case IsTerminal(err):
		return schedule.Refused
	case apierrors.IsConflict(err) && j.RetriesConflicts:
		return schedule.Conflicted
	}
	return schedule.Failed
}

func (l *loop) metricOf(ending schedule.Ending, done progress) telemetry.Result {
	switch ending {
	case schedule.Succeeded:
		polls := l.spec.Poll > 0 && done.stage == reconciling
		if polls || done.requeue != 0 || done.incomplete {
			return telemetry.RequeueAfter
		}
		return telemetry.Success
	case schedule.Conflicted:
		return telemetry.Requeue
	case schedule.Failed:
		return telemetry.Error
	case schedule.Refused:
		return telemetry.TerminalError
	}
	return telemetry.Skipped
}

func (l *loop) logVerdict(j job, verdict schedule.Verdict) {
	if verdict == (schedule.Verdict{}) {
		return
	}
	log := l.log.With("object", l.kinds.primary.Describe(j.Key))
	if verdict.GaveUp {
		log.Error("giving up until the object changes", "attempts", j.Failures+1)
	}
	if verdict.AlwaysDue {
		log.Warn("a handler keeps returning a duration that is already over, so it is slowed down; return None when it is done")
	}
	if verdict.Contested != nil {
		rewritten, fields := verdict.Contested.Describe()
		log.Warn("an object keeps being rewritten, so its handler is slowed down; does something else change it back?",
			"rewritten", rewritten, "fields", fields)
	}
}
