package analysis

import (
	"slices"

	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/runtime"
)

// several returns the objects of a use that has Resources. like has the call's namespaces.
func (s *survey) several(c *flow.Call, use runtime.Use, like objects) (all []objects) {
	if len(use.ForAttributes) > 0 && !mentionsAny(s.program, use.ForAttributes) {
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

// mentionsAny reports whether a program has one of the names after a dot, or getattr, which can read any.
func mentionsAny(program *runtime.Program, names []string) (found bool) {
	for _, file := range program.Files {
		syntax.Walk(file.Syntax, func(node syntax.Node) bool {
			switch n := node.(type) {
			case *syntax.DotExpr:
				found = found || slices.Contains(names, n.Name.Name)
			case *syntax.Ident:
				found = found || n.Name == "getattr"
			}
			return !found
		})
	}
	return found
}
