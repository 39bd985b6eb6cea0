package generator

import (
	"cmp"
	"slices"

	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/internal/engine/control"
	"kite/internal/kube"
	"kite/k8smod"
	"kite/runtime"
)

// A controller is a recorded call of k8s.control. This file mirrors the requests
// that internal/engine/control makes on a script's behalf.
type controller struct {
	Controller
	recorded
	namespaces, childNamespaces flow.Set
	lease                       kube.Key
}

// watched returns the namespaces of a controller that names none.
func (o Options) watched() flow.Set {
	if o.WatchNamespace == "" {
		return flow.Scalar
	}
	return flow.String(o.WatchNamespace)
}

// namespacesOf reads the namespace argument of a controller or a watch_related entry.
func namespacesOf(c *runtime.Call, fallback flow.Set) (all flow.Set) {
	for _, name := range c.Strings("namespace") {
		if name == "*" {
			return flow.Scalar
		} else if name != "" {
			all = flow.Union(all, flow.String(name))
		}
	}
	if all == nil {
		return fallback
	}
	return all
}

func (in *inference) newController(r recorded, unsure bool) *controller {
	call := r.call
	c := &controller{recorded: r, namespaces: namespacesOf(call, in.options.watched())}
	c.Controller = Controller{
		Place: placeOf(r.pos), HealthPort: call.Int("health_port"), Elected: call.Bool("leader_election"),
		FixedIdentity: !unsure && cmp.Or(call.String("identity"), call.String("leader_election_identity")) != "",
	}
	if c.childNamespaces = c.namespaces; in.isClusterScoped(call.String("kind")) {
		c.childNamespaces = flow.Scalar
	}
	// All controllers of a script share the Lease of the first.
	c.lease = kube.Key{Namespace: in.options.defaultNamespace(), Name: cmp.Or(call.String("name"), control.NameFrom(in.program.Files[0].Name()))}
	if first := slices.IndexFunc(in.controllers, func(other *controller) bool { return other.Elected }); first >= 0 {
		c.lease = in.controllers[first].lease
	} else if names, _ := c.namespaces.Strings(); len(names) == 1 {
		c.lease.Namespace = names[0]
	}
	c.lease = kube.Key{Namespace: cmp.Or(call.String("leader_election_namespace"), c.lease.Namespace), Name: cmp.Or(call.String("leader_election_id"), c.lease.Name)}
	return c
}

func (in *inference) isClusterScoped(kind string) bool {
	res, err := in.kinds.resolve(kind)
	return err == nil && !res.Namespaced
}

// controlOnOtherPaths checks a call of k8s.control against those that the run made,
// and follows its handlers with the values that the run only had stand-ins for.
func (s *survey) controlOnOtherPaths(call *flow.Call) flow.Set {
	kinds, _ := call.Arg("kind").Strings()
	namespaces, _ := flatten(call.Arg("namespace")).Strings()
	reached := false
	for _, c := range s.controllers {
		if c.pos.String() == call.Pos.String() {
			reached, kinds = true, slices.DeleteFunc(kinds, func(kind string) bool { return kind == c.call.String("kind") })
			namespaces = slices.DeleteFunc(namespaces, func(name string) bool { return slices.Contains(c.call.Strings("namespace"), name) })
			s.control(c, call)
		}
	}
	if !reached || len(kinds)+len(namespaces) > 0 {
		s.found.problem(call.Pos, "cannot tell which controller starts here, since that depends on the cluster, the network or the time; decide it with a --var")
	}
	return flow.Anything
}

var watchVerbs = []string{"list", "watch"}

// control grants what a controller needs. The handlers are those of call.
func (s *survey) control(c *controller, call *flow.Call) {
	defer func(outer scope) { s.scope = outer }(s.scope)
	grant := func(what string, o []objects, verbs ...string) {
		for _, o := range o {
			s.found.grant(need{c.pos, what, verbs, ""}, o)
		}
	}
	primaries := s.named(c.pos, c.call.String("kind"), objects{namespaces: c.namespaces, names: flow.Scalar})
	if primaries == nil {
		return
	}
	primary := primaries[0]
	grant("k8s.control", primaries, "get", "list", "watch")
	for _, kind := range c.call.Strings("watch_owned") {
		grant("watch_owned", s.named(c.pos, kind, objects{namespaces: c.childNamespaces}), watchVerbs...)
	}
	if c.Elected {
		lease := s.named(c.pos, "leases.coordination.k8s.io", objects{namespaces: flow.String(c.lease.Namespace), names: flow.String(c.lease.Name)})
		grant("leader_election", lease, "get", "create", "update")
	}
	finalizes := slices.ContainsFunc(call.Arg("finalize"), isNotNone)
	if finalizes {
		grant("finalize", primaries, "patch")
	}
	if finalizes || primary.resource.Custom() {
		s.reportFailures(c.pos, primary)
	}

	site := s.root(c.call, c.pos)
	s.scope = scope{childNamespaces: c.childNamespaces, children: site.List("children", nil)}
	s.followRelated(c, site)
	s.scope.namespaces = defaultIn(primary)
	obj := primary.value(site)
	for _, name := range []string{"reconcile", "on_create", "on_update", "on_delete", "finalize", "predicate"} {
		for _, handler := range call.Arg(name) {
			args := []flow.Set{obj}
			if name == "on_update" {
				args = []flow.Set{obj, obj}
			} else if flow.Needs(handler) > 1 {
				args = []flow.Set{flow.Scalar, obj}
			}
			for _, returned := range site.Call(flow.Set{handler}, args...) {
				if name == "reconcile" || name == "on_create" || name == "on_update" {
					s.result(site, primary, returned)
				}
			}
		}
	}
}

// defaultIn returns the namespaces of calls that name none, in a handler of the objects.
func defaultIn(o objects) flow.Set {
	switch {
	case o.resource.Namespaced:
		return o.namespaces
	case o.resource.Is("", "namespaces"):
		return flow.Scalar
	}
	return nil
}

func (s *survey) followRelated(c *controller, site flow.Site) {
	// The call's arguments were checked when it was made.
	entries, _ := k8smod.RelatedEntries(c.call.Value("watch_related"))
	for _, entry := range entries {
		for _, o := range s.named(c.pos, entry.String("kind"), objects{namespaces: namespacesOf(entry, c.namespaces), names: flow.Scalar}) {
			s.found.grant(need{c.pos, "watch_related", watchVerbs, ""}, o)
			s.scope.namespaces = defaultIn(o)
			site.Call(s.flow.Lift(cmp.Or(entry.Value("map"), entry.Value("map_func"))), o.value(site))
		}
	}
}

func (s *survey) reportFailures(pos syntax.Position, primary objects) {
	events := objects{resource: kube.Events, namespaces: primary.namespaces}
	if !primary.resource.Namespaced {
		events.namespaces = flow.String("default")
	}
	s.found.grant(need{pos, "a failure gives a Warning event", []string{"create"}, ""}, events)
}

// result grants what it takes to carry out what a handler returns.
func (s *survey) result(site flow.Site, parent objects, returned flow.Return) {
	for _, v := range returned.Values {
		switch n, isNode := v.(*flow.Node); {
		case isList(v):
			s.children(site, parent, returned.Pos, flow.Set{v})
		case isNode && n.Shape == flow.Dict && !n.Has("kind"):
			if children := n.Field("children", nil); slices.ContainsFunc(children, isNotNone) {
				s.children(site, parent, returned.Pos, children)
			}
			if slices.ContainsFunc(n.Field("status", nil), isNotNone) {
				s.need(need{returned.Pos, "returns a status", []string{"patch"}, "status"}, parent, "")
			}
		case v == flow.Unknown{}:
			s.need(need{returned.Pos, "", childVerbs, ""}, objects{}, "whether this returns children (for a duration, wrap it in str())")
			s.children(site, parent, returned.Pos, nil)
			s.need(need{returned.Pos, "can return a status", []string{"patch"}, "status"}, parent, "")
		}
	}
}

func isNotNone(v flow.Value) bool { return v != flow.None[0] }

var childVerbs = []string{"get", "list", "watch", "create", "patch", "delete"}

func (s *survey) children(site flow.Site, parent objects, pos syntax.Position, values flow.Set) {
	for _, child := range s.manifests(pos, values) {
		child.namespaces, child.names = s.scope.childNamespaces, flow.Scalar
		s.need(need{pos, "returns it as a child", childVerbs, ""}, child, "which kind of child this returns")
		site.List("children", child.value(site))
	}
	s.found.grant(need{pos, "a parent records its children's kinds", []string{"patch"}, ""}, parent)
	s.found.grant(need{pos, "children block their owner's deletion", []string{"update"}, "finalizers"}, parent)
	if parent.resource.Custom() && parent.resource.HasStatus {
		s.found.grant(need{pos, "a parent gets a Ready condition", []string{"patch"}, "status"}, parent)
	}
	s.reportFailures(pos, parent)
}
