package kartamod

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/engine/control"
	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/kube"
	"kite/runtime"
)

// A source is where a run finds its definitions.
type source struct {
	registry karta.Registry
	watch    *live.Watch // nil without a cluster
}

// anyDefinition is the topic of the handlers that listed all definitions.
const anyDefinition = "karta:*"

// topicOf gives the topic of the handlers that looked up a kind.
func topicOf(kind schema.GroupVersionKind) string { return "karta:" + karta.FormatKind(kind) }

// registry returns the current definitions. A calling handler runs again when the topic changes.
func (m *module) registry(c *runtime.Call, topic string) (*karta.Registry, error) {
	s, err := m.source(c)
	if err != nil {
		return nil, err
	}
	if s.watch != nil {
		err = s.watch.Sync(c.Context())
	}
	// This follows Sync, whose changes the handler is about to see anyway.
	if pass := control.PassOf(c.Context()); pass != nil {
		pass.DependOn(topic)
	}
	return &s.registry, err
}

func (m *module) source(c *runtime.Call) (*source, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	experimental := c.Bool("experimental")
	if s := m.sources[experimental]; s != nil {
		return s, nil
	}
	s := &source{registry: karta.Registry{Experimental: experimental}}
	if c.Require(runtime.Cluster) == nil {
		if err := s.follow(c, m.cluster); err != nil && !errors.Is(err, kube.ErrNoCluster) {
			return nil, err
		}
	}
	m.sources[experimental] = s
	return s, nil
}

func (s *source) follow(c *runtime.Call, cluster Cluster) error {
	client, err := cluster.Client(c)
	if err != nil {
		return err
	}
	declared(c.Context(), c, client) // the watch works under no call's context
	manager, log := cluster.Manager(c), c.Host().Log()
	s.watch, err = live.StartWatch(client, &s.registry, func(changed []schema.GroupVersionKind) {
		for _, kind := range changed {
			if _, err := s.registry.Lookup(kind); err != nil && !errors.Is(err, karta.ErrNoDefinition) {
				log.Warn("the cluster's Karta definition is unusable", "kind", karta.FormatKind(kind), "error", err)
			}
			manager.Notify(topicOf(kind))
		}
		manager.Notify(anyDefinition)
	})
	return err
}
