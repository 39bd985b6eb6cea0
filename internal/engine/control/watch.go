package control

import (
	"context"
	"fmt"
	"slices"

	"kite/internal/kube"
)

// A watch follows one resource across the namespaces of a selection.
type watch struct {
	resource      *kube.Resource
	caches        []*kube.Cache
	subscriptions []kube.Subscription
}

func startWatch(client *kube.Client, res *kube.Resource, of Selection, notify func(kube.Change)) (*watch, error) {
	w := &watch{resource: res}
	namespaces := slices.Compact(slices.Sorted(slices.Values(of.Namespaces)))
	if len(namespaces) == 0 || !res.Namespaced {
		namespaces = []string{""}
	}
	for _, namespace := range namespaces {
		cache, err := client.Watch(kube.Query{Resource: res, Namespace: namespace, Labels: of.Labels, Fields: of.Fields})
		if err != nil {
			w.stop()
			return nil, err
		}
		w.caches, w.subscriptions = append(w.caches, cache), append(w.subscriptions, cache.Subscribe(notify))
	}
	return w, nil
}

// laterChanges calls notify with the old and the new version of each change
// after the first list, which passes read for themselves.
func laterChanges(notify func(*kube.Object)) func(kube.Change) {
	return func(change kube.Change) {
		for _, obj := range []*kube.Object{change.Old, change.New} {
			if obj != nil && !change.Initial {
				notify(obj)
			}
		}
	}
}

func (w *watch) stop() {
	for i, cache := range w.caches {
		w.subscriptions[i].Cancel()
		cache.Release()
	}
}

func (w *watch) problem() error {
	for _, cache := range w.caches {
		if err := cache.Problem(); err != nil {
			return w.failure(err)
		}
	}
	return nil
}

func (w *watch) synced() bool {
	return !slices.ContainsFunc(w.caches, func(cache *kube.Cache) bool { return !cache.Synced() })
}

func (w *watch) failure(err error) error { return fmt.Errorf("cannot watch %s: %w", w.resource, err) }

// cacheOf waits for the cache that spans a namespace to fill. It is nil if none does.
func (w *watch) cacheOf(ctx context.Context, namespace string) (*kube.Cache, error) {
	for _, cache := range w.caches {
		if cache.Spans(namespace) {
			if err := cache.WaitSynced(ctx); err != nil {
				return nil, w.failure(err)
			}
			return cache, nil
		}
	}
	return nil, nil
}

// get returns the object, or nil if the watch does not hold it.
func (w *watch) get(ctx context.Context, key kube.Key) (*kube.Object, error) {
	cache, err := w.cacheOf(ctx, key.Namespace)
	if cache == nil {
		return nil, err
	}
	return cache.Get(ctx, key)
}

// owned is [kube.Cache.Owned] for an owner in a namespace.
func (w *watch) owned(ctx context.Context, namespace, owner string) ([]*kube.Object, error) {
	cache, err := w.cacheOf(ctx, namespace)
	if cache == nil {
		return nil, err
	}
	return cache.Owned(ctx, owner)
}
