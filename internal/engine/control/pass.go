package control

import (
	"cmp"
	"context"
	"time"

	"kite/internal/engine/control/children"
	"kite/internal/engine/control/schedule"
	"kite/internal/kube"
)

// A Pass is one turn of one object, and serves one goroutine. This file has its steps, in order.
// It gets a job and gives an outcome, and never touches the scheduler.
//
// Handlers find the pass in their context; script.go has what they can do with it.
type Pass struct {
	loop *loop
	job  job
	// subject is what the script is called about. In the call of a map function,
	// which has no job and no parent, it is the related object.
	subject *kube.Object
	// parent is the handled object (parent.go). It is nil until the pass has found it.
	parent *parent
	script scriptNotes // script.go
	writes []rewrite   // writes.go
	memory memory
}

// memory is what one pass over an object leaves for the next.
type memory struct {
	// generation is the last that a handler saw.
	generation int64
	// finalized says that finalize has succeeded.
	finalized bool
	children  children.Memo
	// handlerRead and readOlderSelf are those of the last handler's [scriptNotes].
	handlerRead, readOlderSelf bool
}

// progress says how far a pass got, whether or not it failed.
type progress struct {
	stage stage
	// saw is the version that a handler was given, or nil if none ran.
	saw      *kube.Object
	requeue  time.Duration
	unpruned bool
}

type stage int

const (
	reconciling stage = iota
	finalizing
	// announcing is the call for an object that has departed.
	announcing
)

func (l *loop) newPass(j job) *Pass {
	return &Pass{loop: l, job: j, memory: j.Memory, script: scriptNotes{reader: l.reads.Reader(j.Key)}}
}

func (p *Pass) run(ctx context.Context) (progress, error) {
	if p.job.Departed != nil {
		return p.depart(ctx)
	}
	obj, err := p.loop.primary.Get(ctx, p.job.Key)
	if err != nil {
		return progress{}, err
	}
	if obj == nil || obj.UID != p.job.UID {
		// The cache is ahead of the scheduler, and the events are on their way.
		return progress{}, children.ErrParentGone
	}
	p.handle(obj)
	switch {
	case !obj.Deleting || p.loop.spec.Finalize == nil:
		return p.reconcile(ctx)
	case p.loop.finalizer.holds(obj):
		return p.finalize(ctx)
	}
	return progress{}, nil
}

// reconcile is the pass over a live object: predicate, finalizer, handler, children, status.
func (p *Pass) reconcile(ctx context.Context) (done progress, _ error) {
	event := p.job.Event
	if accepted, err := p.accepts(ctx, cmp.Or(event, Added)); !accepted {
		return done, err
	}
	if p.loop.spec.Finalize != nil {
		if err := p.parent.Update(ctx, p.loop.finalizer.add); err != nil {
			return done, err
		}
	}
	if event == "" {
		return done, nil
	}

	done.saw = p.parent.show()
	result, err := p.loop.spec.On[event](p.forScript(ctx), event, cmp.Or(p.job.Old, done.saw), done.saw)
	p.parent.handlerReturned()
	if err != nil {
		return done, err
	}
	done.requeue = result.Requeue

	if result.Children == nil || p.parent.Latest().Deleting {
		return done, p.writeStatus(ctx, result.Status, p.readyAfterRecovery())
	}
	p.loop.returnsChildren.Store(true)
	order := children.Order{Children: result.Children, Applied: p.script.applied, Earlier: p.memory.children}
	report, err := p.loop.children.Sync(ctx, p.parent, order)
	p.memory.children, p.memory.handlerRead = report.Memo, p.script.read
	if err != nil {
		return done, err
	}
	done.unpruned = report.Unpruned
	return done, p.writeStatus(ctx, result.Status, new(report.Readiness.Condition()))
}

func (p *Pass) accepts(ctx context.Context, event Event) (bool, error) {
	predicate := p.loop.spec.Predicate
	if predicate == nil {
		return true, nil
	}
	accepted, err := predicate(p.forScript(ctx), event, p.subject)
	return accepted && err == nil, err
}

// finalize runs that handler unless it has succeeded before, and then removes the finalizer.
func (p *Pass) finalize(ctx context.Context) (progress, error) {
	done := progress{stage: finalizing, saw: p.parent.show()}
	if !p.memory.finalized {
		again, err := p.loop.spec.Finalize(p.forScript(ctx), done.saw)
		if err != nil || again != 0 {
			done.requeue = again
			return done, err
		}
		p.memory.finalized = true
	}
	return done, p.parent.updateEvenIfDeleting(ctx, p.loop.finalizer.remove)
}

// depart is the pass over an object that was deleted or has left the selection: release, then on_delete.
func (p *Pass) depart(ctx context.Context) (progress, error) {
	last := p.job.Departed
	if p.loop.finalizer.mayStrand {
		if done, err := p.release(ctx); err != nil || done.requeue != 0 {
			return done, err
		}
	}
	done := progress{stage: announcing}
	handler := p.loop.spec.On[Deleted]
	if handler == nil || p.job.Stray {
		return done, nil
	}
	p.handle(last)
	if accepted, err := p.accepts(ctx, Deleted); !accepted {
		return done, err
	}
	done.saw = last
	_, err := handler(p.forScript(ctx), Deleted, nil, last)
	return done, err
}

// release takes the finalizer off an object that exists but is no longer selected.
// Only the server can tell that from a deletion.
func (p *Pass) release(ctx context.Context) (progress, error) {
	l := p.loop
	done := progress{stage: finalizing}
	p.handle(p.job.Departed)
	live, err := l.client.Current(ctx, l.kinds.primary, p.job.Departed)
	if err != nil || !l.finalizer.holds(live) {
		return done, kube.IgnoreNotFound(err)
	}
	selected, err := l.selects(ctx, live)
	switch {
	case err != nil, selected && p.job.UID == live.UID:
		return done, err
	case selected:
		// 1. The object leaves the selection. 2. It returns, and the watch breaks before it shows that.
		// 3. It leaves again, and the next list shows nothing. So look again in a second.
		done.requeue = time.Second
		return done, nil
	}

	p.handle(live)
	p.memory.finalized = p.memory.finalized || !l.spec.FinalizeOnRelease
	done, err = p.finalize(ctx)
	if err == nil && done.requeue == 0 {
		l.log.Info("released an object that left the selection", "object", p.describe())
	}
	return done, err
}

// outcome sums up the pass for the scheduler, and keeps the subscriptions of one that succeeded.
func (p *Pass) outcome(ending schedule.Ending, done progress, err error) outcome {
	result := outcome{
		Ending: ending, Requeue: done.requeue, Incomplete: done.unpruned, Finalizing: done.stage == finalizing,
		Saw: done.saw, Unfiltered: p.script.watchesItself,
	}
	if err != nil {
		result.Error = kube.Truncate(err.Error(), maxMessage)
	}
	if p.parent != nil {
		result.OwnWrites, result.WriteInDoubt = p.parent.ownWrites()
	}
	if done.saw != nil {
		result.Moves = p.moves(done.saw.Generation != p.memory.generation)
		p.memory.generation, p.memory.readOlderSelf = done.saw.Generation, p.script.readOlderSelf
	}
	if ending == schedule.Succeeded && p.job.Departed == nil {
		p.script.reader.Commit()
	}
	result.Memory = p.memory
	return result
}

// handle makes obj the object of the steps that follow.
func (p *Pass) handle(obj *kube.Object) {
	p.subject = obj
	p.parent = &parent{client: p.loop.client, resource: p.loop.kinds.primary, matters: p.loop.filter.matters, seen: obj, latest: obj}
}

func (p *Pass) describe() string { return p.loop.kinds.primary.Describe(p.job.Key) }
