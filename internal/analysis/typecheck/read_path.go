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
	texts, more := r.flow.Seen(call.Args[1]).Strings()
	if len(texts) != 1 || more {
		return
	}
	path, _ := scriptobject.ParsePath(starlark.String(texts[0])) // the check of the arguments reports a failure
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

func readsPath(functions flow.Set) bool {
	if len(functions) != 1 {
		return false
	}
	known, _ := functions[0].(flow.Const)
	fn, isBuiltin := known.Value.(*runtime.Function)
	return isBuiltin && fn.Builtin.Returns.Form == runtime.AtPath
}
