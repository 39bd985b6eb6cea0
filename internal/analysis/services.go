package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/syntax"

	"kite/internal/engine/control"
	"kite/k8smod"
	"kite/runtime"
)

// A service is a controller or a webhook that a script starts.
type service struct {
	pos syntax.Position
	// control is nil for a webhook, which has a port and a path instead.
	control *k8smod.Control
	port    int
	path    string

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
	if c.Builtin.Effect == runtime.StartsWebhook {
		s.port, s.path = c.Int("port"), c.String("path")
	} else {
		read, err := k8smod.ReadControl(c, r.defaults)
		if err != nil {
			return nil, err
		}
		s.control = &read
		r.defaults.Lease = cmp.Or(r.defaults.Lease, read.Spec.Lease)
	}
	for _, earlier := range r.services {
		if err := r.conflict(earlier, s); err != nil {
			return nil, fmt.Errorf("%w; the earlier one starts at %s", err, placeOf(earlier.pos))
		}
	}
	r.services = append(r.services, s)
	return s, nil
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
	case earlier.control != nil && s.control != nil:
		return r.controllersConflict(earlier.control.Spec, s.control.Spec)
	case earlier.port == s.port && earlier.path == s.path:
		return fmt.Errorf("another webhook already serves %s on port %d", s.path, s.port)
	}
	return nil
}

func (r *roster) controllersConflict(earlier, spec control.Spec) error {
	if earlier.Name == spec.Name && r.kinds.same(earlier.Kind, spec.Kind) {
		return fmt.Errorf("another controller of %s is already named %q; give each its own name=", spec.Kind, spec.Name)
	}
	if earlier.Lease == nil || spec.Lease == nil {
		return nil
	}
	return cmp.Or(
		leaseConflict("namespace", earlier.Lease.Namespace, spec.Lease.Namespace),
		leaseConflict("name", earlier.Lease.Name, spec.Lease.Name),
		leaseConflict("identity", earlier.Lease.Identity, spec.Lease.Identity),
	)
}

// leaseConflict takes "" for a value that is not known.
func leaseConflict(part, earlier, later string) error {
	if earlier == later || earlier == "" || later == "" {
		return nil
	}
	return fmt.Errorf("the controllers of one script share one Lease, and its %s is %s, not %s", part, earlier, later)
}
