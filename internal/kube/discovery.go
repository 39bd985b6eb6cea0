package kube

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// A directory keeps the server's catalog, and reads it again when a kind is missing.
type directory struct {
	server  *discovery.DiscoveryClient
	current atomic.Pointer[snapshot]
	turn    chan struct{} // held through a refresh
	pace    *rate.Limiter
}

type snapshot struct {
	catalog Catalog
	failed  []schema.GroupVersion
	began   time.Time
	found   sync.Map // kind as spelt -> *Resource
}

// Catalog returns the resources as last read from the server.
func (c *Client) Catalog() Catalog { return c.directory.current.Load().catalog }

// Known is [Client.Resolve] without asking the server again.
func (c *Client) Known(kind string) (*Resource, error) {
	s := c.directory.current.Load()
	if res, ok := s.found.Load(kind); ok {
		return res.(*Resource), nil
	}
	res, err := s.catalog.Find(kind)
	if err == nil {
		s.found.Store(strings.Clone(kind), res)
	} else if previewed, unknown := c.backend.PreviewedKinds().Find(kind); unknown == nil {
		return previewed, nil
	} else if unknown, ok := errors.AsType[*UnknownKindError](err); ok {
		unknown.Failing = s.failingFor(kind)
	}
	return res, err
}

// failingFor returns a group version that did not answer and could have the kind, or "".
func (s *snapshot) failingFor(kind string) string {
	readings, _ := ParseKind(kind)
	for _, version := range s.failed {
		if slices.ContainsFunc(readings, func(name KindName) bool { return !name.Grouped || name.Group == version.Group }) {
			return version.String()
		}
	}
	return ""
}

// Resolve returns the resource that a kind names; see [ParseKind].
func (c *Client) Resolve(ctx context.Context, kind string) (*Resource, error) {
	res, err := c.Known(kind)
	if _, unknown := errors.AsType[*UnknownKindError](err); !unknown {
		return res, err
	}
	if err := c.Rediscover(ctx); err != nil {
		return nil, err
	}
	return c.Known(kind)
}

// Rediscover reads the catalog again. Callers that ask at the same time share
// one read. A group that fails to answer keeps its earlier resources.
func (c *Client) Rediscover(ctx context.Context) error {
	d, asked := &c.directory, time.Now()
	if standIn := c.options.StandIn; standIn != nil {
		d.current.Store(&snapshot{catalog: standIn.Catalog()})
		return nil
	}
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	previous := d.current.Load()
	if previous.began.After(asked) {
		return nil
	}
	if err := d.pace.Wait(ctx); err != nil {
		return err
	}
	next := &snapshot{began: time.Now()}
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	groups, lists, err := d.server.ServerGroupsAndResourcesWithContext(ctx)
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && (!partial || len(lists) == 0) {
		return Explain(err)
	}
	next.catalog = newCatalog(groups, lists)
	for _, res := range next.catalog {
		res.Cluster = c.Cluster()
	}
	next.failed = slices.SortedFunc(maps.Keys(failed), func(a, b schema.GroupVersion) int { return strings.Compare(a.String(), b.String()) })
	for _, res := range previous.catalog {
		if failed[schema.GroupVersion{Group: res.Group, Version: res.Version}] != nil {
			next.catalog = append(next.catalog, res)
		}
	}
	d.current.Store(next)
	return nil
}

const discoveryTimeout = 10 * time.Second

// newCatalog keeps the server's order of groups, with preferred versions first.
func newCatalog(groups []*metav1.APIGroup, lists []*metav1.APIResourceList) (catalog Catalog) {
	offered := map[string][]metav1.APIResource{}
	for _, list := range lists {
		offered[list.GroupVersion] = list.APIResources
	}
	for _, group := range groups {
		for _, version := range append([]metav1.GroupVersionForDiscovery{group.PreferredVersion}, group.Versions...) {
			resources := offered[version.GroupVersion]
			delete(offered, version.GroupVersion)
			for _, r := range resources {
				if strings.Contains(r.Name, "/") {
					continue
				}
				catalog = append(catalog, &Resource{
					Group: group.Name, Version: version.Version, Kind: r.Kind, Plural: r.Name, Singular: r.SingularName,
					ShortNames: r.ShortNames, Verbs: r.Verbs, Namespaced: r.Namespaced,
					HasStatus: slices.ContainsFunc(resources, func(sub metav1.APIResource) bool { return sub.Name == r.Name+"/status" }),
				})
			}
		}
	}
	return catalog
}
