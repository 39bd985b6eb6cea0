package runtime

import (
	"context"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/base/input"
)

// A Console is where a [Session] meets its user.
type Console interface {
	// ReadLine returns a line without its end. io.EOF ends the session, and
	// [ErrAbandoned] drops the statement that was being typed.
	ReadLine(continued bool) (string, error)
	// Interruptible returns the context for one statement, which the user can end.
	Interruptible(context.Context) (context.Context, context.CancelFunc)
	// Report shows the error of a statement.
	Report(error)
}

// ErrAbandoned is for [Console.ReadLine].
var ErrAbandoned = errors.New("the input was abandoned")

const sessionFile = "<stdin>"

// A Session runs statements as they are typed, in the place of a host's main
// script. Callbacks run while it waits for input.
type Session struct {
	host    *Host
	globals starlark.StringDict
	// lookahead is a line that was read, but belongs to the next statement.
	lookahead string
}

// NewSession returns a session in the current folder.
func NewSession(modules []*Module, options Options) (*Session, error) {
	program, err := Compile(sessionFile, "", modules)
	if err != nil {
		return nil, err
	}
	program.unfinished = true
	return &Session{host: NewHost(program, options), globals: maps.Clone(program.Predeclared)}, nil
}

// Run ends with the input, with ctx, at exit() or when a service fails.
func (s *Session) Run(ctx context.Context, console Console) error {
	return s.host.RunWith(ctx, func(thread *starlark.Thread) error {
		main := &Call{Thread: thread, task: taskOf(thread)}
		for {
			tree, err := s.read(main, console)
			_, mistyped := errors.AsType[Problems](err)
			switch {
			case errors.Is(err, io.EOF):
				s.host.Stop()
				return nil
			case errors.Is(err, ErrAbandoned):
				continue
			case err == nil:
				ctx, cancel := console.Interruptible(main.Context())
				err = (&task{host: s.host, ctx: ctx, main: true}).run(func(thread *starlark.Thread) error { return s.exec(thread, tree) })
				cancel()
			case !mistyped:
				return err
			}
			if err != nil && main.Fatal(err) {
				return err
			} else if err != nil {
				console.Report(err)
			}
		}
	})
}

// read returns the next statement, with all its lines.
func (s *Session) read(main *Call, console Console) (*syntax.File, error) {
	var lines []string
	var inputErr error
	tree, err := Dialect.ParseCompoundStmt(sessionFile, func() ([]byte, error) {
		line := s.lookahead
		if s.lookahead = ""; line == "" && inputErr == nil {
			line, inputErr = readLine(main, console, len(lines) > 0)
			if errors.Is(inputErr, io.EOF) && len(lines) > 0 && lines[len(lines)-1] != "" {
				inputErr = nil // the end of the input also ends a block
			}
		}
		if inputErr != nil {
			return nil, inputErr
		}
		lines = append(lines, line)
		return []byte(line + "\n"), nil
	})
	if inputErr != nil && (len(lines) == 0 || !errors.Is(inputErr, io.EOF)) {
		return nil, inputErr
	}
	if err != nil {
		if _, problems := parse(sessionFile, strings.Join(lines, "\n")); len(problems) > 0 {
			return nil, problems
		}
		failure, _ := errors.AsType[syntax.Error](err)
		return nil, Problems{{failure.Pos, failure.Msg}}
	}
	// The parser reads, and would drop, a statement that follows a block at once.
	if n := len(tree.Stmts); n > 0 && int(syntax.End(tree.Stmts[n-1]).Line) < len(lines) {
		s.lookahead = lines[len(lines)-1]
	}
	return tree, nil
}

func readLine(main *Call, console Console, continued bool) (line string, err error) {
	type reply struct {
		line string
		err  error
	}
	replies := make(chan reply, 1)
	err = main.Block(func() error {
		go func() {
			line, err := console.ReadLine(continued)
			replies <- reply{line, err}
		}()
		select {
		case r := <-replies:
			line = r.line
			return r.err
		case <-main.Context().Done():
			return context.Cause(main.Context())
		}
	})
	return line, err
}

// exec runs a statement. It prints the value of an expression, and names it _.
func (s *Session) exec(thread *starlark.Thread, tree *syntax.File) error {
	options := *Dialect
	options.LoadBindsGlobally = true
	tree.Options = &options
	rewriteOperators(tree)
	// Each statement has a loader of its own, and so sees files as they are now.
	l, file := loader{read: input.ReadFile, Program: &Program{Predeclared: s.host.program.Predeclared}}, &File{Path: sessionFile, Syntax: tree, Loads: map[string]*File{}}
	if l.followLoads(file); len(l.problems) > 0 {
		return l.problems
	}
	thread.Load = s.host.loadFor(file)

	var err error
	if expression := soleExpression(tree); expression == nil {
		err = starlark.ExecREPLChunk(tree, thread, s.globals)
	} else {
		var value starlark.Value
		if value, err = starlark.EvalExprOptions(&options, thread, expression, s.globals); err == nil && value != starlark.None {
			s.globals["_"] = value
			s.host.Print(value.String() + "\n")
		}
	}
	if _, unresolved := errors.AsType[resolve.ErrorList](err); unresolved {
		l.report(err)
		return l.problems
	}
	return err
}

func soleExpression(tree *syntax.File) syntax.Expr {
	if len(tree.Stmts) == 1 {
		if stmt, ok := tree.Stmts[0].(*syntax.ExprStmt); ok {
			return stmt.X
		}
	}
	return nil
}

var (
	dottedName = regexp.MustCompile(`[\w.]*$`)
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// Complete splits text before the name or attribute that it ends in, and lists
// the names that could be meant. It is for use during [Console.ReadLine].
func (s *Session) Complete(text string) (head string, names []string) {
	s.host.gate.enterMain()
	defer s.host.gate.leaveMain()
	path := strings.Split(dottedName.FindString(text), ".")
	owners, prefix := path[:len(path)-1], path[len(path)-1]
	var scope starlark.HasAttrs = &namespace{members: s.globals}
	names = slices.Concat(s.globals.Keys(), starlark.Universe.Keys())
	for _, owner := range owners {
		value, _ := scope.Attr(owner)
		if scope, _ = value.(starlark.HasAttrs); scope == nil {
			return text, nil
		}
		names = slices.Clone(scope.AttrNames())
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, prefix) || !identifier.MatchString(name) || name == searchName
	})
	slices.Sort(names)
	return strings.TrimSuffix(text, prefix), slices.Compact(names)
}
