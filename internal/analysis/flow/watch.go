package flow

import (
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/values/object"
	"kite/runtime"
)

// A Watcher follows what a running script's functions can do to the values that [Analysis.Lift]
// found. An error of its methods ends the analysis.
type Watcher interface {
	// Change is told of each value that may be changed in place.
	Change(at Site, v Value) error
	// Lose is told of each value that goes out of sight. Any [Unknown] or [Text] may then be that value, or hold it.
	Lose(at Site, v Value) error
}

// changingMethods are those of lists, sets, dicts and shared dicts that change their receiver.
var changingMethods = []string{
	"add", "append", "clear", "discard", "extend", "insert", "modify", "pop", "popitem", "remove", "setdefault", "update",
}

func (a *Analysis) isWatched() bool { return a.options.Watcher != nil && a.failure == nil }

func (s Site) change(v Value) {
	if s.frame.isWatched() {
		s.frame.failure = s.frame.options.Watcher.Change(s, v)
	}
}

func (s Site) lose(values ...Value) {
	for _, v := range values {
		if !s.frame.isWatched() {
			return
		}
		if bound, ok := v.(method); ok {
			s.watchMethod(bound)
			s.Escape(Set{bound.receiver})
		} else {
			s.frame.failure = s.frame.options.Watcher.Lose(s, v)
		}
	}
}

// loseAll is lose for values that the other analyses have no need to follow.
func (s Site) loseAll(values Set) {
	if s.frame.isWatched() {
		s.Escape(values)
	}
}

// watchAttribute counts a method of an unknown value as called, since the call will not show its name.
func (s Site) watchAttribute(owner Value, name string) {
	switch owner := owner.(type) {
	case Unknown:
		s.watchMethod(method{owner, name})
	case method:
		// An object's key may have the name of a dict's method.
		s.lose(owner)
		s.watchMethod(method{Unknown{}, name})
	}
}

func (s Site) watchMethod(m method) {
	if _, isConst := m.receiver.(Const); !isConst && slices.Contains(changingMethods, m.name) {
		s.change(m.receiver)
	}
}

// watchUpdate is for x op= y, where x is no list or dict that is in sight.
func (s Site) watchUpdate(x Value, y Set) {
	if _, isConst := x.(Const); !isConst {
		s.change(x)
		s.loseAll(y)
	}
}

// watchCall loses each callee whose code neither flow nor [Options.Builtin] has a model of.
func (s Site) watchCall(callee Value) {
	if !s.frame.isWatched() {
		return
	}
	switch callee := callee.(type) {
	case method:
		s.watchMethod(callee)
		if receiver, ok := callee.receiver.(Const); ok {
			member, _ := receiver.Value.(starlark.HasAttrs).Attr(callee.name)
			if _, declared := member.(*runtime.Function); !declared {
				s.lose(receiver)
			}
		}
	case Const:
		switch fn := callee.Value.(type) {
		case *runtime.Function:
			if fn.Held()[0] != nil { // a method that the main script has bound
				s.lose(callee)
			}
		case *starlark.Builtin:
			if starlark.Universe[fn.Name()] != callee.Value && s.frame.program.Predeclared[fn.Name()] != callee.Value {
				s.lose(callee)
			}
		case starlark.Callable:
			s.lose(callee)
		}
	}
}

// loseIfOpaque is for a lifted value that is taken for a constant. Flow does not see the items of such a one.
func (a *Analysis) loseIfOpaque(v starlark.Value) {
	switch v.(type) {
	case starlark.Bytes:
	case starlark.Iterable, starlark.Indexable, starlark.Mapping:
		a.Root(syntax.Position{}).lose(Const{v})
	}
}

// liftUnlisted adds what a mapping can give beyond its present entries.
func (a *Analysis) liftUnlisted(n *Node, mapping starlark.IterableMapping) {
	switch mapping := mapping.(type) {
	case *starlark.Dict:
	case *object.Dict:
		// An object's metadata makes these when they are read.
		for _, key := range []string{"labels", "annotations"} {
			if value, found, _ := mapping.Get(starlark.String(key)); found {
				a.store(n, String(key), a.Lift(value))
			}
		}
	default:
		// Other services can change a shared dict at any time.
		n.Open, n.shrinks = true, true
		clear(n.certain)
	}
}
