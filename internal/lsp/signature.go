package lsp

import (
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/syntax"

	"kite/internal/lsp/draft"
	"kite/runtime"
)

// A function is a def or a lambda of a script.
type function struct {
	file *runtime.File
	*resolve.Function
	name *syntax.Ident
}

func (f function) parameter(name string) *syntax.Ident {
	for _, local := range f.Locals {
		isParameter := slices.ContainsFunc(f.Params, func(param syntax.Expr) bool { return syntax.Start(param) == local.First.NamePos })
		if isParameter && local.First.Name == name {
			return local.First
		}
	}
	return nil
}

// A signature is that of a builtin or of a script's function.
type signature struct {
	name, doc string
	params    []parameter
}

// A parameter is written as "name", "name=default", "*", "*args" or "**kwargs". Only those of builtins have a type.
type parameter struct{ written, typeName string }

func (p parameter) name() string {
	name, _, _ := strings.Cut(p.written, "=")
	return strings.TrimSpace(name)
}

func (p parameter) isStarred() bool { return strings.HasPrefix(p.written, "*") }

func signatureOfBuiltin(fn *runtime.Function) signature {
	s := signature{name: fn.Name(), doc: fn.Builtin.Doc}
	declared := slices.Concat(fn.Builtin.Params, fn.Builtin.Keywords)
	for _, written := range draft.Parameters(fn.Builtin.Signature()) {
		p := parameter{written: written}
		if i := slices.IndexFunc(declared, func(d runtime.Param) bool { return d.Name == p.name() }); i >= 0 {
			p.typeName = declared[i].Type.Name
		}
		s.params = append(s.params, p)
	}
	return s
}

func (f function) signature() signature {
	s := signature{name: f.name.Name, doc: f.docString()}
	source := newText(f.file.Text)
	header := source.content[source.offsetOfChecked(checked(f.Pos)):]
	if params, isLambda := strings.CutPrefix(header, "lambda"); isLambda {
		params, _, _ = strings.Cut(params, ":")
		header = "(" + params + ")"
	}
	for _, written := range draft.Parameters(header) {
		s.params = append(s.params, parameter{written: written})
	}
	return s
}

func (f function) docString() string {
	var lines []string
	if first, ok := f.Body[0].(*syntax.ExprStmt); ok {
		if literal, ok := first.X.(*syntax.Literal); ok && literal.Token == syntax.STRING {
			for line := range strings.Lines(literal.Value.(string)) {
				lines = append(lines, strings.TrimSpace(line))
			}
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func (m meaning) signatures() (all []signature) {
	for _, fn := range m.builtins {
		all = append(all, signatureOfBuiltin(fn))
	}
	for _, fn := range m.functions {
		all = append(all, fn.signature())
	}
	return unique(all, signature.String)
}

func (s signature) String() string { return s.information().Label }

func (s signature) information() signatureInformation {
	info := signatureInformation{Label: s.name + "(", Documentation: s.doc, Parameters: []parameterInformation{}}
	for i, p := range s.params {
		if i > 0 {
			info.Label += ", "
		}
		start := widthInUTF16(info.Label)
		info.Label += p.written
		info.Parameters = append(info.Parameters, parameterInformation{[2]int{start, start + widthInUTF16(p.written)}, p.typeName})
	}
	info.Label += ")"
	return info
}

// positional returns the number of parameters before the first star.
func (s signature) positional() int {
	if star := slices.IndexFunc(s.params, parameter.isStarred); star >= 0 {
		return star
	}
	return len(s.params)
}

// parameterAt returns the index of the parameter that takes the argument at the cursor, or -1.
func (s signature) parameterAt(call draft.Bracket) int {
	if call.Label != "" {
		// **kwargs comes last.
		return slices.IndexFunc(s.params, func(p parameter) bool { return p.name() == call.Label || strings.HasPrefix(p.written, "**") })
	}
	switch n := s.positional(); {
	case call.FollowsLabel():
	case call.Item < n:
		return call.Item
	case n < len(s.params) && s.params[n].written != "*" && !strings.HasPrefix(s.params[n].written, "**"):
		return n
	}
	return -1
}

// innermostCall returns the call that the cursor is in.
func (q *query) innermostCall() (call draft.Bracket, found bool) {
	brackets := q.cursor.Brackets()
	if i := slices.IndexFunc(brackets, draft.Bracket.IsCall); i >= 0 {
		return brackets[i], true
	}
	return call, false
}

// signatureHelp answers textDocument/signatureHelp.
func (q *query) signatureHelp() *signatureHelp {
	q.startTyping()
	call, found := q.innermostCall()
	if !found {
		return nil
	}
	var all []signatureInformation
	for _, s := range q.callee(call).signatures() {
		info := s.information()
		if info.ActiveParameter = s.parameterAt(call); info.ActiveParameter < 0 {
			info.ActiveParameter = len(s.params) // editors then mark none
		}
		all = append(all, info)
	}
	if all == nil {
		return nil
	}
	return &signatureHelp{Signatures: all, ActiveParameter: all[0].ActiveParameter}
}
