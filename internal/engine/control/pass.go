package control

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/base/retryafter"
	"kite/internal/engine/control/children"
	"kite/internal/engine/control/marks"
	"kite/internal/engine/control/schedule"
	"kite/internal/kube"
)

// A Pass is one turn of one object, and serves one goroutine. This file has its steps, in order.
// It gets a job and gives an outcome, and never touches the scheduler.
//
// A worker calls run, and then outcome (worker.go). If run fails, the worker does one of these in between:
//
//	The object has changed or gone meanwhile   Nothing: the watch brings the next pass.
//	A write met a conflict                     Nothing, the first few times: the pass is repeated at once.
//	Anything else                              It logs the error, and writes Ready=False and an event (failure.go).
//	                                           The pass is repeated after a backoff, unless the script said retry=False.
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
	// retired lists the controllers whose children this pass has adopted.
	retired []string
}

// memory is what one pass over an object leaves for the next.
type memory struct {
	// generation is the last that a handler saw.
	generation int64
	// wake is the value of the wake annotation that a handler last saw.
	wake string
	// finalized says that finalize has succeeded.
	finalized bool
	// shutOut says that the children in another cluster could not be deleted, perhaps for old credentials.
	shutOut  bool
	children children.Memo
	standing standing
	// mayHaveLostRecord says that the object may have had children before its annotations were erased.
	mayHaveLostRecord bool
	// handlerRead and readOlderSelf are those of the last handler's [scriptNotes].
	handlerRead, readOlderSelf bool
}

// A standing says whether an object's Ready can be the controller's own; see [stance].
type standing int8

const (
	unmet standing = iota
	newcomer
	resident
)

// progress says how far a pass got, whether or not it failed.
type progress struct {
	stage stage
	// saw is the version that a handler was given, or nil if none ran.
	saw     *kube.Object
	requeue time.Duration
	// incomplete says that a later pass has to finish the work.
	incomplete bool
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
	p.meet() // notes what was there before this process, such as another script's Ready
	switch {
	case obj.Deleting && p.loop.finalizer.needsWork(obj):
		const cleanUp = true
		return p.letGo(ctx, cleanUp)
	case obj.Deleting && p.loop.spec.Finalize != nil:
		return progress{}, nil
	}
	return p.reconcile(ctx)
}

// reconcile is the pass over a live object: predicate, finalizer, handler, children, status.
func (p *Pass) reconcile(ctx context.Context) (done progress, _ error) {
	event := p.job.Event
	if accepted, err := p.accepts(ctx, cmp.Or(event, Added)); !accepted {
		return done, err
	}
	if !p.subject.Deleting {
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
		return done, p.writeStatus(ctx, result.Status, p.readyWithoutChildren(ctx, result))
	}
	p.loop.returnsChildren.Store(true)
	report, err := p.loop.children.Sync(ctx, p.parent, children.Order{
		Children: result.Children, Applied: p.script.applied, Earlier: p.memory.children, MayHaveLostRecord: p.memory.mayHaveLostRecord,
	})
	p.memory.children, p.memory.handlerRead, p.retired = report.Memo, p.script.read, report.Retired
	if err != nil {
		return done, err
	}
	done.incomplete = report.Incomplete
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

// letGo is the pass that ends the controller's hold on an object: finalize, the children
// that it cannot own, the finalizers. Without cleanUp it is only the last of these.
func (p *Pass) letGo(ctx context.Context, cleanUp bool) (progress, error) {
	l := p.loop
	done := progress{stage: finalizing, saw: p.parent.show()}
	if cleanUp && l.finalizer.holdsForChildren(done.saw) && (p.memory.shutOut || l.children.LacksClients(done.saw)) {
		p.askForClients(ctx, done.saw)
	}
	if cleanUp && l.finalizer.isOn(done.saw) && !p.memory.finalized {
		again, err := l.spec.Finalize(p.forScript(ctx), done.saw)
		if err != nil || again != 0 {
			done.requeue = again
			return done, err
		}
		p.memory.finalized = true
	}
	if cleanUp && l.finalizer.holdsForChildren(done.saw) {
		if err := l.children.Dismiss(ctx, done.saw); err != nil {
			_, p.memory.shutOut = errors.AsType[*children.Obstacle](err)
			return done, err
		}
	}
	err := p.parent.updateEvenIfDeleting(ctx, l.finalizer.remove)
	if others := l.finalizer.others(p.parent.Latest()); err == nil && len(others) > 0 && done.saw.Deleting {
		l.log.Info("the finalizer stays for other controllers; if one no longer exists, name it in replaces=",
			"object", p.describe(), "controllers", others)
	}
	return done, err
}

// askForClients calls the handler of an object that is let go, since only the script
// can lead to children in other clusters. finalize has to undo whatever else the handler does.
func (p *Pass) askForClients(ctx context.Context, obj *kube.Object) {
	l, event := p.loop, Modified
	if l.spec.On[event] == nil {
		event = Added
	}
	if handler := l.spec.On[event]; handler != nil {
		p.memory.finalized = false
		result, err := handler(p.forScript(ctx), event, obj, obj)
		if err != nil && p.job.Failures == 0 {
			l.log.Warn("the handler gave no clients for the children in other clusters", "object", p.describe(), "error", err)
		}
		l.children.TakeClients(obj.Key, result.Children)
	}
}

// depart is the pass over an object that was deleted or has left the selection: release, then on_delete.
func (p *Pass) depart(ctx context.Context) (progress, error) {
	last := p.job.Departed
	if done, err := p.release(ctx); err != nil || done.requeue != 0 {
		return done, err
	}
	p.loop.children.LeaveClusters(last.Key)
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

// release lets go of an object that exists but is no longer selected. Only the server can tell that from a deletion.
func (p *Pass) release(ctx context.Context) (progress, error) {
	l, last := p.loop, p.job.Departed
	done := progress{stage: finalizing}
	p.handle(last)
	hasRemote, err := l.children.HasRemoteChildren(ctx, last)
	hasShare := l.spec.hasSelectors() && sharesOn(last)[l.spec.Name] != kube.Condition{}
	if err != nil || !l.finalizer.mayStrand && !hasRemote && !hasShare {
		return done, err
	}

	live, err := l.client.Current(ctx, l.kinds.primary, last)
	switch {
	case apierrors.IsNotFound(err) && hasRemote:
		return done, p.dismissAfterForcedRemoval(ctx, last)
	case err != nil:
		return done, kube.IgnoreNotFound(err)
	case !l.finalizer.holds(live) && !l.finalizer.holdsForChildren(live) && !hasShare:
		return done, nil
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
	p.memory.finalized = p.memory.finalized || !l.finalizer.holds(live)
	if _, shared := sharesOn(live)[l.spec.Name]; shared {
		if err := p.writeStatus(ctx, "", noVerdict); err != nil && !errors.Is(err, children.ErrParentGone) {
			return done, err
		}
	}
	done, err = p.letGo(ctx, l.spec.FinalizeOnRelease)
	if err == nil && done.requeue == 0 {
		l.log.Info("released an object that left the selection", "object", p.describe())
	}
	return done, err
}

// dismissAfterForcedRemoval does not wait for a lost cluster: that is why people take a finalizer off.
func (p *Pass) dismissAfterForcedRemoval(ctx context.Context, last *kube.Object) error {
	err := p.loop.children.Dismiss(ctx, last)
	if _, unreached := errors.AsType[*children.Obstacle](err); unreached {
		p.loop.log.Warn("an object was removed by force, and may have left children in another cluster", "object", p.describe())
		return nil
	}
	return err
}

// outcome sums up the pass for the scheduler, and keeps the subscriptions of one that succeeded.
func (p *Pass) outcome(ending schedule.Ending, done progress, err error) outcome {
	result := outcome{
		Ending: ending, Requeue: done.requeue, Incomplete: done.incomplete, Finalizing: done.stage == finalizing,
		Saw: done.saw, Unfiltered: p.script.watchesItself,
	}
	if err != nil {
		result.Error = kube.Truncate(p.publishable(err), maxMessage)
		result.RetryAfter = retryafter.Of(err)
	}
	if p.parent != nil {
		result.OwnWrites, result.WriteInDoubt = p.parent.ownWrites()
	}
	if done.saw != nil {
		result.Moves = p.moves(done.saw.Generation != p.memory.generation)
		p.memory.generation, p.memory.readOlderSelf = done.saw.Generation, p.script.readOlderSelf
		p.memory.wake = strings.Clone(done.saw.Annotation(marks.WakeAnnotation))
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
	p.parent = &parent{client: p.loop.client, resource: p.loop.kinds.primary, matters: p.loop.filter.matters, latest: obj}
	p.parent.show()
}

func (p *Pass) describe() string { return p.loop.kinds.primary.Describe(p.job.Key) }
