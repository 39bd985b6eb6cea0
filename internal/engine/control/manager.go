package control

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"

	"kite/internal/engine/telemetry"
	"kite/internal/kube"
)

// Options configure a [Manager].
type Options struct {
	Log *slog.Logger
	// Once makes each controller pass over the existing objects, and end.
	Once bool
	// Metrics is what /metrics serves; nil stands for a new registry.
	Metrics *telemetry.Registry
	// Stuck, if set, returns why the process needs a restart, or nil. /healthz reports it.
	Stuck func() error
}

// A Manager holds what the controllers of one process share: the Lease and the health server.
type Manager struct {
	options Options

	mu          sync.Mutex
	controllers []*Controller
	election    *election
	health      *http.Server
}

// NewManager returns a manager, which must end with [Manager.Close].
func NewManager(options Options) *Manager {
	if options.Metrics == nil {
		options.Metrics = telemetry.NewRegistry()
	}
	return &Manager{options: options}
}

// Add registers a controller. The caller must go on to [Controller.Run] it.
func (m *Manager) Add(client *kube.Client, spec Spec) (*Controller, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, other := range m.controllers {
		if other.spec.Name == spec.Name && !other.ended.Load() && sameKind(client, other.spec.Kind, spec.Kind) {
			return nil, fmt.Errorf("another controller of %s is already named %q; give each its own name=", spec.Kind, spec.Name)
		}
	}
	c := &Controller{manager: m, client: client, spec: spec, log: m.options.Log.With("controller", spec.Name)}
	c.report(errors.New("starting"))
	if spec.Lease != nil && client.Options().Preview == nil {
		if m.election == nil || !m.election.join() {
			election, err := startElection(client, *spec.Lease, m.options.Log)
			if err != nil {
				return nil, err
			}
			m.election = election
		} else if m.election.lease != *spec.Lease {
			m.election.leave()
			return nil, fmt.Errorf("the controllers of one script share one Lease, and an earlier one uses %s as %s", m.election.lease.Key, m.election.lease.Identity)
		}
		c.election = m.election
	}
	m.instrument(c)
	m.controllers = append(slices.Clip(m.controllers), c)
	return c, nil
}

func sameKind(client *kube.Client, a, b string) bool {
	first, err := client.Known(a)
	second, otherErr := client.Known(b)
	return a == b || err == nil && otherErr == nil && first.Is(second.Group, second.Plural)
}

// Controllers returns all that were added, in order.
func (m *Manager) Controllers() []*Controller {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.controllers
}

// Notify runs each object whose last pass called [Pass.DependOn] with the topic.
func (m *Manager) Notify(topic string) {
	for _, c := range m.Controllers() {
		if s := c.session.Load(); s != nil {
			s.notify(topic, nil)
		}
	}
}

// Close stops the health server.
func (m *Manager) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.health != nil {
		_ = m.health.Close()
	}
}
