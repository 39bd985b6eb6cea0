package analysis

import (
	"slices"

	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/runtime"
)

// several returns the objects of a use that has Resources. like has the call's namespaces.
func (s *survey) several(c *flow.Call, use runtime.Use, like objects) (all []objects) {
	if len(use.ForAttributes) > 0 && !s.readsAny(classOf(c.Builtin.Returns), use.ForAttributes) {
		return nil
	}
	given := []objects{{namespaces: flow.None}}
	if use.Param != "" {
		given = s.manifests(c.Pos, c.Arg(use.Param))
	}
	for _, o := range given {
		of := ""
		if o.resource != nil {
			of = o.resource.String()
		}
		beside := objects{namespaces: o.in(like.namespaces).namespaces, names: flow.Scalar}
		for _, resource := range use.Resources(of) {
			all = append(all, s.named(c.Pos, resource, beside)...)
		}
	}
	return all
}

// classOf returns the class of a value, or of the items of a list.
func classOf(shape runtime.Shape) *runtime.Class {
	if shape.Form == runtime.ListOf {
		return classOf(*shape.Item)
	}
	return shape.Class
}

// readsAny reports whether the program may read one of the attributes of a class. getattr can read any.
func (s *survey) readsAny(class *runtime.Class, names []string) (found bool) {
	for _, file := range s.program.Files {
		syntax.Walk(file.Syntax, func(node syntax.Node) bool {
			switch n := node.(type) {
			case *syntax.DotExpr:
				found = found || slices.Contains(names, n.Name.Name) && s.flow.MayReadFrom(n, class)
			case *syntax.Ident:
				found = found || n.Name == "getattr"
			}
			return !found
		})
	}
	return found
}
