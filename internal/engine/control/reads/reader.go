package reads

import (
	"context"
	"errors"

	"kite/internal/engine/control/watches"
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

func (r *Reader) subscribe(to topic, start func() (*feed, error)) (*watches.Watch, error) {
	if r.renewed == nil {
		r.renewed = map[topic]bool{}
	}
	r.renewed[to] = true
	return r.tracker.subscribe(r.dependent, to, start)
}

// DependOn runs the object again when [Tracker.Notify] is called with the name.
func (r *Reader) DependOn(name string) {
	_, _ = r.subscribe(topic{feed: feedID{named: name}}, func() (*feed, error) { return &feed{stop: func() {}}, nil })
}

// Watch runs the object again when an object of the query changes: any, or the one with the
// given name. It returns the cache that will report the change, or nil while that is broken.
//
// The read has to come from that cache, or from the server. Otherwise:
//  1. This cache reports a change.
//  2. The handler runs, and reads the old value from another cache that lags.
//  3. That cache catches up, and tells nobody.
func (r *Reader) Watch(ctx context.Context, client *kube.Client, q kube.Query, name string) (*kube.Cache, error) {
	id := feedID{client: client, query: q.String()}
	w, err := r.subscribe(topic{id, name}, func() (*feed, error) { return r.tracker.startWatch(id, q) })
	if err != nil {
		return nil, err
	}
	cache, err := w.Filled(ctx, q.Namespace)
	if err == nil && w.Problem() == nil {
		return cache, nil
	}
	// The list that mends the watch may report no change, though this read has failed.
	r.await(client, id.query, func(context.Context) bool { return w.Synced() && w.Problem() == nil })
	return nil, err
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
	about := topic{feed: feedID{client: client, missing: missing}}
	_, _ = r.subscribe(about, func() (*feed, error) { return r.tracker.startPoll(about, arrived), nil })
}

// Commit ends the object's subscriptions that this pass has not renewed. It is for a pass that succeeded.
func (r *Reader) Commit() {
	r.tracker.mu.Lock()
	defer r.tracker.mu.Unlock()
	r.tracker.dropLocked(r.dependent, func(earlier topic) bool { return !r.renewed[earlier] })
}
