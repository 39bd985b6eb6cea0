package standin

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"kite/internal/kube"
)

// A Config describes a cluster.
type Config struct {
	Context, Namespace string
	BuiltIn            kube.Catalog
	// Assume returns the resource of a custom kind that no CRD describes, or nil if there can be none.
	Assume func(kind string) *kube.Resource
	Now    func() time.Time
}

// A Cluster implements [kube.StandIn].
type Cluster struct {
	Client *kube.Client
	config Config

	// mu guards the rest. Methods named ...Locked need it.
	mu      sync.Mutex
	custom  []customKind
	entries map[kube.Ref]*entry
	// version is the last resource version given out.
	version  int
	requests []Request
}

// An entry is one stored object.
type entry struct {
	resource *kube.Resource
	object   *kube.Object
	// applied holds each field manager's last apply.
	applied map[string]string
}

func newCluster(ctx context.Context, config Config) (_ *Cluster, err error) {
	c := &Cluster{config: config, entries: map[kube.Ref]*entry{}}
	c.Client, err = kube.Connect(ctx, kube.Options{StandIn: c, Context: config.Context, Namespace: config.Namespace})
	return c, err
}

func (c *Cluster) empty() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.entries)
	c.requests = nil
}

// Now implements [kube.StandIn].
func (c *Cluster) Now() time.Time { return c.config.Now() }

// as returns the object for a request about a version of its resource.
func (e *entry) as(res *kube.Resource) (*kube.Object, error) {
	if res.Version != e.resource.Version {
		return nil, fmt.Errorf("test.cluster has %s as %s, and cannot convert it to %s",
			res.Describe(e.object.Key), e.resource.APIVersion(), res.APIVersion())
	}
	return e.object, nil
}

// Get implements [kube.Backend].
func (c *Cluster) Get(_ context.Context, res *kube.Resource, key kube.Key) (*kube.Object, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[res.Ref(key)]; e != nil {
		return e.as(res)
	}
	return nil, kube.NotFound(res, key)
}

// List implements [kube.Backend].
func (c *Cluster) List(_ context.Context, q kube.Query, _ kube.Form) (found []*kube.Object, version string, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.checkFieldsLocked(q); err != nil {
		return nil, "", err
	}
	for _, e := range c.entries {
		if !e.resource.Is(q.Resource.Group, q.Resource.Plural) || !q.Selects(e.object) {
			continue
		}
		obj, err := e.as(q.Resource)
		if err != nil {
			return nil, "", err
		}
		found = append(found, obj)
	}
	slices.SortFunc(found, func(a, b *kube.Object) int { return a.Compare(b.Key) })
	return found, strconv.Itoa(c.version), nil
}

// Watch gives no events. A cache is right all the same, since Amend and AmendAll overrule it.
func (c *Cluster) Watch(context.Context, kube.Query, metav1.ListOptions) (watch.Interface, error) {
	return watch.NewProxyWatcher(make(chan watch.Event)), nil
}

// Amend implements [kube.Backend].
func (c *Cluster) Amend(q kube.Query, key kube.Key, _ *kube.Object) *kube.Object {
	if obj, err := c.Get(context.Background(), q.Resource, key); err == nil && q.Selects(obj) {
		return obj
	}
	return nil
}

// AmendAll implements [kube.Backend].
func (c *Cluster) AmendAll(q kube.Query, scope kube.Scope, _ []*kube.Object) []*kube.Object {
	found, _, _ := c.List(context.Background(), q, kube.WholeObjects) // the cache's own list reports a failure
	return slices.DeleteFunc(found, func(obj *kube.Object) bool { return !scope.Includes(obj) })
}

// Previewed implements [kube.Backend].
func (c *Cluster) Previewed(*kube.Resource, kube.Key) bool { return false }

// PreviewedKinds implements [kube.Backend].
func (c *Cluster) PreviewedKinds() kube.Catalog { return nil }
