package generator

import (
	"slices"
	"strings"

	"kite/internal/analysis/flow"
	"kite/runtime"
)

// returnsObject lists the builtins whose result is the object that they are about.
var returnsObject = strings.Fields(`get patch label annotate status set add remove condition_set finalizer_add finalizer_remove
	scale rollout set_image set_env set_resources cordon uncordon taint untaint`)

// request grants what a builtin declares, and returns its result.
func (s *survey) request(c *flow.Call) flow.Set {
	fallback := s.scope.namespaces
	if receiver, ok := c.Receiver.(flow.Const); ok {
		switch client, _ := receiver.Value.(client); {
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
	if c.Builtin.Name == "children" && s.scope.children != nil {
		fallback = s.scope.childNamespaces
	}
	namespaces := fallback
	if given := c.Arg("namespace"); given != nil {
		namespaces = orElse(given, fallback)
	}
	var results flow.Set
	for _, use := range c.Builtin.Uses {
		for _, o := range s.subjects(c, use, namespaces) {
			s.need(need{c.Pos, c.Name, verbsOf(c, use), use.Subresource}, o, "which kind "+c.Name+" is given")
			s.writeExtras(c, use, o)
			results = flow.Union(results, o.value(c.Site))
		}
	}
	return s.resultOf(c, results)
}

// verbsOf refines a builtin's declaration by the arguments of a call.
func verbsOf(c *flow.Call, use runtime.Use) []string {
	if watch := c.Arg("watch"); watch != nil {
		if watches, _ := watch.Truth(); watches {
			return slices.Concat(slices.DeleteFunc(slices.Clone(use.Verbs), func(verb string) bool { return verb == "list" }), []string{"list", "watch"})
		}
	}
	if actions, more := c.Arg("action").Strings(); !more && slices.Equal(actions, []string{"status"}) {
		return []string{"get"}
	}
	return use.Verbs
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
	if o.resource.Group == "rbac.authorization.k8s.io" && slices.Contains(n.verbs, "create") {
		s.note("%s: the server lets a script make %s only with rights that it holds; declare those, or escalate or bind, with k8s.requires", placeOf(n.pos), o.resource.Plural)
	}
}

// subjects returns the objects that one use of a builtin is about.
func (s *survey) subjects(c *flow.Call, use runtime.Use, namespaces flow.Set) (all []objects) {
	byName := objects{namespaces: namespaces, names: orElse(flow.Union(c.Arg("name"), c.Arg("node")), flow.Scalar)}
	if len(byName.names) == 0 {
		byName.names = flow.Scalar
	}
	if use.Resource == "events" {
		byName = objects{namespaces: s.eventNamespaces(c, namespaces)}
	}
	if use.Param == "" {
		return s.named(c.Pos, use.Resource, byName)
	}
	values := c.Arg(use.Param)
	if workload, ok := c.Receiver.(*flow.Node); ok {
		values = workload.Field("object", nil)
	}
	if c.Builtin.Name == "children" && s.scope.children == nil {
		byName.namespaces = orElse(c.Arg("obj").Field("metadata").Field("namespace"), flow.Scalar)
	}
	for _, v := range values {
		if _, isObject := v.(*flow.Node); use.Param == "kind" && !isObject {
			all = append(all, s.ofKinds(c.Pos, flow.Set{v}, nil, byName)...)
			continue
		}
		for _, o := range s.manifests(c.Pos, flow.Set{v}) {
			all = append(all, o.in(namespaces))
		}
	}
	return all
}

// eventNamespaces returns where the events of a call are: with their object, or in default if that has no namespace.
func (s *survey) eventNamespaces(c *flow.Call, namespaces flow.Set) (all flow.Set) {
	if given, _ := c.Arg("namespace").Strings(); c.Builtin.Name == "events" && slices.Contains(given, "all") {
		return flow.Scalar
	}
	about := flow.Union(c.Arg("obj"), c.Arg("target"))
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
	if c.Builtin.Name == "event" {
		return orElse(c.Arg("namespace"), all)
	}
	return all
}

// writeExtras grants what the server asks of a write that sets owners.
func (s *survey) writeExtras(c *flow.Call, use runtime.Use, o objects) {
	if use.Param != "manifest" {
		return
	}
	owners := s.manifests(c.Pos, c.Arg("owner"))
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

func (s *survey) resultOf(c *flow.Call, objects flow.Set) flow.Set {
	switch name := c.Builtin.Name; {
	case name == "children" && s.scope.children != nil && slices.Contains(c.Arg("kind"), flow.None[0]):
		return c.List("children", flow.Union(objects, s.scope.children.Items()))
	case name == "list", name == "children":
		return c.List("objects", objects)
	case name == "create", name == "apply":
		if slices.ContainsFunc(c.Arg("manifest"), func(v flow.Value) bool { return isList(v) || documentStart.MatchString(flow.Template(v)) }) {
			return c.List("objects", objects)
		}
		return objects
	case name == "watch":
		c.Call(c.Arg("handler"), flow.Scalar, objects)
		return c.List("events", flow.Set{c.Record("event", flow.Dict, map[string]flow.Set{"type": flow.Scalar, "object": objects})})
	case name == "wait_for":
		return flow.Set{c.Record("outcome", flow.Dict, map[string]flow.Set{"ready": flow.Scalar, "message": flow.Scalar, "resource": objects})}
	case slices.Contains(returnsObject, name):
		return flow.Union(objects, flow.None)
	case name == "event", name == "delete", name == "evict", name == "logs", name == "save":
		return flow.Scalar
	}
	return flow.Anything
}
