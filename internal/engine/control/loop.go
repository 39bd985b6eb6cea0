package control

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/utils/clock"

	"kite/internal/base/trim"
	"kite/internal/engine/control/children"
	"kite/internal/engine/control/reads"
	"kite/internal/engine/control/schedule"
	"kite/internal/engine/control/watches"
	"kite/internal/kube"
)

// A loop is a controller's work on one installation of its kinds. It only wires
// its parts together, and each of those guards its own state.
type loop struct {
	*Controller
	kinds     kinds
	finalizer finalizer
	filter    filter

	queue     *queueMeter
	scheduler *schedule.Scheduler[memory]
	children  *children.Keeper
	reads     *reads.Tracker
	mapper    *reads.Mapper
	// gate is nil unless namespaces are chosen by label.
	gate *watches.Gate

	// fixed are the watches of the primary, owned and related kinds, and of the namespaces. They are set before the loop is shared.
	primary *watches.Watch
	fixed   []*watches.Watch
	filled  atomic.Bool
	// warmed is set once a standby has started the watches of its parents' children.
	warmed atomic.Bool
	// trimsCaches is what [Controller.trims] was when the loop began.
	trimsCaches bool
	// actingSince is set before the first pass.
	actingSince time.Time
}

func newLoop(c *Controller, found kinds) *loop {
	spec := &c.spec
	l := &loop{Controller: c, kinds: found, finalizer: newFinalizer(spec, found.primary), trimsCaches: c.trims()}
	l.filter = newFilter(spec, found.primary, l.finalizer)
	l.gate = newGate(spec)
	l.reads = reads.NewTracker(l.readChanged)
	l.mapper = reads.NewMapper(spec.Backoff, schedule.LongestBackoff)
	l.children = children.NewKeeper(children.Config{
		Client: c.client, ClientFor: c.otherClusters.Latest, Controller: spec.Name, Replaces: spec.Replaces, FieldManager: spec.FieldManager,
		Adopt: spec.Adopt, PruneLimit: spec.PruneLimit, Brake: c.brake, Shard: c.shard,
		ParentKind: found.primary, Selector: l.finalizer.selector,
		Anywhere: spec.ChildrenAnywhere, Namespaces: spec.ChildNamespaces(found.primary),
		Changed: l.childChanged, Log: c.log, WarnOnce: c.warnOnce, Meter: c.meter,
	})
	handles := map[Event]bool{}
	for event, handler := range spec.On {
		handles[event] = handler != nil
	}
	l.queue = &queueMeter{c.meter, &c.queues}
	l.scheduler = schedule.New[memory](schedule.Config{
		Clock: clock.RealClock{}, Meter: l.queue,
		Handles: handles, Matters: l.matters, NeedsWork: l.finalizer.needsWork, Forget: l.forget,
		FollowsDepartures: l.finalizer.mayStrand || spec.ChildrenAnywhere || spec.hasSelectors() && found.primary.Custom(),
		KeepsOld:          spec.NeedsOld,
		Poll:              spec.Poll, Resync: spec.Resync, Debounce: spec.Debounce, Backoff: spec.Backoff, MaxRetries: spec.MaxRetries,
	})
	return l
}

// matters reports whether an update of an object calls for a pass.
func (l *loop) matters(old, obj *kube.Object) bool {
	return l.filter.matters(old, obj) || l.shareIsAskedFor(old, obj)
}

func (l *loop) observe(change kube.Change) {
	l.children.ObserveParent(change)
	l.scheduler.Observe(change)
	l.wakeIfAsked(change)
}

func (l *loop) forget(key kube.Key) {
	l.reads.Forget(key)
	l.children.Forget(key)
}

// run works until ctx ends, or the watches cannot go on. Passes run under their own context.
func (l *loop) run(ctx, passes context.Context) error {
	defer l.close()
	if err := l.startWatches(); err != nil {
		return err
	}
	l.loop.Store(l)
	defer l.loop.Store(nil)

	ctx, stop := context.WithCancel(ctx)
	var monitoring sync.WaitGroup
	var problem, failure error
	monitoring.Go(func() {
		problem = l.monitor(ctx)
		stop()
	})
	if l.awaitTurn(ctx) {
		l.actingSince = time.Now()
		failure = l.drive(l, ctx, passes)
	}
	stop()
	monitoring.Wait()
	return cmp.Or(problem, failure)
}

func (l *loop) startWatches() (err error) {
	if err := l.watchNamespaces(); err != nil {
		return err
	}
	if l.primary, err = l.startWatch(l.kinds.primary, l.spec.cached(l.keptOfPrimary(), l.shard), l.gate.Before(l.observe)); err != nil {
		return err
	}
	for _, res := range l.kinds.owned {
		changed := watches.LaterVersions(func(obj *kube.Object) { l.ownedChanged(res, obj) })
		owned := Selection{Namespaces: l.spec.OwnedNamespaces(l.kinds.primary)}.cached(l.keptOf(res), l.shard.OfOwners())
		if _, err := l.startWatch(res, owned, changed); err != nil {
			return err
		}
	}
	for i, res := range l.kinds.related {
		changed := watches.LaterVersions(func(obj *kube.Object) { l.relatedChanged(i, obj) })
		if res.Namespaced && l.spec.Related[i].NamespaceLabels != "" {
			changed = l.gate.Before(changed)
		}
		if _, err := l.startWatch(res, l.spec.Related[i].cached(l.keptOf(res), kube.Shard{}), changed); err != nil {
			return err
		}
	}
	return nil
}

func (s Selection) cached(keep *trim.Fields, shard kube.Shard) watches.Selection {
	return watches.Selection{Namespaces: s.Namespaces, Labels: s.Labels, Fields: s.Fields, Keep: keep, Shard: shard}
}

func (l *loop) startWatch(res *kube.Resource, of watches.Selection, notify func(kube.Change)) (*watches.Watch, error) {
	w, err := watches.Start(l.client, res, of, notify)
	if err == nil {
		l.fixed = append(l.fixed, w)
	}
	return w, err
}

// awaitTurn waits for full caches and then for leadership.
func (l *loop) awaitTurn(ctx context.Context) bool {
	for _, w := range l.fixed {
		w.AwaitDelivery(ctx)
	}
	if ctx.Err() != nil {
		return false
	}
	l.filled.Store(true)
	l.announceKind()
	if l.elects() {
		l.warmChildCaches(ctx)
		l.warmed.Store(true)
	}
	select {
	case <-l.authority.Won():
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// warmChildCaches lets a standby fill the caches that it will need as the leader.
func (l *loop) warmChildCaches(ctx context.Context) {
	for _, cache := range l.primary.Caches() {
		parents, _ := cache.List(ctx, "") // a failure is met again, and reported, by the first pass
		for _, parent := range parents {
			if l.gate.Admits(parent.Namespace) {
				l.children.Warm(parent)
			}
		}
	}
}

func (l *loop) close() {
	for _, w := range l.fixed {
		w.Stop()
	}
	l.children.Close(l.scheduler.Knows)
	l.reads.Close()
	l.mapper.Close()
	l.queue.close()
}

// population counts the children of all parents that the process has.
func (c *Controller) population() (n int) {
	for _, l := range c.loops() {
		n += l.children.Population()
	}
	return n
}
