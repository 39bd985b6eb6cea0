package flow

import (
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/syntax"
)

// seen holds the values of one expression.
type seen struct {
	// all are those of one pass, over every chain of calls.
	all  union
	pass int
	// latest are those of its last evaluation, and ifTrue the facts that a true result of that call proves.
	latest, ifTrue Set
}

// Seen returns all that an expression was in the last pass. That includes the names and
// fields that are assigned to, and parameters. It needs [Options.Judge].
func (a *Analysis) Seen(e syntax.Expr) Set {
	if s := a.seen[e]; s != nil && s.pass == a.pass {
		return slices.Clip(s.all.all)
	}
	return nil
}

func (a *Analysis) latest(e syntax.Expr) Set {
	if s := a.seen[e]; s != nil {
		return s.latest
	}
	return nil
}

func (a *Analysis) see(e syntax.Expr, values Set) {
	if a.options.Judge == nil {
		return
	}
	s := a.seen[e]
	if s == nil {
		s = new(seen)
		a.seen[e] = s
	}
	if s.pass != a.pass {
		s.all, s.pass = union{}, a.pass
	}
	s.all.add(values)
	s.latest, s.ifTrue = values, a.ifTrue
}

// An Origin is the code that gives a dict one of its entries.
type Origin struct{ Key, Value syntax.Expr }

// Origins returns the places that write a field. It may miss some.
func (n *Node) Origins(name string) []Origin { return n.origins[name] }

func (n *Node) addOrigins(name string, origins ...Origin) {
	for _, origin := range origins {
		if n.origins == nil {
			n.origins = map[string][]Origin{}
		}
		if !slices.Contains(n.origins[name], origin) {
			n.origins[name] = append(n.origins[name], origin)
		}
	}
}

func noteOrigin(containers, keys Set, origin Origin) {
	names, _ := keys.Strings()
	for _, container := range containers {
		if n, ok := container.(*Node); ok {
			for _, name := range names {
				n.addOrigins(name, origin)
			}
		}
	}
}

// Unused returns the script's global functions that it never mentions, such as tests or a library's exports.
func (a *Analysis) Unused() (functions Set) {
	file := a.program.Files[0]
	if a.mentioned == nil {
		a.mentioned = map[*syntax.Ident]bool{}
		syntax.Walk(file.Syntax, func(n syntax.Node) bool {
			if id, ok := n.(*syntax.Ident); ok {
				if binding, ok := id.Binding.(*resolve.Binding); ok && binding.First != id {
					a.mentioned[binding.First] = true
				}
			}
			return true
		})
	}
	for _, statement := range file.Syntax.Stmts {
		if def, ok := statement.(*syntax.DefStmt); ok && !a.mentioned[def.Name] && def.Name.Name != "main" {
			functions = append(functions, a.files[file].shared[def.Name]...)
		}
	}
	return functions
}
