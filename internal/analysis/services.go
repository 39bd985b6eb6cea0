package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/syntax"

	"kite/internal/engine/control"
	"kite/internal/engine/election"
	"kite/internal/engine/periodic"
	"kite/k8smod"
	"kite/runtime"
)

// A service is a controller, a schedule, a webhook or a receiver that a script starts.
type service struct {
	pos syntax.Position
	// It has one of control, schedule and port. noun says what serves the path there.
	control    *k8smod.Control
	schedule   *periodic.Spec
	port       int
	noun, path string
	// lease is nil unless it is elected.
	lease *control.Lease

	healthPort int
	// blocks says that the call returns only when the service has ended.
	blocks, ended bool
}

// A roster holds the services that a script has started, and refuses one that cannot start beside them.
type roster struct {
	// defaults has "" for a part of the Lease that is not known.
	defaults k8smod.ControlDefaults
	kinds    *resolver
	services []*service
}

// ownIdentity stands for the name that each process gives itself.
const ownIdentity = "the host's name and process ID"

var errInHandler = errors.New("cannot be called from a handler")

func newRoster(program *runtime.Program, options Options, kinds *resolver) *roster {
	return &roster{kinds: kinds, defaults: k8smod.ControlDefaults{
		Script: program.Files[0].Name(), Identity: ownIdentity,
		Namespace: options.defaultNamespace(), AllNamespaces: options.WatchNamespace == "",
	}}
}

// start adds the service of a call.
func (r *roster) start(pos syntax.Position, c *runtime.Call) (*service, error) {
	s := &service{pos: pos, healthPort: c.Int("health_port"), blocks: c.Bool("block"), ended: c.Bool("block")}
	switch c.Builtin.Effect {
	case runtime.StartsWebhook:
		s.noun, s.port, s.path = "webhook", c.Int("port"), c.String("path")
	case runtime.StartsReceiver:
		s.noun, s.port, s.path = "receiver", c.Int("port"), c.String("path")
	case runtime.StartsSchedule:
		spec, err := k8smod.ReadSchedule(c, r.defaults, r.runningSchedules())
		if err != nil {
			return nil, err
		}
		s.schedule, s.lease = &spec, spec.Lease
	default:
		read, err := k8smod.ReadControl(c, r.defaults)
		if err != nil {
			return nil, err
		}
		s.control, s.lease = &read, read.Spec.Lease
	}
	r.defaults.Lease = cmp.Or(r.defaults.Lease, s.lease)
	if s.noun == "receiver" && s.port == s.healthPort {
		return nil, fmt.Errorf("port and health_port are both %d", s.port)
	}
	for _, earlier := range r.services {
		if err := r.conflict(earlier, s); err != nil {
			return nil, fmt.Errorf("%w; the earlier one starts at %s", err, placeOf(earlier.pos))
		}
	}
	r.services = append(r.services, s)
	return s, nil
}

func (r *roster) runningSchedules() (names []string) {
	for _, s := range r.services {
		if s.schedule != nil && !s.ended {
			names = append(names, s.schedule.Name)
		}
	}
	return names
}

// blocker returns the first service that holds up the script until kite stops, or nil.
func (r *roster) blocker() *service {
	if i := slices.IndexFunc(r.services, func(s *service) bool { return s.blocks }); i >= 0 {
		return r.services[i]
	}
	return nil
}

func (r *roster) conflict(earlier, s *service) error {
	switch {
	case earlier.healthPort != 0 && s.healthPort != 0 && earlier.healthPort != s.healthPort:
		// The health server outlives the service that started it.
		return fmt.Errorf("the controllers of one script share one health port, and an earlier one uses :%d", earlier.healthPort)
	case earlier.ended:
		return nil
	case earlier.noun == "receiver" && earlier.port == s.healthPort, s.noun == "receiver" && s.port == earlier.healthPort:
		return fmt.Errorf("a receiver cannot share the health port %d", cmp.Or(earlier.healthPort, s.healthPort))
	case earlier.port != 0 && earlier.port == s.port && earlier.noun != s.noun:
		return fmt.Errorf("a receiver and a webhook cannot share the port %d", s.port)
	case earlier.port != 0 && earlier.port == s.port && earlier.path == s.path:
		return fmt.Errorf("another %s already serves %s on port %d", s.noun, s.path, s.port)
	case earlier.control != nil && s.control != nil && r.sameController(earlier.control.Spec, s.control.Spec):
		return fmt.Errorf("another controller of %s is already named %q; give each its own name=", s.control.Spec.Kind, s.control.Spec.Name)
	}
	return leasesConflict(earlier.lease, s.lease)
}

func (r *roster) sameController(a, b control.Spec) bool {
	return a.Name == b.Name && r.kinds.same(a.Kind, b.Kind)
}

func leasesConflict(earlier, later *control.Lease) error {
	if earlier == nil || later == nil {
		return nil
	}
	if earlier.Shards != later.Shards && earlier.Name != "" {
		return election.ErrOtherShards
	}
	return cmp.Or(
		leaseConflict("namespace", earlier.Namespace, later.Namespace),
		leaseConflict("name", earlier.Name, later.Name),
		leaseConflict("identity", earlier.Identity, later.Identity),
	)
}

// leaseConflict takes "" for a value that is not known.
func leaseConflict(part, earlier, later string) error {
	if earlier == later || earlier == "" || later == "" {
		return nil
	}
	return fmt.Errorf("the controllers of one script share one Lease, and its %s is %s, not %s", part, earlier, later)
}
