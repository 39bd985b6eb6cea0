package standin

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"kite/internal/kube"
)

// Clusters are the stand-ins of one test. Once it has one, the test reaches no real cluster.
// The zero value has none.
type Clusters struct {
	mu sync.Mutex
	// byContext has the default cluster under "".
	byContext map[string]*Cluster
	// handledNamespace is set while a handler is being called.
	handledNamespace *string
}

type clustersKey struct{}

// With returns a context in which [Of] finds the clusters.
func With(ctx context.Context, all *Clusters) context.Context {
	return context.WithValue(ctx, clustersKey{}, all)
}

// Of returns the context's clusters, or nil if it has none yet.
func Of(ctx context.Context) *Clusters {
	all, _ := ctx.Value(clustersKey{}).(*Clusters)
	if all == nil {
		return nil
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.byContext) == 0 {
		return nil
	}
	return all
}

// Open returns an empty cluster for the config's context. If there is one already, it is emptied
// and keeps its kinds, since clients of it may be in use.
func (all *Clusters) Open(ctx context.Context, config Config) (*Cluster, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if cluster := all.byContext[config.Context]; cluster != nil {
		cluster.empty()
		cluster.Client.Namespace = config.Namespace
		return cluster, nil
	}
	cluster, err := newCluster(ctx, config)
	if err != nil {
		return nil, err
	}
	if all.byContext == nil {
		all.byContext = map[string]*Cluster{}
	}
	all.byContext[config.Context] = cluster
	return cluster, nil
}

// Client returns the client of a context, or of the default cluster for "".
func (all *Clusters) Client(name string) (*kube.Client, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if cluster := all.byContext[name]; cluster != nil {
		return cluster.Client, nil
	}
	return nil, fmt.Errorf("this test reaches no real cluster; give it this one too, with test.cluster(context = %q)", name)
}

// Handle makes a namespace that of the calls that name none, until done is called.
func (all *Clusters) Handle(namespace string) (done func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	outer := all.handledNamespace
	all.handledNamespace = &namespace
	return func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		all.handledNamespace = outer
	}
}

// HandledNamespace returns the namespace that [Clusters.Handle] has set. all may be nil.
func (all *Clusters) HandledNamespace() (namespace string, ok bool) {
	if all == nil {
		return "", false
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.handledNamespace == nil {
		return "", false
	}
	return *all.handledNamespace, true
}

// Clients returns the clusters' clients, the default one first.
func (all *Clusters) Clients() (clients []*kube.Client) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(all.byContext)) {
		clients = append(clients, all.byContext[name].Client)
	}
	return clients
}

// Close stops the clients' caches.
func (all *Clusters) Close() {
	for _, client := range all.Clients() {
		client.Close()
	}
}
