package runtime

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Check returns, as [Problems] in the order of the source, the mistakes found
// in compiling and the code that must fail if it is reached: an unknown member
// of a module, a call with wrong arguments, a format that Starlark rejects.
// It runs nothing, and passes whatever it cannot be sure of.
func (p *Program) Check() error {
	c := &checker{bindings: newBindings(p), probed: map[meaning]bool{}, problems: slices.Clone(p.problems)}
	files := slices.DeleteFunc(slices.Clone(p.Files), func(f *File) bool { return f.Syntax == nil })
	for _, file := range files {
		c.probes(file.Syntax)
	}
	for _, file := range files {
		c.file = file
		syntax.Walk(file.Syntax, c.visit)
	}
	if len(c.problems) == 0 {
		return nil
	}
	order := func(problem Problem) int {
		return slices.IndexFunc(p.Files, func(f *File) bool { return f.Path == problem.Pos.Filename() })
	}
	slices.SortStableFunc(c.problems, func(a, b Problem) int {
		return cmp.Or(order(a)-order(b), int(a.Pos.Line-b.Pos.Line), int(a.Pos.Col-b.Pos.Col))
	})
	return c.problems
}

// Checked adds [Program.Check] to the result of [Load] or [Compile].
func Checked(p *Program, err error) (*Program, error) {
	if p == nil {
		return nil, err
	}
	return p, p.Check()
}

type checker struct {
	*bindings
	file *File
	// probed holds the modules of which the script asks what members they have.
	probed   map[meaning]bool
	problems Problems
}

func (c *checker) report(at syntax.Node, format string, args ...any) {
	c.problems = append(c.problems, Problem{syntax.Start(at), fmt.Sprintf(format, args...)})
}

// probes reports whether n asks a module for a member that it may lack. Such a
// script is also written for other versions of kite, or of a library.
func (c *checker) probes(n syntax.Node) (found bool) {
	syntax.Walk(n, func(n syntax.Node) bool {
		call, ok := n.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return true
		}
		fn, ok := call.Fn.(*syntax.Ident)
		if !ok || !slices.Contains([]string{"hasattr", "getattr", "dir"}, fn.Name) {
			return true
		}
		module := c.of(call.Args[0])
		if module == (meaning{}) {
			return true
		}
		if len(call.Args) > 1 {
			if name, ok := literal(call.Args[1]).(starlark.String); ok {
				if _, problem := c.member(module, string(name)); problem == "" {
					return true
				}
			}
		}
		c.probed[module], found = true, true
		return true
	})
	return found
}

func (c *checker) visit(n syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.IfStmt:
		return !c.probes(n.Cond)
	case *syntax.CondExpr:
		return !c.probes(n.Cond)
	case *syntax.LoadStmt:
		for _, name := range n.From {
			if _, problem := c.loaded(c.file, n.ModuleName(), name.Name); problem != "" && !isRefusedInLoad(name.Name) {
				c.report(name, "load: %s", problem)
			}
		}
	case *syntax.DotExpr:
		owner := c.of(n.X)
		if _, problem := c.member(owner, n.Name.Name); problem != "" && !c.probed[owner] {
			c.report(n.Name, "%s", problem)
		}
	case *syntax.BinaryExpr:
		c.checkPercent(n)
	case *syntax.CallExpr:
		c.checkCall(n)
		c.checkFormat(n)
	}
	return true
}

// isRefusedInLoad reports whether compiling has already complained of a name in a load statement.
func isRefusedInLoad(name string) bool { return name == "" || name[0] == '_' }

// A callSite holds the arguments that a call spells out, with nil for those of unknown value.
type callSite struct {
	args   starlark.Tuple
	kwargs []starlark.Tuple
	// open says that *args or **kwargs may add more.
	open bool

	positional []syntax.Expr
	keywords   map[string]*syntax.BinaryExpr
}

func newCallSite(call *syntax.CallExpr) callSite {
	site := callSite{keywords: map[string]*syntax.BinaryExpr{}}
	for _, arg := range call.Args {
		if keyword, ok := arg.(*syntax.BinaryExpr); ok && keyword.Op == syntax.EQ {
			name := keyword.X.(*syntax.Ident).Name
			site.kwargs = append(site.kwargs, starlark.Tuple{starlark.String(name), literal(keyword.Y)})
			site.keywords[name] = keyword
		} else if star, ok := arg.(*syntax.UnaryExpr); ok && (star.Op == syntax.STAR || star.Op == syntax.STARSTAR) {
			site.open = true
		} else {
			site.args, site.positional = append(site.args, literal(arg)), append(site.positional, arg)
		}
	}
	return site
}

// argument returns the expression given for a parameter and where that argument starts, or nils.
func (s callSite) argument(b *Builtin, name string) (value, whole syntax.Expr) {
	if keyword := s.keywords[name]; keyword != nil {
		return keyword.Y, keyword
	}
	if i := b.position(name); i >= 0 && i < min(len(b.Params), len(s.positional)) {
		return s.positional[i], s.positional[i]
	}
	return nil, nil
}

func (c *checker) checkCall(call *syntax.CallExpr) {
	var b *Builtin
	var name string
	callee := c.of(call.Fn)
	if fn, ok := callee.value.(*Function); ok {
		b, name = fn.Builtin, fn.Name()
	} else if callee.function != nil {
		b, name = declaration(callee.function), callee.function.Name
	} else {
		return
	}
	site := newCallSite(call)
	_, err := b.Bind(site.args, site.kwargs)
	for _, problem := range Failures(err) {
		at := call.Fn
		if about, ok := errors.AsType[argumentError](problem); ok {
			if _, given := site.argument(b, about.name); given != nil {
				at = given
			} else if site.open {
				continue
			}
		}
		c.report(at, "%s: %v", name, problem)
	}
	for _, param := range slices.Concat(b.Params, b.Keywords) {
		value, given := site.argument(b, param.Name)
		fn := c.of(value).function
		if fn == nil || len(param.Type.Arity) == 0 {
			continue
		}
		handler := declaration(fn)
		if !slices.ContainsFunc(param.Type.Arity, func(n int) bool {
			_, err := handler.Bind(make(starlark.Tuple, n), nil)
			return err == nil
		}) {
			c.report(given, "%s: %s: %v", name, param.Name, wrongParameters(fn.Name, fn.Pos, param.Type.Name))
		}
	}
}
