package analysis

import (
	"cmp"
	"slices"

	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/runtime"
)

// request grants what a builtin declares, and returns the objects that its requests are about.
func (s *survey) request(c *flow.Call) (subjects flow.Set) {
	if len(c.Builtin.Uses) == 0 {
		return nil
	}
	fallback := s.scope.namespaces
	if receiver, ok := c.Receiver.(flow.Const); ok {
		connection, _ := receiver.Value.(instance)
		switch client := connection.client; {
		case client.foreign:
			s.note("%s: this call has credentials of its own, so it gets no rule", placeOf(c.Pos))
			rights := s.found.rights
			s.found.rights = map[right][]reason{}
			defer func(gaps []gap) { s.found.rights, s.found.gaps = rights, gaps }(s.found.gaps)
		case client.namespace == flow.Hole:
			fallback = flow.Scalar
		case client.namespace != "":
			fallback = flow.String(client.namespace)
		default:
			fallback = flow.Union(fallback, flow.String(s.options.defaultNamespace()))
		}
	}
	namespaces := fallback
	if given := c.Arg("namespace"); given != nil {
		namespaces = orElse(given, fallback)
	}
	for _, use := range usesOf(c) {
		for _, part := range s.scoped(c, use, namespaces) {
			for _, o := range s.subjects(c, use, part.namespaces) {
				o.listedByName = use.ListsByName
				if !s.readsInstalledCRD(c, o) {
					s.need(need{c.Pos, c.Name, part.verbs, subresourceOf(use, o)}, o, "which kind "+c.Name+" is given")
					s.writeExtras(c, use, o)
				}
				if !use.Incidental {
					subjects = flow.Union(subjects, o.value(c.Site))
				}
			}
		}
	}
	return subjects
}

func subresourceOf(use runtime.Use, o objects) string {
	if use.PodSubresource != "" && o.resource != nil && o.resource.Is("", "pods") {
		return use.PodSubresource
	}
	return use.Subresource
}

// usesOf returns the uses that may apply to a call. Those of one target are merged, so that a kind
// which is not known gives one error with all the verbs.
func usesOf(c *flow.Call) (uses []runtime.Use) {
	for _, use := range c.Builtin.Uses {
		if use.When != nil && !canHold(use.When, c.Arg(use.When.Param)) {
			continue
		}
		i := slices.IndexFunc(uses, func(other runtime.Use) bool {
			return other.Param == use.Param && other.Resource == use.Resource &&
				other.Subresource == use.Subresource && other.PodSubresource == use.PodSubresource && other.Scope == use.Scope
		})
		if i < 0 {
			uses = append(uses, use)
		} else {
			uses[i].Verbs = slices.Compact(slices.Concat(uses[i].Verbs, use.Verbs))
			uses[i].ListsByName = uses[i].ListsByName || use.ListsByName
		}
	}
	return uses
}

// canHold reports whether a condition may hold for some value of its argument.
func canHold(condition *runtime.Condition, values flow.Set) bool {
	return len(values) == 0 || slices.ContainsFunc(values, func(v flow.Value) bool {
		if known, ok := v.(flow.Const); ok {
			return condition.Holds(known.Value)
		}
		_, isContainer := v.(*flow.Node)
		return !isContainer
	})
}

// scopedVerbs are verbs, and where they are used.
type scopedVerbs struct {
	verbs      []string
	namespaces flow.Set
}

// scoped says where a use makes its requests. namespaces are those of the call.
func (s *survey) scoped(c *flow.Call, use runtime.Use, namespaces flow.Set) []scopedVerbs {
	switch use.Scope {
	case runtime.InAllNamespaces:
		namespaces = flow.Scalar
	case runtime.AmongEvents:
		namespaces = orElse(c.Arg("namespace"), s.eventNamespaces(c, c.Arg(use.About), namespaces))
	case runtime.AmongChildren:
		return s.amongChildren(c.Pos, c.Arg(use.About), use.Verbs)
	}
	return []scopedVerbs{{use.Verbs, namespaces}}
}

// amongChildren follows the engine: a controller watches the children of the objects that
// it watches, and those of any other object are listed once, in the object's namespace.
func (s *survey) amongChildren(pos syntax.Position, parents flow.Set, verbs []string) (all []scopedVerbs) {
	once := slices.DeleteFunc(slices.Clone(verbs), func(verb string) bool { return verb == "watch" })
	known := s.manifests(pos, parents)
	if len(known) == 0 && len(parents) > 0 {
		known = []objects{{}} // a dict that names no kind
	}
	for _, parent := range known {
		mayBeOwn := s.scope.primary != nil && (parent.resource == nil || sameResource(parent.resource, s.scope.primary))
		if mayBeOwn {
			all = append(all, scopedVerbs{verbs, s.scope.childNamespaces})
		}
		if s.hasChildrenAnywhere(parent.resource) {
			all = append(all, scopedVerbs{once, flow.Scalar})
		} else if parent.resource != nil {
			all = append(all, scopedVerbs{once, orElse(parent.namespaces, flow.Scalar)})
		} else if !mayBeOwn {
			all = append(all, scopedVerbs{once, flow.Scalar})
		}
	}
	return all
}

// need grants rights on objects, or notes a gap if their kind is not known.
func (s *survey) need(n need, o objects, what string) {
	if o.resource == nil {
		s.found.gaps = append(s.found.gaps, gap{n.pos, what, n.verbs, n.subresource})
		return
	}
	if n.subresource == "status" && !o.resource.HasStatus {
		n.subresource = ""
	}
	s.found.grant(n, o)
	s.handsOutRights(n, o)
}

// subjects returns the objects that one use of a builtin is about.
func (s *survey) subjects(c *flow.Call, use runtime.Use, namespaces flow.Set) (all []objects) {
	byName := objects{namespaces: namespaces, names: orElse(c.Arg(cmp.Or(use.NameParam, "name")), flow.Scalar)}
	if len(byName.names) == 0 || use.Scope != runtime.InNamespace {
		byName.names = flow.Scalar
	}
	if use.Resources != nil {
		return s.several(c, use, byName)
	}
	if use.Param == "" {
		return s.named(c.Pos, use.Resource, byName)
	}
	values := c.Arg(use.Param)
	if use.OfReceiver {
		values = flow.Set{c.Receiver}.Field(use.Param)
	}
	for _, v := range values {
		if _, isObject := v.(*flow.Node); !use.Manifests && !isObject {
			all = append(all, s.ofKinds(c.Pos, flow.Set{v}, nil, byName)...)
			continue
		}
		for _, o := range s.manifests(c.Pos, flow.Set{v}) {
			all = append(all, o.in(namespaces))
		}
	}
	return all
}

// eventNamespaces returns where the events about objects are: beside them, or in default if they have no namespace.
// None among the objects stands for one of the call's kind.
func (s *survey) eventNamespaces(c *flow.Call, about, namespaces flow.Set) (all flow.Set) {
	for _, v := range about {
		found := s.manifests(c.Pos, flow.Set{v})
		if _, isNone := v.(flow.Const); isNone {
			all, found = flow.Union(all, namespaces), s.ofKinds(c.Pos, c.Arg("kind"), nil, objects{namespaces: flow.None})
		}
		for _, o := range found {
			switch {
			case o.resource == nil:
				all = flow.Scalar
			case o.resource.Namespaced:
				all = flow.Union(all, o.in(namespaces).namespaces)
			default:
				all = flow.Union(all, flow.String("default"))
			}
		}
	}
	return all
}

// writeExtras grants what the server asks of a write that sets owners.
func (s *survey) writeExtras(c *flow.Call, use runtime.Use, o objects) {
	if !use.Manifests {
		return
	}
	owners := s.manifests(c.Pos, c.Arg(use.OwnerParam))
	owned := len(owners) > 0
	for _, reference := range flatten(o.owners) {
		n, ok := reference.(*flow.Node)
		if !ok {
			continue
		}
		owned = true
		if blocks, _ := n.Field("blockOwnerDeletion", flow.None).Truth(); blocks {
			owners = append(owners, s.ofKinds(c.Pos, n.Field("kind", nil), n.Field("apiVersion", nil), objects{namespaces: o.namespaces})...)
		}
	}
	for _, owner := range owners {
		s.need(need{c.Pos, c.Name + " sets an owner", []string{"update"}, "finalizers"}, owner.in(o.namespaces), "which kind the owner is")
	}
	if owned && slices.Contains(use.Verbs, "patch") {
		s.need(need{c.Pos, c.Name + " can change an object's owners", []string{"delete"}, ""}, o, "which kind "+c.Name+" is given")
	}
}
