package control

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"

	"kite/internal/kube"
)

// A session is a controller's work on one installation of its kinds.
type session struct {
	*Controller
	kinds     kinds
	finalizer string

	queue    workqueue.TypedDelayingInterface[*entry]
	backoff  workqueue.TypedRateLimiter[*entry]
	mappings workqueue.TypedRateLimitingInterface[mapping]

	primary *watch
	fixed   []*watch // the primary, owned and related kinds
	synced  atomic.Bool
	// unfinished counts, for a single round, the objects still to pass over.
	unfinished sync.WaitGroup

	mu sync.Mutex
	// active is set once entries are queued: the caches are full and the process leads.
	active     bool
	entries    map[kube.Key]*entry
	childKinds map[schema.GroupResource]*childKind
	unseen     map[string]unseenChild         // by UID
	dependents map[string]map[*entry]struct{} // by topic
	reads      map[string]*readWatch          // by query
}

func newSession(c *Controller, found kinds) *session {
	return &session{
		Controller: c, kinds: found, finalizer: cmp.Or(c.spec.Finalizer, found.primary.String()+"/finalizer"),
		queue: newQueue(c), backoff: newBackoff[*entry](c.spec.Backoff),
		mappings: workqueue.NewTypedRateLimitingQueue(newBackoff[mapping](c.spec.Backoff)),
		entries:  map[kube.Key]*entry{}, childKinds: map[schema.GroupResource]*childKind{},
		dependents: map[string]map[*entry]struct{}{}, reads: map[string]*readWatch{}, unseen: map[string]unseenChild{},
	}
}

// run takes objects from the queue until ctx ends; passes run under their own context.
func (s *session) run(ctx, passes context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	var tasks sync.WaitGroup
	defer func() {
		stop(nil)
		s.queue.ShutDown()
		s.mappings.ShutDown()
		tasks.Wait()
		s.session.Store(nil)
		s.stopWatches()
	}()
	if err := s.startWatches(); err != nil {
		return err
	}
	s.session.Store(s)
	tasks.Go(func() { stop(s.monitor(ctx)) })
	if !s.awaitTurn(ctx) {
		return context.Cause(ctx)
	}

	s.activate()
	for range s.spec.Workers {
		tasks.Go(func() { s.work(ctx, passes) })
	}
	if s.manager.options.Once {
		tasks.Go(func() { s.unfinished.Wait(); stop(nil) })
		<-ctx.Done()
		return nil
	}
	tasks.Go(func() { s.mapRelated(ctx, passes) })
	tasks.Go(func() { s.findStrays(ctx) })
	for resync := time.Tick(s.spec.Resync); ; {
		select {
		case <-resync:
			s.resync()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (s *session) startWatches() (err error) {
	start := func(res *kube.Resource, of Selection, notify func(kube.Change)) {
		if err == nil {
			var w *watch
			if w, err = startWatch(s.client, res, of, notify); err == nil {
				s.fixed = append(s.fixed, w)
			}
		}
	}
	start(s.kinds.primary, s.spec.Selection, s.observe)
	for _, res := range s.kinds.owned {
		start(res, Selection{Namespaces: s.childNamespaces()}, laterChanges(s.ownedChanged))
	}
	for i, res := range s.kinds.related {
		start(res, s.spec.Related[i].Selection, laterChanges(func(obj *kube.Object) { s.relatedChanged(i, obj) }))
	}
	if err == nil {
		s.primary = s.fixed[0]
	}
	return err
}

func (s *session) stopWatches() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active = false
	for _, w := range s.fixed {
		w.stop()
	}
	for _, kind := range s.childKinds {
		kind.stop()
	}
	for _, read := range s.reads {
		read.stop()
	}
}

// awaitTurn waits for full caches and then for leadership.
func (s *session) awaitTurn(ctx context.Context) bool {
	await := func(done <-chan struct{}) {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
	for _, w := range s.fixed {
		for _, subscription := range w.subscriptions {
			await(subscription.WhenSynced())
		}
	}
	if ctx.Err() != nil {
		return false
	}
	s.synced.Store(true)
	s.log.Info("watching " + s.kinds.primary.String())
	if s.election != nil {
		s.warmChildCaches(ctx)
		await(s.election.won)
	}
	return ctx.Err() == nil
}

// activate queues what has collected so far, as the backlog.
func (s *session) activate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active = true
	for _, key := range slices.SortedFunc(maps.Keys(s.entries), kube.Key.Compare) {
		e := s.entries[key]
		e.urgent.Store(false)
		if s.manager.options.Once {
			s.unfinished.Add(1)
			e.notBefore = time.Time{}
			s.queue.Add(e)
		} else {
			s.schedule(e)
		}
	}
}

func (s *session) resync() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.entries {
		if inBackoff := e.failures > 0 && !e.due.IsZero(); e.uid != "" && !inBackoff {
			e.resync = true
			s.schedule(e)
		}
	}
}

// watchProblem returns why a cache that passes rely on is not following the server.
func (s *session) watchProblem() error {
	watches := slices.Clone(s.fixed)
	s.mu.Lock()
	for _, kind := range s.childKinds {
		// A kind that was removed has no objects to watch.
		if kind.wanted && !apierrors.IsNotFound(kind.problem()) {
			watches = append(watches, kind.watch)
		}
	}
	for _, read := range s.reads {
		watches = append(watches, read.watch)
	}
	s.mu.Unlock()
	for _, w := range watches {
		if err := w.problem(); err != nil {
			return err
		}
	}
	return nil
}

// monitor logs the troubles of the caches, which keep trying by themselves. It
// returns when the session has to end.
func (s *session) monitor(ctx context.Context) error {
	var logged string
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil
		}
		s.forgetOldDeletions()
		s.findVanishedChildren()
		problem := s.watchProblem()
		switch {
		case problem == nil:
			if logged != "" {
				s.log.Info("the watches work again")
			}
			logged = ""
		case !s.synced.Load() && (s.manager.options.Once || apierrors.IsBadRequest(problem) || apierrors.IsMethodNotSupported(problem)):
			return problem
		case s.kindRemoved():
			return s.awaitReinstall(ctx)
		case problem.Error() != logged:
			logged = problem.Error()
			s.log.Warn("a watch is failing; retrying", "error", problem)
		}
	}
}

func (s *session) kindRemoved() bool {
	return slices.ContainsFunc(s.fixed, func(w *watch) bool { return apierrors.IsNotFound(w.problem()) })
}

// awaitReinstall lets the workers deliver the deletions that came with the
// kind's removal. The kind may come back in another shape, so the session ends then.
func (s *session) awaitReinstall(ctx context.Context) error {
	_ = s.client.Rediscover(ctx) // if this fails, so will the next session's watch
	_, _ = s.awaitKinds(ctx)
	return errReinstalled
}
