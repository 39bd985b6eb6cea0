package reads

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/labels"

	"kite/internal/kube"
)

// A Reader collects what one pass depends on, and serves one goroutine. Each subscription
// begins before the read that it is for, so that no later change is missed.
type Reader struct {
	tracker   *Tracker
	dependent kube.Key
	renewed   map[topic]bool
}

// Reader returns the reader for a pass over an object.
func (t *Tracker) Reader(dependent kube.Key) Reader { return Reader{tracker: t, dependent: dependent} }

func (r *Reader) renew(to topic) {
	if r.renewed == nil {
		r.renewed = map[topic]bool{}
	}
	r.renewed[to] = true
}

// DependOn runs the object again when [Tracker.Notify] is called with the name.
func (r *Reader) DependOn(name string) {
	about := topic{home: feedID{named: name}}
	r.renew(about)
	r.tracker.subscribe(r.dependent, about, func() (stop func()) { return func() {} })
}

// Watch runs the object again when an object of the query changes: any, or the one with the given
// name. It returns the query's part of the cache that will report the change, or nil while that is broken.
//
// The read has to come from that cache, or from the server. Otherwise:
//  1. This cache reports a change.
//  2. The handler runs, and reads the old value from another cache that lags.
//  3. That cache catches up, and tells nobody.
func (r *Reader) Watch(ctx context.Context, client *kube.Client, q kube.Query, name string) (*kube.View, error) {
	selector, err := labels.Parse(q.Labels)
	if err != nil {
		return nil, err
	}
	q.Namespace = q.Resource.Key(q.Namespace, "").Namespace
	for {
		s, err := r.tracker.subscribeToRead(r.dependent, client, q, selector, name)
		if err != nil {
			return nil, err
		}
		r.renew(s.topic)
		w := s.feed.watch
		cache, err := s.filled(ctx)
		problem := w.Problem()
		if !r.tracker.settle(s, problem) {
			continue
		}
		if err == nil && problem == nil {
			return cache.View(q.Namespace, selector), nil
		}
		// The list that mends the watch may report no change, though this read has failed.
		r.await(client, s.feed.id.of(q).String(), func(context.Context) bool { return w.Synced() && w.Problem() == nil })
		return nil, err
	}
}

// filled waits for the first list of the subject's watch, which may be stopped meanwhile.
func (s *subject) filled(ctx context.Context) (*kube.Cache, error) {
	if w := s.feed.watch; w.Synced() {
		return w.Spanning(s.home.namespace), nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ended, cancel)()
	return s.feed.watch.Filled(ctx, s.home.namespace)
}

// AwaitKind runs the object again when a kind arrives, if err says that it is missing, or that its cluster is.
func (r *Reader) AwaitKind(client *kube.Client, err error) {
	if kube.IsUnreachable(err) {
		r.await(client, client.Cluster(), func(context.Context) bool { return client.Unreachable() == nil })
	}
	missing, ok := errors.AsType[*kube.UnknownKindError](err)
	if !ok {
		return
	}
	r.await(client, missing.Kind, func(ctx context.Context) bool {
		_, err := client.Resolve(ctx, missing.Kind)
		return err == nil
	})
}

func (r *Reader) await(client *kube.Client, missing string, arrived func(context.Context) bool) {
	about := topic{home: feedID{client: client, missing: missing}}
	r.renew(about)
	r.tracker.subscribe(r.dependent, about, func() (stop func()) { return r.tracker.startPoll(about, arrived) })
}

// Commit ends the object's subscriptions that this pass has not renewed. It is for a pass that succeeded.
func (r *Reader) Commit() {
	r.tracker.mu.Lock()
	defer r.tracker.mu.Unlock()
	r.tracker.dropLocked(r.dependent, func(earlier topic) bool { return !r.renewed[earlier] })
}
