package typecheck

import (
	"slices"
	"strings"

	"kite/internal/analysis/flow"
	"kite/internal/analysis/schema"
	"kite/internal/values/k8sobj"
	"kite/runtime"
)

// builtin notes what a call is given, and returns what it can give.
func (s *survey) builtin(c *flow.Call) flow.Set {
	if c.Builtin == flow.Getattr {
		return flow.Anything
	}
	s.found.calls = append(s.found.calls, c)
	switch c.Builtin.Effect {
	case runtime.StartsController:
		s.control(c)
		return (&flow.Shaper{Call: c}).Value(c.Builtin.Returns, "result")
	case runtime.StartsWebhook:
		if c.Arg("validate") != nil { // and not a conversion webhook
			s.webhook(c)
		}
		return (&flow.Shaper{Call: c}).Value(c.Builtin.Returns, "result")
	case runtime.ReadsVariable:
		return variable(c)
	case runtime.ReadsEnv:
		return flow.Union(flow.Typed("string"), c.Arg(c.Builtin.Returns.Param))
	case runtime.Undeclared:
		c.Escape(c.Args())
	}
	if strings.HasSuffix(c.Builtin.Returns.Kind, "/"+crdKind) {
		s.followConversions(c)
	}
	s.takeArguments(c)
	s.noteIgnored(c)
	handOn(flow.Set{c.Receiver}, false)
	shaper := &flow.Shaper{Call: c, Subjects: s.objectsOf(source{c.Pos, "result"}, s.request(c))}
	shaper.Special = func(shape runtime.Shape, role string) flow.Set { return s.special(shaper, shape, role) }
	shaper.FollowFunctions()
	if c.Builtin.Effect == runtime.Pure && c.Builtin.Returns.Form != runtime.RecordOf {
		if result, known := c.Fold(); known && len(result) > 0 {
			return result
		}
	}
	return shaper.Value(c.Builtin.Returns, "result")
}

func (s *survey) special(c *flow.Shaper, shape runtime.Shape, role string) flow.Set {
	switch shape.Form {
	case runtime.TextOf, runtime.Rendered, runtime.DefaultNamespace:
		return flow.Typed("string")
	case runtime.Constructed:
		return flow.Set{built{kind: shape.Kind}}
	case runtime.Connection:
		return c.Value(runtime.Shape{Form: runtime.InstanceOf, Class: shape.Class}, role)
	case runtime.Stored:
		return c.Arg(shape.Param).Map(func(manifest flow.Value) flow.Set {
			switch flow.TypeOf(manifest) {
			case "list", "tuple":
				return c.List(role, c.Subjects)
			case "dict":
				return c.Subjects
			}
			if _, isOne := manifest.(built); isOne {
				return c.Subjects
			}
			return flow.Anything // text may hold several
		})
	case runtime.Children:
		if !slices.Contains(c.Arg(shape.Param), flow.None[0]) {
			return c.List(role, c.Subjects)
		}
		return c.List(role, flow.Union(c.Subjects, s.objectsOf(source{c.Pos, role}, s.childKinds(c.Call))))
	case runtime.Converted:
		handOn(c.Arg(shape.Param), false)
		return s.objectsOf(source{c.Pos, role}, []subject{{}})
	case runtime.Within:
		return within(c.Arg(shape.Param), shape.Path)
	case runtime.Like:
		return s.like(source{c.Pos, role}, shape)
	}
	return flow.Anything
}

// within returns what values have at a path that their schema may lack.
func within(values flow.Set, path []string) flow.Set {
	return values.Map(func(v flow.Value) flow.Set {
		p, isPart := v.(part)
		if v == flow.None[0] {
			return flow.None
		}
		if !isPart {
			return flow.Anything
		}
		at := p.place
		for _, key := range path {
			at = at.child(key)
		}
		if at.isMissing() {
			return flow.Anything
		}
		return flow.Union(at.value(), flow.None)
	})
}

// like returns free-form data, whose fields are likely those that a kind has at a path.
func (s *survey) like(from source, shape runtime.Shape) flow.Set {
	kind, err := s.report.Schemas.WithoutCluster().Find(shape.Kind)
	if err != nil {
		return flow.Anything
	}
	values := s.objectsOf(from, []subject{{}})
	top := values[0].(part).place
	top.dataType, top.likely, top.handedOn = schema.Unknown, []*schema.Type{kind.Type}, true
	for _, key := range shape.Path {
		top.likely = likelyTypes(top.likely, key)
	}
	return values
}

// variable gives the value that a variable has in this check, and a sign that it can have others.
func variable(c *flow.Call) flow.Set {
	values, known := c.Fold()
	if !known {
		// The default is a container, or the name is computed.
		given, _ := c.Only(c.Builtin.Params[0].Name).Fold()
		values = flow.Union(given, c.Arg(c.Builtin.Params[1].Name))
	}
	if len(values) == 0 {
		return flow.Anything
	}
	return values.Map(func(v flow.Value) flow.Set {
		switch flow.TypeOf(v) {
		case "list", "tuple":
			return c.List("variable", flow.Union(flow.Set{v}.Items(), flow.Set{fromVariable}))
		case "dict":
			return flow.Union(flow.Set{v}, flow.Anything)
		}
		return flow.Set{v, fromVariable}
	})
}

// takeArguments notes where a call's arguments go.
func (s *survey) takeArguments(c *flow.Call) {
	if c.Builtin.Rest != "" || c.Builtin.RestKeywords != "" {
		handOn(c.Args(), false)
		return
	}
	for _, param := range c.Given() {
		values := c.Arg(param.Name)
		if !onlyNames(c.Builtin, param) {
			handOn(values, false)
		}
		if goType := k8sobj.KeywordType(c.Builtin, param.Name); goType != nil {
			s.found.writes = append(s.found.writes, write{pos: c.Pos, values: values, into: s.report.Schemas.GoType(goType), how: building})
		}
	}
}

// onlyNames reports whether a builtin takes an object to know which one is meant, or to look at it, and sends none of it.
func onlyNames(b *runtime.Builtin, param runtime.Param) bool {
	if param.Type.Name == "object" && (b.Effect == runtime.Local || b.Returns.Form == runtime.Subject) {
		return true
	}
	return slices.ContainsFunc(b.Uses, func(use runtime.Use) bool {
		return use.Param == param.Name && !use.Manifests && !use.Incidental || use.About == param.Name || use.OwnerParam == param.Name
	})
}

// request notes what a call writes, and returns the kinds that it is about.
func (s *survey) request(c *flow.Call) (all []subject) {
	for _, use := range c.Builtin.Uses {
		values := c.Arg(use.Param)
		var subjects []subject
		switch {
		case use.OfReceiver, use.Incidental:
		case use.Resources != nil:
			subjects = []subject{{}}
		case use.Param == "" && returnsSubject(c.Builtin.Returns):
			subjects = []subject{{kind: s.named(c.Pos, use.Resource)}}
		case use.Manifests:
			subjects = s.sendManifests(c.Pos, values)
		default:
			subjects = s.subjects(c.Pos, values)
		}
		if use.Sends != nil {
			s.sendBody(c, use, subjects)
		}
		for _, one := range subjects {
			all = appendNew(all, one)
		}
	}
	return all
}

func returnsSubject(shape runtime.Shape) bool {
	return shape.Form == runtime.Subject || shape.Item != nil && returnsSubject(*shape.Item)
}
