package object

import (
	"fmt"
	"maps"
	"slices"

	"go.starlark.net/starlark"
)

// Freeze makes everything reachable from roots safe to share between threads,
// including the globals of every function it meets.
//
// It never calls Function.Freeze itself, which recurses without end on a nested
// function that refers to itself. A container would make that call for such a
// function inside it, so that case is an error and nothing is frozen.
func Freeze(roots ...starlark.Value) error { return freeze(roots, true) }

// FreezeData is [Freeze] for values that a running thread hands to others. It
// refuses script functions, whose captured variables that thread can still assign.
func FreezeData(roots ...starlark.Value) error { return freeze(roots, false) }

func freeze(roots []starlark.Value, functions bool) error {
	var containers []starlark.Value
	seen := map[starlark.Value]bool{}
	modules := map[*starlark.Module]bool{}
	cycles := cycleFinder{}
	pending := slices.Clone(roots)
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		switch v := v.(type) {
		case nil, starlark.NoneType, starlark.Bool, starlark.Int, starlark.Float, starlark.String, starlark.Bytes:
		case starlark.Tuple, *starlark.Builtin:
			pending = append(pending, held(v)...)
		case *starlark.Function:
			if !functions {
				return fmt.Errorf("only data can be shared, not the function %s", v.Name())
			}
			if !seen[v] {
				seen[v] = true
				pending = append(pending, held(v)...)
			}
			if !modules[v.Module()] {
				modules[v.Module()] = true
				pending = slices.AppendSeq(pending, maps.Values(v.Globals()))
			}
		case *starlark.List, *starlark.Dict, *starlark.Set, *Dict, *Record, Holder:
			if seen[v] {
				continue
			}
			seen[v] = true
			inside := held(v)
			if fn := cycles.find(inside); fn != nil {
				return fmt.Errorf("%s: the nested function %s calls itself and is stored in a %s, so parallel handlers cannot share it; define it at the top level",
					fn.Position(), fn.Name(), v.Type())
			}
			pending = append(pending, inside...)
			containers = append(containers, v)
		default:
			containers = append(containers, v)
		}
	}
	// Inner containers first, so that a long chain is no deep recursion.
	for _, v := range slices.Backward(containers) {
		v.Freeze()
	}
	return nil
}

// held returns the values that v.Freeze would descend into.
func held(v starlark.Value) []starlark.Value {
	var values []starlark.Value
	switch v := v.(type) {
	case starlark.Tuple:
		return v
	case *starlark.Builtin:
		return []starlark.Value{v.Receiver()}
	case *starlark.Function:
		for i := range v.NumParams() {
			values = append(values, v.ParamDefault(i))
		}
		for i := range v.NumFreeVars() {
			_, captured := v.FreeVar(i)
			values = append(values, captured)
		}
	case *starlark.List:
		return slices.Collect(v.Elements())
	case *starlark.Set:
		return slices.Collect(v.Elements())
	case *starlark.Dict:
		for key, value := range v.Entries() {
			values = append(values, key, value)
		}
	case *Dict:
		for _, e := range v.entries {
			values = append(values, e.value)
		}
	case *Record:
		return held(&v.fields)
	case Holder:
		return v.Held()
	}
	return values
}

// A cycleFinder looks for a function that reaches itself through values that
// have no "already frozen" mark. It maps each function to whether it is cleared.
type cycleFinder map[*starlark.Function]bool

func (cleared cycleFinder) find(values []starlark.Value) *starlark.Function {
	for _, v := range values {
		switch v := v.(type) {
		case starlark.Tuple, *starlark.Builtin:
			if fn := cleared.find(held(v)); fn != nil {
				return fn
			}
		case *starlark.Function:
			done, visited := cleared[v]
			if done {
				continue
			}
			if visited {
				return v
			}
			cleared[v] = false
			if fn := cleared.find(held(v)); fn != nil {
				return fn
			}
			cleared[v] = true
		}
	}
	return nil
}
