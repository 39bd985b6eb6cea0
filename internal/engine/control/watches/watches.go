// Package watches follows one resource across several namespaces, with a cache for each.
package watches

import (
	"context"
	"fmt"
	"slices"

	"kite/internal/base/trim"
	"kite/internal/kube"
)

// A Selection says which objects to watch.
type Selection struct {
	// Namespaces is empty for all.
	Namespaces     []string
	Labels, Fields string
	// Keep and Shard are as in a [kube.Query].
	Keep  *trim.Fields
	Shard kube.Shard
}

// A Watch does not change once it is started, so it needs no lock.
type Watch struct {
	resource      *kube.Resource
	caches        []*kube.Cache
	subscriptions []kube.Subscription
}

// Start calls notify for each selected object, and each later change.
func Start(client *kube.Client, res *kube.Resource, of Selection, notify func(kube.Change)) (*Watch, error) {
	w := &Watch{resource: res}
	namespaces := slices.Compact(slices.Sorted(slices.Values(of.Namespaces)))
	if len(namespaces) == 0 || !res.Namespaced {
		namespaces = []string{""}
	}
	for _, namespace := range namespaces {
		cache, err := client.Watch(kube.Query{Resource: res, Namespace: namespace, Labels: of.Labels, Fields: of.Fields, Keep: of.Keep, Shard: of.Shard})
		if err != nil {
			w.Stop()
			return nil, err
		}
		w.caches = append(w.caches, cache)
		w.subscriptions = append(w.subscriptions, cache.Subscribe(notify))
	}
	return w, nil
}

// LaterVersions calls notify with the old and the new version of each change
// after the first list, which passes read for themselves.
func LaterVersions(notify func(*kube.Object)) func(kube.Change) {
	return func(change kube.Change) {
		for _, obj := range []*kube.Object{change.Old, change.New} {
			if obj != nil && !change.Initial {
				notify(obj)
			}
		}
	}
}

// Stop releases the caches.
func (w *Watch) Stop() {
	for i, cache := range w.caches {
		w.subscriptions[i].Cancel()
		cache.Release()
	}
}

// Resource returns what is watched.
func (w *Watch) Resource() *kube.Resource { return w.resource }

// Caches returns the cache of each namespace.
func (w *Watch) Caches() []*kube.Cache { return w.caches }

// Problem returns why a cache is not following the server, or nil.
func (w *Watch) Problem() error {
	for _, cache := range w.caches {
		if err := cache.Problem(); err != nil {
			return w.failure(err)
		}
	}
	return nil
}

// FirstProblem returns the first that one of the watches has, or nil.
func FirstProblem(all []*Watch) error {
	for _, w := range all {
		if err := w.Problem(); err != nil {
			return err
		}
	}
	return nil
}

func (w *Watch) failure(err error) error { return fmt.Errorf("cannot watch %s: %w", w.resource, err) }

// Synced reports whether each cache has had its first list.
func (w *Watch) Synced() bool {
	return !slices.ContainsFunc(w.caches, func(cache *kube.Cache) bool { return !cache.Synced() })
}

// AwaitDelivery returns once notify has had the first lists, or ctx has ended.
func (w *Watch) AwaitDelivery(ctx context.Context) {
	for _, subscription := range w.subscriptions {
		select {
		case <-subscription.WhenSynced():
		case <-ctx.Done():
		}
	}
}

// Spanning returns the cache that includes a namespace, or nil.
func (w *Watch) Spanning(namespace string) *kube.Cache {
	for _, cache := range w.caches {
		if cache.Spans(namespace) {
			return cache
		}
	}
	return nil
}

// Filled is Spanning, and waits for the cache's first list.
func (w *Watch) Filled(ctx context.Context, namespace string) (*kube.Cache, error) {
	cache := w.Spanning(namespace)
	if cache == nil {
		return nil, nil
	}
	if err := cache.WaitSynced(ctx); err != nil {
		return nil, w.failure(err)
	}
	return cache, nil
}

// Get returns the object, or nil if the watch does not hold it.
func (w *Watch) Get(ctx context.Context, key kube.Key) (*kube.Object, error) {
	cache, err := w.Filled(ctx, key.Namespace)
	if cache == nil {
		return nil, err
	}
	return cache.Get(ctx, key)
}
