package runtime

import (
	"maps"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Exec runs the script's top level on the main thread and returns its globals.
func (h *Host) Exec(thread *starlark.Thread) (starlark.StringDict, error) {
	return h.exec(thread, h.program.Files[0])
}

// CallMain calls the global main, unless there is none or the top level calls it.
func (h *Host) CallMain(thread *starlark.Thread, globals starlark.StringDict) error {
	main, ok := globals["main"].(starlark.Callable)
	if !ok || callsMain(h.program.Files[0].Syntax) {
		return nil
	}
	_, err := starlark.Call(thread, main, nil, nil)
	return err
}

// callsMain reports whether the top level calls main, itself or through the
// functions of its file.
func callsMain(file *syntax.File) bool {
	defs := map[string]*syntax.DefStmt{}
	for _, stmt := range file.Stmts {
		if def, ok := stmt.(*syntax.DefStmt); ok {
			defs[def.Name.Name] = def
		}
	}
	called := map[string]bool{}
	var visit func(syntax.Node) bool
	visit = func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.DefStmt, *syntax.LambdaExpr:
			return false
		case *syntax.CallExpr:
			if name, ok := n.Fn.(*syntax.Ident); ok && !called[name.Name] {
				called[name.Name] = true
				if def := defs[name.Name]; def != nil {
					for _, stmt := range def.Body {
						syntax.Walk(stmt, visit)
					}
				}
			}
		}
		return true
	}
	syntax.Walk(file, visit)
	return called["main"]
}

// exec runs a file once. Its globals are not frozen; the gate does that when needed.
func (h *Host) exec(thread *starlark.Thread, file *File) (starlark.StringDict, error) {
	if globals, ok := h.loaded[file]; ok {
		return globals, nil
	}
	outer := thread.Load
	defer func() { thread.Load = outer }()
	thread.Load = h.loadFor(file)
	globals, err := file.compiled.Init(thread, h.program.Predeclared)
	if err == nil {
		h.loaded[file] = globals
	}
	return globals, err
}

// loadFor returns what carries out the load statements of a file.
func (h *Host) loadFor(file *File) func(*starlark.Thread, string) (starlark.StringDict, error) {
	return func(thread *starlark.Thread, module string) (starlark.StringDict, error) {
		loaded := file.Loads[module]
		if loaded == nil {
			builtin := h.program.Predeclared[module].(*namespace)
			return withNamespace(module, builtin.members), nil
		}
		globals, err := h.exec(thread, loaded)
		if err != nil {
			return nil, err
		}
		return withNamespace(loaded.Name(), globals), nil
	}
}

// withNamespace returns the public members, and all of them together under
// name unless a member has that name.
func withNamespace(name string, members starlark.StringDict) starlark.StringDict {
	public := maps.Clone(members)
	maps.DeleteFunc(public, func(key string, _ starlark.Value) bool { return strings.HasPrefix(key, "_") })
	loadable := starlark.StringDict{name: &namespace{name, public}}
	maps.Copy(loadable, public)
	return loadable
}
