package typecheck

import (
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	scriptobject "kite/internal/values/object"
	"kite/runtime"
)

// readPath checks each step of a call such as dig(obj, "status.phase"), whose default would hide a typo.
func (r *readJudge) readPath(call *syntax.CallExpr) {
	if len(call.Args) < 2 || !readsPath(r.flow.Seen(call.Fn)) {
		return
	}
	path := r.knownSteps(call.Args[1])
	owners := r.flow.Seen(call.Args[0])
	for _, step := range path {
		values := owners.Map(func(owner flow.Value) flow.Set {
			p, isPart := owner.(part)
			key, isKey := step.(starlark.String)
			switch {
			case owner == flow.None[0]:
				return nil
			case !isPart:
				return flow.Anything
			case isKey:
				return p.Read(string(key), flow.Dot)
			}
			return p.Elements()
		})
		r.read(values, owners, call.Args[1], true)
		owners = values
	}
}

// knownSteps returns those of a path that is written as text or as a list. A computed step is nil.
func (r *readJudge) knownSteps(e syntax.Expr) (path scriptobject.Path) {
	if list, isList := e.(*syntax.ListExpr); isList {
		for _, item := range list.List {
			var step starlark.Value
			if texts, more := r.flow.Seen(item).Strings(); len(texts) == 1 && !more {
				step = starlark.String(texts[0])
			}
			path = append(path, step)
		}
	} else if texts, more := r.flow.Seen(e).Strings(); len(texts) == 1 && !more {
		path, _ = scriptobject.ParsePath(starlark.String(texts[0])) // the check of the arguments reports a failure
	}
	return path
}

func readsPath(functions flow.Set) bool {
	if len(functions) != 1 {
		return false
	}
	known, _ := functions[0].(flow.Const)
	fn, isBuiltin := known.Value.(*runtime.Function)
	return isBuiltin && fn.Builtin.Returns.Form == runtime.AtPath
}
