package lsp

import (
	"cmp"
	"strings"

	"go.starlark.net/starlark"

	"kite/internal/lsp/draft"
	"kite/internal/manual"
)

// hover answers textDocument/hover.
func (q *query) hover() *hover {
	if !q.point() {
		return nil
	}
	entries := unique(q.entriesAtCursor(), manual.Entry.Markdown)
	if len(entries) == 0 {
		return nil
	}
	format, render := "plaintext", manual.Entry.String
	if q.takesMarkdown() {
		format, render = "markdown", manual.Entry.Markdown
	}
	var texts []string
	for _, entry := range entries[:min(len(entries), maxEntries)] {
		entry.Members = nil
		texts = append(texts, render(entry))
	}
	return &hover{markup{format, strings.Join(texts, "\n\n")}, q.text.span(q.cursor.Start, q.cursor.End())}
}

// maxEntries keeps a hover short where an object can be of many kinds.
const maxEntries = 5

func (q *query) entriesAtCursor() (entries []manual.Entry) {
	module, inLoad := q.cursor.Loaded()
	switch {
	case inLoad && q.cursor.Sort == draft.String:
		q.analyse(nil)
		var m meaning
		m.addDeclared(q.declarationInLoad(module))
		return q.entriesOf(m)
	case q.cursor.Sort == draft.String:
		return q.entriesOfString()
	case !q.cursor.IsName():
		return nil
	case q.isKeywordOfCall():
		call := q.cursor.Brackets()[0]
		for _, s := range q.callee(call).signatures() {
			if i := s.parameterAt(call); i >= 0 {
				entry := manual.Entry{Heading: s.params[i].written, Facts: []string{"A parameter of `" + s.name + "`"}}
				if typeName := s.params[i].typeName; typeName != "" {
					entry.Facts = append(entry.Facts, "Type: "+typeName)
				}
				entries = append(entries, entry)
			}
		}
		return entries
	}
	return q.entriesOf(q.meaningAtCursor())
}

func (q *query) entriesOf(m meaning) (entries []manual.Entry) {
	for _, fn := range m.builtins {
		entries = append(entries, manual.OfFunction(fn))
	}
	for _, fn := range m.functions {
		s := fn.signature()
		entries = append(entries, manual.Entry{Heading: s.String(), Text: s.doc})
	}
	if q.cursor.FollowsDot() {
		for _, field := range m.fields {
			entries = append(entries, manual.OfField(field.Name, field))
		}
	}
	if entries != nil {
		return entries
	}
	for _, t := range m.types {
		entries = append(entries, manual.OfValue(q.cursor.Text, t))
	}
	for _, value := range m.constants {
		entries = append(entries, q.entriesOfConstant(value)...)
	}
	return entries
}

// entriesOfConstant describes a module, or a function of Starlark's own.
func (q *query) entriesOfConstant(value starlark.Value) []manual.Entry {
	if fn, ok := value.(*starlark.Builtin); ok && fn.Receiver() == nil {
		return q.index[fn.Name()]
	}
	if value.Type() == "module" {
		return q.index[strings.TrimSuffix(strings.TrimPrefix(value.String(), "<module "), ">")]
	}
	return nil
}

func (q *query) entriesOfString() (entries []manual.Entry) {
	content, _ := q.cursor.Content()
	role := q.roleOfString()
	for _, t := range role.fieldOf {
		if field := cmp.Or(t.Field(content), t.Field(role.fieldName(content))); field != nil {
			entries = append(entries, manual.OfField(field.Name, field))
		}
	}
	if role.isKind || role.isManifestKind {
		if kind, err := q.kinds().Find(content); err == nil {
			entries = append(entries, manual.OfKind(kind))
		}
	}
	return entries
}
