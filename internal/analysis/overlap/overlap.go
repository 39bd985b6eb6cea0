// Package overlap proves that calls of a script's handlers cannot tell whether they run side by side.
//
// They cannot if no call changes anything that another can see: a value that the main script
// has made, a setting of the run, or something outside the process. Package flow follows the
// handlers from the values that the main script has left. Whatever it cannot follow counts as a change.
package overlap

import (
	"context"
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/internal/values/object"
	"kite/runtime"
)

// Requests wait for this analysis, so its limits are low.
const (
	chainsPerFunction = 8
	maxSteps          = 1_000_000
)

// Check returns why calls of the handlers must take turns, or nil. No script code may run
// meanwhile, and the answer holds only if the main script changes nothing afterwards.
func Check(program *runtime.Program, handlers []starlark.Callable) error {
	return flow.WithThread(context.Background(), nil, func(thread *starlark.Thread) error {
		p := new(proof)
		analysis := flow.New(program, thread, flow.Options{Builtin: p.builtin, Watcher: p, ChainsPerFunction: chainsPerFunction, MaxSteps: maxSteps})
		root := analysis.Root(syntax.Position{})
		err := analysis.Settle(func() {
			for _, handler := range handlers {
				root.Call(analysis.Lift(handler), flow.Anything, flow.Anything)
			}
		})
		if p.obstacle != nil {
			return p.obstacle
		}
		return err
	})
}

// A proof is one analysis of some handlers.
type proof struct {
	// lostAt is where a global container first goes out of sight, and changedAt
	// where something out of sight is first changed. Each is harmless without the other.
	lostAt, changedAt *syntax.Position
	obstacle          error
}

func (p *proof) fail(at syntax.Position, format string, args ...any) error {
	if p.obstacle == nil {
		p.obstacle = fmt.Errorf(format, args...)
		if at.IsValid() {
			p.obstacle = fmt.Errorf("%s: %w", at, p.obstacle)
		}
	}
	return p.obstacle
}

// Change implements [flow.Watcher].
func (p *proof) Change(at flow.Site, v flow.Value) error {
	switch v := v.(type) {
	case *flow.Node:
		if v.Existing {
			return p.fail(at.Pos, "may change a global")
		}
	case flow.Const:
		if !isScalar(v.Value) {
			return p.fail(at.Pos, "may change a global")
		}
	default:
		if p.changedAt == nil {
			p.changedAt = &at.Pos
		}
	}
	return p.checkLost()
}

// Lose implements [flow.Watcher].
func (p *proof) Lose(at flow.Site, v flow.Value) error {
	switch v := v.(type) {
	case *flow.Node:
		if v.Class != nil {
			return p.fail(at.Pos, "kite cannot follow the use of a %s", v.Class.Name)
		}
		if v.Existing && p.lostAt == nil {
			p.lostAt = &at.Pos
		}
	case flow.Const:
		if !isInert(v.Value, nil) {
			return p.fail(at.Pos, "kite cannot follow the use of a %s", v.Type())
		}
	}
	return p.checkLost()
}

func (p *proof) checkLost() error {
	if p.lostAt != nil && p.changedAt != nil {
		return p.fail(*p.changedAt, "may change the global that is handed on at %s", *p.lostAt)
	}
	return p.obstacle
}

// builtin checks a call, and returns what it can give.
func (p *proof) builtin(c *flow.Call) flow.Set {
	receiver, _ := c.Receiver.(flow.Const)
	switch {
	case c.Builtin == flow.Getattr:
		_ = p.fail(c.Pos, "getattr picks a builtin by a computed name")
	case leavesTraces(c.Builtin):
		_ = p.fail(c.Pos, "the order of calls of %s may matter", c.Name)
	case holdsValues(receiver.Value):
		_ = p.fail(c.Pos, "%s may change a global", c.Name)
	}
	for _, arg := range c.Args() {
		// What comes from the cluster or the network is new, so a request cannot give its argument back.
		if c.Builtin.Effect != runtime.Remote || !isData(arg, map[*flow.Node]bool{}) {
			c.Escape(flow.Set{arg})
		}
	}
	return result(c, c.Builtin.Returns)
}

// result keeps in sight the values that have a method which leaves traces.
func result(c *flow.Call, shape runtime.Shape) flow.Set {
	values := flow.Anything
	switch {
	case shape.Form == runtime.ListOf:
		values = c.List("items", result(c, *shape.Item))
	case shape.Class != nil && slices.ContainsFunc(shape.Class.Methods, leavesTraces):
		instance := c.Node(shape.Class.Name, flow.Record)
		instance.Class, instance.Open = shape.Class, true
		values = flow.Set{instance}
	}
	if shape.Or != nil {
		return flow.Union(values, result(c, *shape.Or))
	}
	return values
}

// leavesTraces reports whether one call of a builtin can change what a later one gives.
func leavesTraces(b *runtime.Builtin) bool {
	switch b.Effect {
	case runtime.Undeclared, runtime.ChangesEnv, runtime.CallsLater, runtime.StopsService:
		return true
	}
	return b.Stateful || b.Effect.Starts() || slices.ContainsFunc(b.Uses, writes)
}

// writes leaves events out, which are a log.
func writes(use runtime.Use) bool {
	return use.Scope != runtime.AmongEvents && slices.ContainsFunc(use.Verbs, func(verb string) bool {
		return verb != "get" && verb != "list" && verb != "watch"
	})
}

// isData reports whether a value holds nothing that can be called.
func isData(v flow.Value, seen map[*flow.Node]bool) bool {
	switch v := v.(type) {
	case flow.Const:
		return isScalar(v.Value)
	case flow.Text, flow.Unknown:
		return true
	case *flow.Node:
		if seen[v] {
			return true
		}
		seen[v] = true
		return !slices.ContainsFunc(v.Values(), func(part flow.Value) bool { return !isData(part, seen) })
	}
	return false
}

func isScalar(v starlark.Value) bool {
	switch v.(type) {
	case nil, starlark.NoneType, starlark.Bool, starlark.Int, starlark.Float, starlark.String, starlark.Bytes:
		return true
	}
	return false
}

// holdsValues reports whether freezing may make a difference to one of kite's own values.
func holdsValues(v starlark.Value) bool {
	holder, holds := v.(object.Holder)
	_, isImmutable := v.(object.Convertible)
	return holds && (!isImmutable || len(holder.Held()) > 0)
}

// isInert reports whether nothing that a script can do with a value leaves traces, as with a time
// or a pattern. within are the types of the values that it is an attribute of.
func isInert(v starlark.Value, within []string) bool {
	if isScalar(v) || slices.Contains(within, v.Type()) {
		return true
	}
	if method, ok := v.(*runtime.Function); ok && len(within) > 0 {
		return !leavesTraces(method.Builtin)
	}
	switch v.(type) {
	case starlark.Callable, starlark.Iterable, starlark.Mapping, starlark.HasSetField:
		return false
	}
	if holdsValues(v) {
		return false
	}
	owner, ok := v.(starlark.HasAttrs)
	return !ok || !slices.ContainsFunc(owner.AttrNames(), func(name string) bool {
		member, err := owner.Attr(name)
		return err != nil || !isInert(member, append(within, v.Type()))
	})
}
