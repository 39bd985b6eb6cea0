package analysis

import (
	"slices"

	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/internal/engine/control"
	"kite/internal/kube"
	"kite/k8smod"
)

// A controller is a recorded call of k8s.control.
type controller struct {
	Controller
	recorded
	k8smod.Control
	// childNamespaces is where it watches children.
	childNamespaces flow.Set
}

// watched returns the namespaces of a controller that names none.
func (o Options) watched() flow.Set {
	if o.WatchNamespace == "" {
		return flow.Scalar
	}
	return flow.String(o.WatchNamespace)
}

// namespaceSet takes no names for all, as the engine does.
func namespaceSet(names []string) (all flow.Set) {
	if len(names) == 0 {
		return flow.Scalar
	}
	for _, name := range names {
		all = flow.Union(all, flow.String(name))
	}
	return all
}

// describe takes unsure to mean that a given identity may be another in each Pod.
func (s *service) describe(unsure bool) Controller {
	return Controller{
		Place: placeOf(s.pos), HealthPort: s.healthPort, Elected: s.lease != nil,
		FixedIdentity: !unsure && s.lease != nil && s.lease.Identity != ownIdentity,
	}
}

func (in *inference) newController(r recorded, started *service, unsure bool) *controller {
	spec := started.control.Spec
	c := &controller{recorded: r, Control: *started.control, childNamespaces: namespaceSet(spec.Namespaces)}
	c.Controller = started.describe(unsure)
	// A kind that is unknown is reported when the controller is followed.
	if primary, err := in.kinds.resolve(spec.Kind); err == nil {
		c.childNamespaces = namespaceSet(spec.ChildNamespaces(primary))
	}
	return c
}

// controlOnOtherPaths checks a call of k8s.control against those that the run made,
// and follows its handlers with the values that the run only had stand-ins for.
func (s *survey) controlOnOtherPaths(call *flow.Call) flow.Set {
	kinds, _ := call.Arg("kind").Strings()
	namespaces, _ := flatten(call.Arg("namespace")).Strings()
	reached := false
	for _, c := range s.controllers {
		if c.pos.String() != call.Pos.String() {
			continue
		}
		reached = true
		kinds = slices.DeleteFunc(kinds, func(kind string) bool { return kind == c.Spec.Kind })
		namespaces = slices.DeleteFunc(namespaces, func(name string) bool { return slices.Contains(c.call.Strings("namespace"), name) })
		s.control(c, call)
	}
	if !reached || len(kinds)+len(namespaces) > 0 {
		s.found.problem(call.Pos, "cannot tell which controller starts here, since that depends on the cluster, "+
			"the network or the time; decide it with a --var")
	}
	return flow.Anything
}

// control grants what a controller needs. The handlers are those of call.
func (s *survey) control(c *controller, call *flow.Call) {
	defer func(outer scope) { s.scope = outer }(s.scope)
	primaries := s.named(c.pos, c.Spec.Kind, objects{namespaces: namespaceSet(c.Spec.Namespaces), names: flow.Scalar})
	if primaries == nil {
		return
	}
	primary := primaries[0]
	if err := c.Spec.CheckScope(primary.resource); err != nil {
		s.found.problem(c.pos, "k8s.control: %v", err)
	}
	s.grantNeeds(c.pos, c.Spec.Needs(primary.resource)...)

	site := s.root(c.call, c.pos)
	s.scope = scope{inHandler: true, primary: primary.resource, childNamespaces: c.childNamespaces, children: site.List("children", nil)}
	s.followRelated(c, site)
	s.scope.namespaces = defaultIn(primary)
	obj := primary.value(site)
	for _, function := range k8smod.ControlFunctions() {
		handlers := call.Arg(function.Param)
		if function.Finalizes && slices.ContainsFunc(handlers, isNotNone) {
			s.grantNeeds(c.pos, c.Spec.NeedsToFinalize(primary.resource)...)
		}
		for _, handler := range handlers {
			args := []flow.Set{obj}
			if function.GetsOld {
				args = []flow.Set{obj, obj}
			} else if flow.Needs(handler) > 1 {
				args = []flow.Set{flow.Scalar, obj}
			}
			for _, returned := range site.Call(flow.Set{handler}, args...) {
				if function.CarriedOut {
					s.result(site, c.Spec, returned)
				}
			}
		}
	}
}

// grantNeeds grants the engine's needs because of a line.
func (s *survey) grantNeeds(pos syntax.Position, needs ...control.Need) {
	for _, n := range needs {
		for _, o := range s.named(pos, n.Kind, objects{namespaces: namespaceSet(n.Namespaces), names: flow.String(n.Name)}) {
			s.found.grant(need{pos, n.Why, n.Verbs, n.Subresource}, o)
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
	for i, related := range c.Spec.Related {
		for _, o := range s.named(c.pos, related.Kind, objects{namespaces: namespaceSet(related.Namespaces), names: flow.Scalar}) {
			s.scope.namespaces = defaultIn(o)
			site.Call(s.flow.Lift(c.Maps[i]), o.value(site))
		}
	}
}

// result grants what it takes to carry out what a handler returns.
func (s *survey) result(site flow.Site, spec control.Spec, returned flow.Return) {
	primary, pos := s.scope.primary, returned.Pos
	for _, v := range returned.Values {
		switch n, isNode := v.(*flow.Node); {
		case isList(v):
			s.children(site, spec, pos, flow.Set{v})
		case isNode && n.Shape == flow.Dict && !n.Has("kind"):
			if children := n.Field("children", nil); slices.ContainsFunc(children, isNotNone) {
				s.children(site, spec, pos, children)
			}
			if slices.ContainsFunc(n.Field("status", nil), isNotNone) {
				s.grantNeeds(pos, spec.NeedsForStatus(primary)...)
			}
		case v == flow.Unknown{}:
			verbs := spec.NeedsForChild(primary, "").Verbs
			s.need(need{pos, "", verbs, ""}, objects{}, "whether this returns children (for a duration, wrap it in str())")
			s.grantNeeds(pos, spec.NeedsAsOwner())
			s.grantNeeds(pos, spec.NeedsAsParent(primary)...)
			s.grantNeeds(pos, spec.NeedsForStatus(primary)...)
		}
	}
}

func isNotNone(v flow.Value) bool { return v != flow.None[0] }

func (s *survey) children(site flow.Site, spec control.Spec, pos syntax.Position, values flow.Set) {
	primary := s.scope.primary
	for _, child := range s.manifests(pos, values) {
		if child.foreign {
			s.note("%s: a child with cluster= has credentials of its own, so it gets no rule", placeOf(pos))
			continue
		}
		n := spec.NeedsForChild(primary, child.kind)
		if child.lasting {
			n = spec.NeedsForLastingChild(primary, child.kind)
		}
		child.namespaces, child.names = namespaceSet(n.Namespaces), flow.Scalar
		s.need(need{pos, n.Why, n.Verbs, ""}, child, "which kind of child this returns")
		// A namespaced parent holds a child that has no namespace by a finalizer, and is not its owner.
		outOfReach := primary.Namespaced && child.resource != nil && !child.resource.Namespaced
		if !child.kept && !outOfReach {
			s.grantNeeds(pos, spec.NeedsAsOwner())
		}
		site.List("children", child.value(site))
	}
	s.grantNeeds(pos, spec.NeedsAsParent(primary)...)
}

// hasChildrenAnywhere reports whether the script gives objects of a resource children that they cannot own.
func (s *survey) hasChildrenAnywhere(res *kube.Resource) bool {
	return slices.ContainsFunc(s.controllers, func(c *controller) bool {
		primary, err := s.kinds.resolve(c.Spec.Kind)
		return err == nil && c.Spec.ChildrenAnywhere && sameResource(primary, res)
	})
}

// sameResource reports whether both are known, and one resource at any version.
func sameResource(a, b *kube.Resource) bool { return a != nil && b != nil && a.Is(b.Group, b.Plural) }
