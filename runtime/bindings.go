package runtime

import (
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/base/spell"
)

// bindings tell, without running anything, what the names of a program stand for.
// They know modules, builtins, loaded files and functions. They leave out other
// constants, since a script may well test one before it uses it.
type bindings struct {
	program *Program
	// sources holds the one place that gives a variable its value, by the variable's
	// first identifier. It holds nil for a variable with several such places.
	sources map[*syntax.Ident]func() meaning
}

// A meaning has one field set, or none if it is not known.
type meaning struct {
	value    starlark.Value
	function *resolve.Function
	file     *File
}

func newBindings(program *Program) *bindings {
	b := &bindings{program, map[*syntax.Ident]func() meaning{}}
	for _, file := range program.Files {
		if file.Syntax == nil {
			continue
		}
		syntax.Walk(file.Syntax, func(n syntax.Node) bool {
			switch n := n.(type) {
			case *syntax.DefStmt:
				b.bind(n.Name, func() meaning { return b.of(n) })
			case *syntax.AssignStmt:
				b.bind(n.LHS, func() meaning {
					if n.Op != syntax.EQ {
						return meaning{}
					}
					return b.of(n.RHS)
				})
			case *syntax.ForStmt:
				b.bind(n.Vars, nil)
			case *syntax.LoadStmt:
				for i, name := range n.To {
					b.bind(name, func() meaning {
						m, _ := b.loaded(file, n.ModuleName(), n.From[i].Name)
						return m
					})
				}
			}
			return true
		})
	}
	return b
}

func (b *bindings) bind(target syntax.Expr, source func() meaning) {
	switch target := target.(type) {
	case *syntax.Ident:
		if binding, ok := target.Binding.(*resolve.Binding); ok {
			if binding.First != target {
				source = nil
			}
			b.sources[binding.First] = source
		}
	case *syntax.ParenExpr:
		b.bind(target.X, source)
	case *syntax.TupleExpr:
		for _, item := range target.List {
			b.bind(item, nil)
		}
	case *syntax.ListExpr:
		for _, item := range target.List {
			b.bind(item, nil)
		}
	}
}

// of returns the meaning of an expression or a def.
func (b *bindings) of(n syntax.Node) (m meaning) {
	switch n := n.(type) {
	case *syntax.ParenExpr:
		return b.of(n.X)
	case *syntax.DefStmt:
		m.function, _ = n.Function.(*resolve.Function)
	case *syntax.LambdaExpr:
		m.function, _ = n.Function.(*resolve.Function)
	case *syntax.DotExpr:
		m, _ = b.member(b.of(n.X), n.Name.Name)
	case *syntax.Ident:
		binding, ok := n.Binding.(*resolve.Binding)
		if ok && binding.Scope == resolve.Predeclared {
			return declared(b.program.Predeclared[n.Name])
		}
		if ok {
			return b.variable(binding.First)
		}
	}
	return m
}

func declared(value starlark.Value) meaning {
	switch value.(type) {
	case *namespace, *Function:
		return meaning{value: value}
	}
	return meaning{}
}

func (b *bindings) variable(first *syntax.Ident) meaning {
	source := b.sources[first]
	if source == nil {
		return meaning{}
	}
	// Variables can be defined by each other.
	b.sources[first] = nil
	defer func() { b.sources[first] = source }()
	return source()
}

// member looks a name up in a module or a loaded file. The problem is empty
// unless the name is certainly missing.
func (b *bindings) member(owner meaning, name string) (m meaning, problem string) {
	if module, ok := owner.value.(*namespace); ok {
		if value := module.members[name]; value != nil {
			return declared(value), ""
		}
		return m, module.name + " has no " + name + spell.Hint(name, module.AttrNames())
	}
	if owner.file == nil || owner.file.Syntax == nil {
		return m, ""
	}
	var names []string
	globals := owner.file.Syntax.Module.(*resolve.Module).Globals
	for _, global := range globals {
		names = append(names, global.First.Name)
	}
	switch i := slices.Index(names, name); {
	case i < 0:
		return m, owner.file.Path + " has no " + name + spell.Hint(name, names)
	case strings.HasPrefix(name, "_"):
		return m, name + " is private to " + owner.file.Path
	default:
		return b.variable(globals[i].First), ""
	}
}

// loaded is member for a name in a load statement.
func (b *bindings) loaded(from *File, module, name string) (m meaning, problem string) {
	whole, wholeName := declared(b.program.Predeclared[module]), module
	if file := from.Loads[module]; file != nil {
		whole, wholeName = meaning{file: file}, file.Name()
	}
	if m, problem = b.member(whole, name); problem != "" && name == wholeName {
		return whole, ""
	}
	return m, problem
}

// declaration describes a script's function as a builtin, so that calls of both are checked alike.
func declaration(fn *resolve.Function) *Builtin {
	b := &Builtin{Name: fn.Name}
	params := &b.Params
	for _, param := range fn.Params {
		switch param := param.(type) {
		case *syntax.Ident:
			*params = append(*params, Any.Arg(param.Name))
		case *syntax.BinaryExpr:
			*params = append(*params, Any.Opt(param.X.(*syntax.Ident).Name))
		case *syntax.UnaryExpr:
			params = &b.Keywords
			if name, ok := param.X.(*syntax.Ident); ok && param.Op == syntax.STAR {
				b.Rest = name.Name
			} else if ok {
				b.RestKeywords = name.Name
			}
		}
	}
	return b
}
