package analysis

import (
	"slices"
	"strings"

	"kite/internal/analysis/flow"
	"kite/runtime"
)

// A shaper gives the values of one call, with the objects in them as far as rights depend on them.
type shaper struct {
	survey *survey
	flow.Shaper
}

func (s *survey) newShaper(call *flow.Call, subjects flow.Set) *shaper {
	c := &shaper{survey: s}
	c.Shaper = flow.Shaper{Call: call, Subjects: subjects, Special: c.special}
	return c
}

func (c *shaper) special(shape runtime.Shape, role string) flow.Set {
	switch shape.Form {
	case runtime.TextOf, runtime.Converted:
		return c.Arg(shape.Param)
	case runtime.Rendered:
		return c.rendered(shape.Param)
	case runtime.Decoded:
		return c.decoded(c.Arg(shape.Param))
	case runtime.Stored:
		if slices.ContainsFunc(c.Arg(shape.Param), holdsSeveral) {
			return c.List(role, c.Subjects)
		}
		return c.Subjects
	case runtime.Children:
		if returned := c.survey.scope.children; returned != nil && slices.Contains(c.Arg(shape.Param), flow.None[0]) {
			return c.List(role, flow.Union(c.Subjects, returned.Items()))
		}
		return c.List(role, c.Subjects)
	case runtime.Constructed:
		return c.constructed(shape.Kind)
	case runtime.DefaultNamespace:
		if c.Receiver != nil {
			return flow.Scalar
		}
		return c.survey.scope.namespaces
	case runtime.Connection:
		return c.connection(shape.Class)
	}
	return flow.Anything
}

func holdsSeveral(manifest flow.Value) bool {
	return isList(manifest) || documentStart.MatchString(flow.Template(manifest))
}

func (c *shaper) rendered(param string) flow.Set {
	if param == "" {
		return flow.Set{flow.Text{Template: c.survey.templates[c.Receiver]}}
	}
	return c.Arg(param).Map(func(v flow.Value) flow.Set { return flow.Set{flow.Text{Template: flow.Template(v)}} })
}

// decoded gives the objects that come of decoding templates with literal kinds.
func (c *shaper) decoded(texts flow.Set) (values flow.Set) {
	for _, text := range texts {
		if !strings.Contains(flow.Template(text), "apiVersion:") {
			return flow.Anything
		}
		for _, o := range c.survey.documents(c.Pos, flow.Template(text), true) {
			if o.resource == nil {
				return flow.Anything
			}
			values = flow.Union(values, o.node(c.Site, o.namespaces, o.names))
		}
	}
	return values
}

func (c *shaper) constructed(kind string) flow.Set {
	base := c.Arg(c.Builtin.Params[0].Name).Field("metadata")
	o := objects{kind: kind, owners: flow.Union(c.Arg("owner_references"), base.Field("ownerReferences"))}
	names := orElse(orElse(c.Arg("name"), base.Field("name")), flow.Scalar)
	if strings.HasSuffix(kind, crdKind) {
		plurals, more := c.Arg("plural").Strings()
		groups, others := c.Arg("group").Strings()
		if names = flow.Scalar; !more && !others && len(plurals) == 1 && len(groups) == 1 {
			names = flow.String(plurals[0] + "." + groups[0])
		}
	}
	o.roleRefs = c.Arg("role_ref").Map(func(v flow.Value) flow.Set {
		if !isNotNone(v) {
			return c.Arg(c.Builtin.Params[0].Name).Field("roleRef")
		}
		return flow.Set{v}
	})
	namespaces := flow.None
	if given := c.Arg("namespace"); given != nil {
		namespaces = orElse(given, base.Field("namespace"))
	}
	return o.node(c.Site, namespaces, names)
}

func (c *shaper) connection(class *runtime.Class) (clients flow.Set) {
	_, canBeOwn := c.Arg("context").Or(c.Arg("kubeconfig")).Truth()
	canBeOwn = canBeOwn && !slices.ContainsFunc(c.Arg("kubeconfig_data"), isNotNone)
	namespaces, more := orElse(c.Arg("namespace"), flow.String("")).Strings()
	if more {
		namespaces = []string{flow.Hole}
	}
	for _, namespace := range namespaces {
		clients = append(clients, flow.Const{Value: instance{class: class, client: client{namespace, !canBeOwn}}})
	}
	return clients
}
