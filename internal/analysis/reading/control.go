package reading

import (
	"slices"

	"kite/internal/analysis/flow"
	"kite/k8smod"
)

// control follows the functions of a controller, with the objects that each gets.
func (s *survey) control(c *flow.Call) {
	primary := s.objectsOf(c, "primary", c.Arg("kind"))
	obj := flow.Set{primary}
	for _, function := range k8smod.ControlFunctions() {
		for _, handler := range c.Arg(function.Param) {
			args := []flow.Set{obj}
			if function.GetsOld {
				args = []flow.Set{obj, obj}
			} else if flow.Needs(handler) > 1 {
				args = []flow.Set{flow.Typed("string"), obj}
			}
			for _, returned := range call(c, handler, args...) {
				if function.CarriedOut && slices.ContainsFunc(returned.Values, mayHaveStatus) {
					c.Escape(primary.Read("status", flow.Index))
				}
				if function.Handles {
					c.At(returned.Pos).Escape(returned.Values)
				}
			}
		}
	}
	s.followRelated(c)
}

// call keeps the arguments whole unless the function is one of the script's.
func call(c *flow.Call, function flow.Value, args ...flow.Set) []flow.Return {
	if function != flow.None[0] && !flow.DefinitionOf(function).IsValid() {
		c.Escape(flow.Union(args...))
	}
	return c.Call(flow.Set{function}, args...)
}

func mayHaveStatus(result flow.Value) bool {
	switch result := result.(type) {
	case flow.Const, flow.Text:
		return false
	case *flow.Node:
		return result.Shape == flow.Dict && len(result.Field("status", nil)) > 0
	}
	return true
}

// followRelated follows the map functions of watch_related. Each counts as getting the objects of every entry.
func (s *survey) followRelated(c *flow.Call) {
	var kinds, functions flow.Set
	for _, entry := range slices.DeleteFunc(slices.Clone(c.Arg("watch_related")), func(v flow.Value) bool { return v == flow.None[0] }).Items() {
		parts := flow.Anything
		if n, ok := entry.(*flow.Node); ok {
			parts = flow.Union(n.Entry("kind"), n.Entry("map"), n.Entry("map_func"), n.Entry("0"), n.Entry("1"), n.Field("", nil))
		}
		for _, v := range parts {
			spellings, more := flow.Set{v}.Strings()
			if more || len(spellings) > 0 {
				kinds = flow.Union(kinds, flow.Set{v})
			}
			if len(spellings) == 0 {
				functions = flow.Union(functions, flow.Set{v})
			}
		}
	}
	for _, function := range functions {
		for _, returned := range call(c, function, flow.Set{s.objectsOf(c, "related", kinds)}) {
			c.At(returned.Pos).Escape(returned.Values)
		}
	}
}
