package kube

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"kite/internal/base/trim"
)

// A Cache is a running informer for one query, shared by all who watch it.
// A kind that cannot be watched is listed every ten seconds instead.
type Cache struct {
	client *Client
	query  Query
	// wanted is what the first user asked to keep; the query has that, and what kite adds.
	wanted   *trim.Fields
	selector labels.Selector
	// name is set if the field selector asks for one name, and nothing else.
	name     string
	informer toolscache.SharedIndexInformer
	stop     context.CancelFunc
	users    int // guarded by client.mu

	indexOwners sync.Once
	problem     atomic.Pointer[Error]
	writes      overlay
	lists       recentLists

	// indexing guards labelIndexes.
	indexing     sync.Mutex
	labelIndexes []labelIndex
}

// Watch returns the cache for a query, starting it if need be.
// Each call needs a [Cache.Release].
func (c *Client) Watch(q Query) (*Cache, error) {
	selector, err := labels.Parse(q.Labels)
	if err != nil {
		return nil, err
	}
	q.Namespace, q.Labels = q.Resource.Key(q.Namespace, "").Namespace, selector.String()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, cache := range c.caches {
		if cache.query.selection() == q.selection() && cache.query.Keep.Covers(q.Keep) {
			cache.users++
			return cache, nil
		}
	}
	cache := &Cache{client: c, query: q, wanted: q.Keep, selector: selector, name: onlyName(q.Fields), users: 1}
	cache.query.Keep = c.keeping(q)
	cache.writes = overlay{source: cache, clock: clock.RealClock{}}
	source := cache.newSource()
	cache.informer = toolscache.NewSharedIndexInformerWithOptions(source, new(Object), toolscache.SharedIndexInformerOptions{
		ObjectDescription: q.Resource.String(),
		Indexers:          toolscache.Indexers{toolscache.NamespaceIndex: cache.indexNamespace},
	})
	// Problems are kept for those who use the cache to report.
	_ = cache.informer.SetWatchErrorHandlerWithContext(func(context.Context, *toolscache.Reflector, error) {})
	ctx, stop := context.WithCancel(context.Background())
	cache.stop = stop
	cache.Subscribe(cache.writes.delivered)
	go cache.informer.RunWithContext(ctx)
	c.caches = append(slices.Clip(c.caches), cache)
	return cache, nil
}

func onlyName(fieldSelector string) string {
	selector, err := fields.ParseSelector(fieldSelector)
	if err != nil || len(selector.Requirements()) != 1 {
		return ""
	}
	name, _ := selector.RequiresExactMatch("metadata.name")
	return name
}

// excludes reports whether the cache is for another name. Asking the server about this one may be forbidden.
func (c *Cache) excludes(name string) bool { return c.name != "" && c.name != name }

// selectsByFields reports whether only the server can tell if the cache holds an object that it does not exclude.
func (c *Cache) selectsByFields() bool { return c.query.Fields != "" && c.name == "" }

// String identifies the query. It does not tell apart two ways to trim.
func (q Query) String() string {
	if !q.Keep.IsWhole() {
		return q.selection() + "?trimmed"
	}
	return q.selection()
}

func (q Query) selection() string {
	return q.Resource.prefix() + "/" + q.Resource.Plural + "?" + q.Namespace + "?" + q.Labels + "?" + q.Fields + q.Shard.String()
}

// Release stops the cache once nobody uses it.
func (c *Cache) Release() {
	c.client.mu.Lock()
	defer c.client.mu.Unlock()
	c.users--
	if c.users == 0 {
		c.stop()
		c.client.caches = slices.DeleteFunc(slices.Clone(c.client.caches), func(other *Cache) bool { return other == c })
	}
}

// cachesOf returns the caches of a resource, at any version, that span a namespace.
func (c *Client) cachesOf(res *Resource, namespace string) (found []*Cache) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, cache := range c.caches {
		if cache.query.Resource.Is(res.Group, res.Plural) && cache.Spans(namespace) {
			found = append(found, cache)
		}
	}
	return found
}

// Query returns what the cache holds.
func (c *Cache) Query() Query { return c.query }

// Spans reports whether the cache includes a namespace.
func (c *Cache) Spans(namespace string) bool {
	return c.query.Namespace == "" || c.query.Namespace == namespace
}

// serving returns the caches that reads of res can rely on now, the most advanced first.
// A handler that one cache has triggered should not be answered by another that lags.
func (c *Client) serving(res *Resource, namespace string, keep *trim.Fields) []*Cache {
	caches := slices.DeleteFunc(c.cachesOf(res, namespace), func(cache *Cache) bool {
		return cache.query.Resource.Version != res.Version || !cache.Synced() || cache.Problem() != nil ||
			!cache.query.Keep.Covers(keep) || cache.query.Shard != Shard{}
	})
	if len(caches) < 2 {
		return caches
	}
	reached := make(map[*Cache]string, len(caches))
	for _, cache := range caches {
		reached[cache] = cache.storedVersion()
	}
	slices.SortStableFunc(caches, func(a, b *Cache) int {
		order, _ := resourceversion.CompareResourceVersion(reached[b], reached[a]) // 0 where versions have no order
		return order
	})
	return caches
}

func (c *Cache) report(err error) {
	problem, _ := err.(*Error)
	c.problem.Store(problem)
}

// Problem returns why the cache is not following the server, or nil if it is.
// The cache keeps trying whatever the cause.
func (c *Cache) Problem() error {
	if problem := c.problem.Load(); problem != nil {
		return problem
	}
	return nil
}

// Synced reports whether the first list has arrived.
func (c *Cache) Synced() bool { return c.informer.HasSynced() }

// WaitSynced waits for the first list, or returns the problem that holds it up.
func (c *Cache) WaitSynced(ctx context.Context) error {
	for !c.Synced() {
		if problem := c.Problem(); problem != nil {
			return problem
		}
		select {
		case <-c.informer.HasSyncedChecker().Done():
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// A Change is one event of a cache.
type Change struct {
	// Old is nil for an addition. New is nil when the object was deleted or no
	// longer matches; Old is then its last known version.
	Old, New *Object
	// Initial marks the objects that were there when the subscription began.
	Initial bool
}

// Key returns the key of the object that changed.
func (c Change) Key() Key { return cmp.Or(c.New, c.Old).Key }

// A Subscription delivers a cache's changes in order, on a goroutine of its own.
type Subscription struct {
	cache        *Cache
	registration toolscache.ResourceEventHandlerRegistration
}

// Subscribe calls notify for each object in the cache and each later change.
func (c *Cache) Subscribe(notify func(Change)) Subscription {
	// This fails only for a stopped cache, which has nothing to deliver.
	registration, _ := c.informer.AddEventHandler(toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    func(obj any, initial bool) { notify(Change{New: obj.(*Object), Initial: initial}) },
		UpdateFunc: func(old, obj any) { notify(Change{Old: old.(*Object), New: obj.(*Object)}) },
		DeleteFunc: func(obj any) {
			if missed, ok := obj.(toolscache.DeletedFinalStateUnknown); ok {
				obj = missed.Obj
			}
			if last, ok := obj.(*Object); ok {
				notify(Change{Old: last})
			}
		},
	})
	return Subscription{c, registration}
}

// Synced reports whether all initial objects have been delivered.
func (s Subscription) Synced() bool { return s.registration != nil && s.registration.HasSynced() }

// WhenSynced returns a channel that is closed once Synced is true.
func (s Subscription) WhenSynced() <-chan struct{} {
	if s.registration == nil {
		return nil
	}
	return s.registration.HasSyncedChecker().Done()
}

// Cancel ends the subscription.
func (s Subscription) Cancel() {
	if s.registration != nil {
		_ = s.cache.informer.RemoveEventHandler(s.registration)
	}
}
