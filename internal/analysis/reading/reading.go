// Package reading finds the fields that a script can read of the objects that kite caches for it.
//
// Package flow carries each object from the call that gives it, as a place (place.go). A place
// that goes where flow cannot follow, or that is printed or compared, is kept whole.
package reading

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/k8smod"
	"kite/runtime"
)

// A controller waits for this analysis, so its limits are low.
const (
	chainsPerFunction = 8
	maxSteps          = 1_000_000
	maxPlaces         = 20_000
)

// Of returns what a program reads with the given variables. After an error, all objects have to be kept whole.
func Of(ctx context.Context, program *runtime.Program, vars *runtime.Vars) (k8smod.Readings, error) {
	s := &survey{sources: map[sourceKey]*source{}}
	err := flow.WithThread(ctx, vars, func(thread *starlark.Thread) error {
		s.flow = flow.New(program, thread, flow.Options{
			Builtin: s.builtin, Examine: flow.Data.HandOn,
			ChainsPerFunction: chainsPerFunction, MaxSteps: maxSteps, Interrupted: ctx.Err,
		})
		return s.flow.Settle(s.flow.Root(syntax.Position{}).Script)
	})
	if err = errors.Join(err, s.failure); err != nil {
		return nil, err
	}
	readings := k8smod.Readings{}
	for _, key := range slices.SortedFunc(maps.Keys(s.sources), func(a, b sourceKey) int { return strings.Compare(a.role, b.role) }) {
		from := s.sources[key]
		kinds, more := from.kinds.Strings()
		readings[key.position] = append(readings[key.position], k8smod.Reading{Kinds: kinds, AnyKind: more, Fields: &from.objects.fields})
	}
	return readings, nil
}

// A survey is one analysis of one program.
type survey struct {
	flow    *flow.Analysis
	sources map[sourceKey]*source
	places  int
	failure error
}

type sourceKey struct{ position, role string }

// A source is a call that gives objects, of any of some kinds.
type source struct {
	kinds   flow.Set
	objects *place
}

func (s *survey) objectsOf(c *flow.Call, role string, kinds flow.Set) *place {
	key := sourceKey{c.Pos.String(), role}
	if s.sources[key] == nil {
		s.sources[key] = &source{objects: s.newObjects()}
	}
	from := s.sources[key]
	from.kinds = flow.Union(from.kinds, kinds)
	return from.objects
}

// builtin notes what a call reads of its arguments, and returns what it can give.
func (s *survey) builtin(c *flow.Call) flow.Set {
	switch {
	case c.Builtin == flow.Getattr:
		s.failure = fmt.Errorf("%s: getattr picks a builtin by a computed name", c.Pos)
		return flow.Anything
	case c.Builtin.Effect == runtime.StartsController:
		s.control(c)
		return flow.Anything
	}
	named := s.takeArguments(c)
	s.keepWritten(c, named)
	if c.Builtin.Effect == runtime.Pure || c.Builtin.Effect == runtime.ReadsVariable {
		if result, known := c.Fold(); known && len(result) > 0 {
			return result
		}
	}
	switch returns := c.Builtin.Returns; {
	case returns.Trimmed:
		return flow.Set{s.subjects(c), flow.None[0]}
	case returns.Form == runtime.ListOf && returns.Item.Trimmed:
		return c.List("result", flow.Set{s.subjects(c)})
	case returns.Form == runtime.Subject:
		// A write that would change nothing returns the cached object.
		return flow.Union(flow.Anything, named)
	}
	return flow.Anything
}

func (s *survey) subjects(c *flow.Call) *place {
	return s.objectsOf(c, "result", c.Arg(c.Builtin.Uses[0].Param))
}

// takeArguments returns the objects that only name the one that the call is about. All else is read whole.
func (s *survey) takeArguments(c *flow.Call) (named flow.Set) {
	if c.Builtin.Rest != "" || c.Builtin.RestKeywords != "" {
		c.Escape(c.Args())
		return nil
	}
	for _, param := range c.Given() {
		for _, v := range c.Arg(param.Name) {
			p, isPlace := v.(*place)
			if !isPlace || p != p.top || !param.Names {
				c.Escape(flow.Set{v})
				continue
			}
			named = flow.Union(named, flow.Set{p})
			for _, field := range param.Reads {
				c.Escape(p.Read(field, flow.Index))
			}
		}
	}
	return named
}
