package kube

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
)

// listThenWatch keeps an informer from asking for its first list as a stream of
// watch events, which costs the server more than pages do, and would leave out
// a preview's objects.
type listThenWatch struct{ *toolscache.ListWatch }

func (listThenWatch) IsWatchListSemanticsUnSupported() bool { return true }

// newSource returns what feeds the cache's informer: a watch or, for a kind that has none, a poller.
func (c *Cache) newSource() listThenWatch {
	res := c.query.Resource
	if res.offers("watch") || !res.offers("list") {
		return listThenWatch{&toolscache.ListWatch{ListWithContextFunc: c.list, WatchFuncWithContext: c.watch}}
	}
	if _, said := c.client.polledKinds.LoadOrStore(res.GroupResource(), true); !said {
		c.client.options.Log.Info("the kind cannot be watched, so it is polled", "kind", res.String(), "every", pollInterval)
	}
	// A poller's events come in order of name, not of version.
	c.writes.distrustVersions()
	p := &poller{cache: c}
	return listThenWatch{&toolscache.ListWatch{ListWithContextFunc: p.list, WatchFuncWithContext: p.watch}}
}

// list ignores the informer's options: it always reads the latest state, which
// includes this process's writes, and does its own paging.
func (c *Cache) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	objects, resourceVersion, err := c.listObjects(ctx)
	if err != nil {
		return nil, err
	}
	c.writes.sawVersion(resourceVersion)
	return informerList(objects, resourceVersion), nil
}

// listObjects keeps its error as the cache's problem.
func (c *Cache) listObjects(ctx context.Context) (objects []*Object, resourceVersion string, err error) {
	if res := c.query.Resource; res.offers("list") {
		objects, resourceVersion, err = c.client.backend.List(ctx, c.query, WholeObjects)
	} else {
		err = Explain(apierrors.NewMethodNotSupported(res.GroupResource(), "list"))
	}
	if err != nil {
		c.report(err)
	}
	return objects, resourceVersion, err
}

func informerList(objects []*Object, resourceVersion string) runtime.Object {
	list := &metainternal.List{ListMeta: metav1.ListMeta{ResourceVersion: resourceVersion}, Items: make([]runtime.Object, len(objects))}
	for i, obj := range objects {
		list.Items[i] = obj
	}
	return list
}

func (c *Cache) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	stream, err := c.client.backend.Watch(ctx, c.query, options)
	c.report(err)
	return stream, err
}

// The cache is the source of its overlay.

func (c *Cache) storedVersion() string { return c.informer.GetIndexer().LastStoreSyncResourceVersion() }

func (c *Cache) stored(key Key) *Object {
	item, _, _ := c.informer.GetIndexer().GetByKey(key.String())
	obj, _ := item.(*Object)
	return obj
}

// fetch lists with the cache's own selectors, which needs no more rights than watching does.
func (c *Cache) fetch(ctx context.Context, key Key) (*Object, string, error) {
	q := c.query
	if c.name == "" {
		q = q.Named(key.Name)
	}
	q.Namespace = key.Namespace
	found, resourceVersion, err := c.client.backend.List(ctx, q, WholeObjects)
	// An aggregated API may ignore the selector.
	for _, obj := range found {
		if obj.Key == key {
			return obj, resourceVersion, nil
		}
	}
	return nil, resourceVersion, err
}
