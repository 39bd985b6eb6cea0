package analysis

import (
	"maps"
	"slices"
	"strings"

	"kite/internal/analysis/flow"
	"kite/runtime"
)

// A shaper turns the shapes in a builtin's declaration into the values of one call.
type shaper struct {
	survey *survey
	*flow.Call
	// subjects are the objects that the call's requests are about.
	subjects flow.Set
}

// followFunctions follows the functions that the builtin is given.
func (c *shaper) followFunctions() {
	for _, param := range slices.Concat(c.Builtin.Params, c.Builtin.Keywords) {
		shapes, declared := c.Builtin.Passes[param.Name]
		switch {
		case declared:
			var args []flow.Set
			for _, shape := range shapes {
				args = append(args, c.value(shape, "argument of "+param.Name))
			}
			c.Site.Call(c.Arg(param.Name), args...)
		case isFunction(param):
			c.Escape(c.Arg(param.Name))
		}
	}
}

// value returns the values of a shape. role keeps the containers of one call apart.
func (c *shaper) value(shape runtime.Shape, role string) flow.Set {
	switch shape.Form {
	case runtime.NoValue:
		return nil
	case runtime.PlainValue, runtime.PlainText:
		return flow.Scalar
	case runtime.SameAs:
		return c.Arg(shape.Param)
	case runtime.ListOf:
		return c.List(role, c.item(*shape.Item, role+" item"))
	case runtime.DictOf:
		return flow.Set{c.record(shape, flow.Dict, role)}
	case runtime.RecordOf:
		return flow.Set{c.record(shape, flow.Record, role)}
	case runtime.InstanceOf:
		n := c.record(shape, flow.Record, role+" of "+c.Name)
		n.Open, n.Class = true, shape.Class
		return flow.Set{n}
	case runtime.OutcomeOf:
		return c.outcome(c.Arg(shape.Param))
	case runtime.Rendered:
		return c.rendered(shape.Param)
	case runtime.Decoded:
		return c.decoded(c.Arg(shape.Param))
	case runtime.Subject:
		return flow.Union(c.subjects, flow.None)
	case runtime.Stored:
		if slices.ContainsFunc(c.Arg(shape.Param), holdsSeveral) {
			return c.List(role, c.subjects)
		}
		return c.subjects
	case runtime.Children:
		if returned := c.survey.scope.children; returned != nil && slices.Contains(c.Arg(shape.Param), flow.None[0]) {
			return c.List(role, flow.Union(c.subjects, returned.Items()))
		}
		return c.List(role, c.subjects)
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

// item is value for a place where a subject is never None.
func (c *shaper) item(shape runtime.Shape, role string) flow.Set {
	if shape.Form == runtime.Subject {
		return c.subjects
	}
	return c.value(shape, role)
}

func (c *shaper) record(shape runtime.Shape, sort flow.Shape, role string) *flow.Node {
	fields := map[string]flow.Set{}
	for _, name := range slices.Sorted(maps.Keys(shape.Fields)) {
		fields[name] = c.item(shape.Fields[name], role+"."+name)
	}
	return c.Record(role, sort, fields)
}

func holdsSeveral(manifest flow.Value) bool {
	return isList(manifest) || documentStart.MatchString(flow.Template(manifest))
}

func (c *shaper) outcome(functions flow.Set) (values flow.Set) {
	for _, returned := range c.Site.Call(functions) {
		values = flow.Union(values, returned.Values, returned.Values.Map(func(v flow.Value) flow.Set {
			if result, ok := v.(*flow.Node); ok && result.Shape == flow.Record {
				return result.Field("value", nil)
			}
			return nil
		}))
	}
	return values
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
	namespaces, more := orElse(c.Arg("namespace"), flow.String("")).Strings()
	if more {
		namespaces = []string{flow.Hole}
	}
	for _, namespace := range namespaces {
		clients = append(clients, flow.Const{Value: instance{class: class, client: client{namespace, !canBeOwn}}})
	}
	return clients
}
