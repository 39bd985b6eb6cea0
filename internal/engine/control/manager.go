package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"kite/internal/engine/control/children"
	"kite/internal/engine/election"
	"kite/internal/engine/health"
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
	// Stuck, if set, returns why the process needs a restart, or nil. Both probes report it.
	Stuck func() error
	// OtherClusters has the clients that the script makes; nil stands for none.
	OtherClusters *kube.Pool
}

// A member is a [Controller] or a [Task], as the probes and the reports see it.
type member interface {
	label() string
	hasEnded() bool
	Problem() error
	unfitness() error
	inspect() Report
}

// A Manager holds what the controllers and tasks of one process share: the Lease and the health server.
type Manager struct {
	options Options
	// declaredKinds has the names of the script's own CRDs.
	declaredKinds sync.Map
	keepsWhole    atomic.Bool

	// mu guards the rest. Methods that need it held end in Locked.
	mu          sync.Mutex
	controllers []*Controller
	members     []member
	// lease is what the members of election and group have asked for.
	lease    Lease
	election *election.Election
	group    *election.Group
	health   *http.Server
}

// NewManager returns a manager, which must end with [Manager.Close].
func NewManager(options Options) *Manager {
	if options.Metrics == nil {
		options.Metrics = telemetry.NewRegistry()
	}
	options.OtherClusters = cmp.Or(options.OtherClusters, new(kube.Pool))
	return &Manager{options: options}
}

// Add registers a controller. The caller must go on to [Controller.Run] it.
func (m *Manager) Add(client *kube.Client, spec Spec) (*Controller, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	title, err := m.titleLocked(client, spec)
	if err != nil {
		return nil, err
	}
	c := &Controller{log: m.options.Log.With("controller", spec.Name), common: &common{
		client: client, spec: spec, title: title, drive: (*loop).runUntilStopped,
		declaredKinds: &m.declaredKinds, keepsWhole: &m.keepsWhole, otherClusters: m.options.OtherClusters,
		meter: m.options.Metrics.Meter(title, spec.Workers), queues: queueGauges{all: map[*queueMeter]queueReadings{}},
		workers: make(chan struct{}, spec.Workers),
	}}
	c.brake = children.NewBrake(spec.PruneLimit, c.meter, c.population)
	if m.options.Once {
		c.drive, c.impatient = (*loop).runOnce, true
	}
	if duty := dutyOf(client, spec.Selection); spec.Sharded && m.sharesOut(client, spec.Lease) {
		c.ranges = &ranges{parts: map[*election.Range]*Controller{}}
		c.ranges.group, err = m.joinGroupLocked(client, *spec.Lease, duty)
		c.authority = c.ranges.group
	} else {
		c.authority, err = m.authorityLocked(client, spec.Lease, duty)
	}
	if err != nil {
		return nil, err
	}
	c.noteWaiting(errors.New("starting"))
	m.controllers = append(slices.Clip(m.controllers), c)
	m.members = append(slices.Clip(m.members), c)
	return c, nil
}

// titleLocked returns a name for metrics and reports that no other running controller has.
func (m *Manager) titleLocked(client *kube.Client, spec Spec) (string, error) {
	title := spec.Name
	for _, other := range m.controllers {
		switch {
		case other.ended.Load():
		case other.spec.Name == spec.Name && sameKind(client, other.spec.Kind, spec.Kind):
			return "", fmt.Errorf("another controller of %s is already named %q; give each its own name=", spec.Kind, spec.Name)
		case other.title == spec.Name:
			title = spec.Name + "-" + NameFrom(spec.Kind)
		}
	}
	return title, nil
}

func sameKind(client *kube.Client, a, b string) bool {
	first, err := client.Known(a)
	second, otherErr := client.Known(b)
	return a == b || err == nil && otherErr == nil && first.Is(second.Group, second.Plural)
}

// dutyOf describes a selection in a form that does not depend on how a script spells it.
func dutyOf(client *kube.Client, s Selection) election.Duty {
	return func() string {
		res, err := client.Known(s.Kind)
		if err != nil {
			return ""
		}
		duty := res.String()
		if res.Namespaced && len(s.Namespaces) > 0 {
			duty += " in " + strings.Join(slices.Sorted(slices.Values(s.Namespaces)), ",")
		}
		if s.hasSelectors() {
			duty += " with " + s.selector()
		}
		return duty
	}
}

// Declare notes that the script installs a CRD, which makes it the one to say whether that kind's objects are ready.
func (m *Manager) Declare(crdName string) { m.declaredKinds.Store(crdName, true) }

// Controllers returns all that were added, in order.
func (m *Manager) Controllers() []*Controller {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.controllers
}

func (m *Manager) allMembers() []member {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.members
}

// Notify runs each object whose last pass called [Pass.DependOn] with the topic.
func (m *Manager) Notify(topic string) {
	for _, c := range m.Controllers() {
		for _, l := range c.loops() {
			l.reads.Notify(topic)
		}
	}
}

// ServeHealth serves health checks, metrics and reports on an address, unless it
// already does. The checks fail once running has ended.
func (m *Manager) ServeHealth(running context.Context, address string) error {
	listening, err := m.startHealth(running, address)
	if listening != nil {
		// The log can block, and the probes need the lock to say so.
		m.options.Log.Info("serving health checks", "address", listening.String())
	}
	return err
}

// startHealth returns nil if the server is running already.
func (m *Manager) startHealth(running context.Context, address string) (listening net.Addr, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.health == nil:
		m.health, listening, err = health.Serve(running, address, health.Routes{
			Live: m.stuck, Ready: m.problems(member.Problem), Fit: m.problems(member.unfitness),
			Remarks: m.holdings, Metrics: m.options.Metrics.Handler(), Reports: http.HandlerFunc(m.serveReports),
		})
	case m.health.Addr != address:
		err = fmt.Errorf("the controllers of one script share one health port, and an earlier one uses %s", m.health.Addr)
	}
	return listening, err
}

// holdings says who holds which ranges, if there are any.
func (m *Manager) holdings() (lines []string) {
	m.mu.Lock()
	group := m.group
	m.mu.Unlock()
	if group == nil {
		return nil
	}
	for _, holding := range holdingsOf(group) {
		if holding.Replica != "" {
			lines = append(lines, holding.String())
		}
	}
	return lines
}

func (m *Manager) stuck() []string {
	if m.options.Stuck != nil {
		if err := m.options.Stuck(); err != nil {
			return []string{err.Error()}
		}
	}
	return nil
}

// problems returns a probe that asks each member.
func (m *Manager) problems(ask func(member) error) func() []string {
	return func() (found []string) {
		for _, one := range m.allMembers() {
			if err := ask(one); err != nil {
				found = append(found, one.label()+": "+err.Error())
			}
		}
		return found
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
