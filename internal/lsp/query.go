package lsp

import (
	"context"
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/internal/analysis/schema"
	"kite/internal/analysis/typecheck"
	"kite/internal/lsp/draft"
	"kite/runtime"
)

// A query is one request about a place in a document.
type query struct {
	*server
	ctx       context.Context
	documents workspace
	path      string
	// text may have a placeholder at offset.
	text   *text
	offset int
	cursor draft.Cursor
	// isTriggered says that the editor asks because of a character that was typed, and not because the user did.
	isTriggered bool

	// reports are those of the document itself, and of the open scripts that load it. [query.analyse] makes them.
	reports []*typecheck.Report
}

func (s *server) newQuery(ctx context.Context, w workspace, params positionParams) (*query, error) {
	path := pathOf(params.TextDocument.URI)
	d := w.open[path]
	if d == nil {
		return nil, invalidParams(params.TextDocument.URI + " is not open")
	}
	return &query{
		server: s, ctx: ctx, documents: w, path: path,
		text: d.text, offset: d.offsetOf(params.Position), isTriggered: params.Context.TriggerCharacter != "",
	}, nil
}

// point puts the cursor on the token at the place, and reports whether there is one.
func (q *query) point() (found bool) {
	q.cursor, found = draft.At(q.text.content, q.offset)
	return found
}

// startTyping is point for a place where there may be no token yet.
func (q *query) startTyping() {
	var content string
	content, q.cursor = draft.Typing(q.text.content, q.offset)
	markWidth := q.text.markWidth
	q.text = newText(content)
	q.text.markWidth = markWidth
}

// analyse checks the document with every file made to parse. keep is the part that the request is about.
// A helper's parameters get their types from its callers, so the open scripts that load the document count too.
func (q *query) analyse(keep draft.Phrase) {
	mended := map[string]string{q.path: draft.Mend(q.text.content, keep)}
	read := func(path string) (string, error) {
		if _, done := mended[path]; !done {
			content, err := q.documents.read(path)
			if err != nil {
				return "", err
			}
			mended[path] = draft.Mend(content, nil)
		}
		return mended[path], nil
	}
	others := slices.DeleteFunc(q.documents.paths(), func(path string) bool { return path == q.path })
	for _, path := range append([]string{q.path}, others...) {
		content, _ := read(path) // one that is no text loads nothing
		program, _ := runtime.CompileFrom(read, path, content, q.modules)
		if program == nil || program.File(q.path) == nil {
			continue
		}
		// Without types there are still names, and they come at once.
		report := &typecheck.Report{Program: program, Schemas: q.Checker.Schemas}
		if _, isTooMuch := q.diagnostics.pastLimit.Load(path); !isTooMuch {
			if checked, err := q.check(q.ctx, read, path); err == nil {
				report = checked
			}
		}
		q.reports = append(q.reports, report)
	}
}

func (q *query) program() *runtime.Program { return q.reports[0].Program }

// A meaning is all that an operand can be.
type meaning struct {
	types     []*schema.Type
	fields    []*schema.Field
	builtins  []*runtime.Function
	functions []function
	// constants holds modules too.
	constants []starlark.Value
	// members are the names that can follow a dot, other than the fields of types.
	members []string
	// declared is where the operand gets its value, if the names alone tell.
	declared declaration
}

// meaningOf joins what the checks have found with what the names say, which also holds for code that nothing reaches.
func (q *query) meaningOf(operand draft.Phrase) (m meaning) {
	if len(operand) == 0 {
		return m
	}
	last := q.text.checkedPosition(operand[len(operand)-1].Start)
	for _, report := range q.reports {
		if e := report.At(q.path, last); e != nil {
			m.addChecked(report.Program, e)
		}
	}
	m.addDeclared(q.declarationOf(operand))
	return m
}

func (m *meaning) addDeclared(d declaration) {
	m.declared = d
	if d.value != nil {
		m.addValue(d.value)
	} else if d.name != nil {
		m.addFunction(d.file, d.name.NamePos)
	}
}

func (m *meaning) addChecked(program *runtime.Program, e *typecheck.Expression) {
	m.types, m.fields = append(m.types, e.Types...), append(m.fields, e.Fields...)
	m.builtins, m.members = append(m.builtins, e.Builtins...), append(m.members, e.Members...)
	m.constants = append(m.constants, e.Constants...)
	for _, pos := range e.Functions {
		m.addFunction(program.File(pos.Filename()), pos)
	}
}

func (m *meaning) addValue(value starlark.Value) {
	if fn, ok := value.(*runtime.Function); ok {
		m.builtins = append(m.builtins, fn)
	}
	m.constants, m.members = append(m.constants, value), append(m.members, flow.Members(flow.Const{Value: value})...)
}

// addFunction adds the def or the lambda that starts, or has its name, at a position.
func (m *meaning) addFunction(file *runtime.File, pos syntax.Position) {
	walk(file, func(n syntax.Node) {
		switch n := n.(type) {
		case *syntax.DefStmt:
			if n.Def == pos || n.Name.NamePos == pos {
				m.functions = append(m.functions, function{file, n.Function.(*resolve.Function), n.Name})
			}
		case *syntax.LambdaExpr:
			if n.Lambda == pos {
				m.functions = append(m.functions, function{file, n.Function.(*resolve.Function), &syntax.Ident{NamePos: pos, Name: "lambda"}})
			}
		}
	})
}

// walk visits every node of a file, if that has parsed.
func walk(file *runtime.File, visit func(syntax.Node)) {
	if file == nil || file.Syntax == nil {
		return
	}
	syntax.Walk(file.Syntax, func(n syntax.Node) bool {
		visit(n)
		return true
	})
}

// keyOwners returns the types that the dict with the cursor's key is written into.
func (q *query) keyOwners() (types []*schema.Type) {
	for _, report := range q.reports {
		types = append(types, report.OwnersOfKey(q.path, q.text.checkedPosition(q.cursor.Start))...)
	}
	return types
}

// kinds returns the schemas of the script that knows most: a library has no CRDs of its own, but its loader may.
func (q *query) kinds() *schema.Catalog {
	return slices.MaxFunc(q.reports, func(a, b *typecheck.Report) int { return len(a.Schemas.Resources()) - len(b.Schemas.Resources()) }).Schemas
}

func rangeOf(n syntax.Node) typecheck.Range {
	start, end := n.Span()
	return typecheck.Range{File: start.Filename(), Start: checked(start), End: checked(end)}
}

func checked(pos syntax.Position) typecheck.Position {
	return typecheck.Position{Line: int(pos.Line), Column: int(pos.Col)}
}

// unique returns the items without those whose key has come before.
func unique[T any, K comparable](items []T, key func(T) K) []T {
	seen := map[K]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		before := seen[key(item)]
		seen[key(item)] = true
		return before
	})
}
