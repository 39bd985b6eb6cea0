package lsp

import (
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/analysis/typecheck"
	"kite/internal/lsp/draft"
	"kite/runtime"
)

// A declaration is where a name gets its value: from kite, at a name in a file, or as a whole loaded file.
// It is zero if that is not known.
type declaration struct {
	value starlark.Value
	file  *runtime.File
	name  *syntax.Ident
}

func (d declaration) isFile() bool { return d.file != nil && d.name == nil }

// declarationOf follows an operand that is names and dots.
func (q *query) declarationOf(operand draft.Phrase) declaration {
	if len(operand)%2 == 0 || !operand[0].IsName() {
		return declaration{}
	}
	d := q.declarationOfName(operand[0])
	for i := 1; i < len(operand); i += 2 {
		if operand[i].Text != "." {
			return declaration{}
		}
		d = d.member(operand[i+1].Text)
	}
	return d
}

func (q *query) declarationOfName(name draft.Token) declaration {
	file, at := q.program().Files[0], q.text.checkedPosition(name.Start)
	var first *syntax.Ident
	walk(file, func(n syntax.Node) {
		if id, ok := n.(*syntax.Ident); ok && checked(id.NamePos) == at {
			if binding, ok := id.Binding.(*resolve.Binding); ok {
				first = binding.First
			}
		}
	})
	if first != nil {
		return q.behindLoad(declaration{file: file, name: first})
	}
	if value := q.program().Predeclared[name.Text]; value != nil {
		return declaration{value: value}
	}
	return declaration{value: starlark.Universe[name.Text]}
}

// behindLoad follows a name that a load statement binds to where it comes from.
func (q *query) behindLoad(d declaration) declaration {
	for _, load := range loadsOf(d.file) {
		if i := slices.Index(load.To, d.name); i >= 0 {
			if source := q.loaded(load.ModuleName(), load.From[i].Name); source.value != nil || source.file != nil {
				return source
			}
		}
	}
	return d
}

// module returns what the first argument of one of the document's load statements names.
func (q *query) module(name string) declaration {
	if file := q.program().Files[0].Loads[name]; file != nil {
		return declaration{file: file}
	}
	return declaration{value: q.program().Predeclared[name]}
}

// loaded returns what load(module, name) gives: a member, or else the whole under its own name.
func (q *query) loaded(module, name string) declaration {
	whole := q.module(module)
	member := whole.member(name)
	if member.value == nil && member.file == nil && (name == module || whole.isFile() && name == whole.file.Name()) {
		return whole
	}
	return member
}

func (d declaration) member(name string) declaration {
	if module, ok := d.value.(starlark.HasAttrs); ok {
		value, _ := module.Attr(name)
		return declaration{value: value}
	}
	for _, global := range d.exports() {
		if global.Name == name {
			return declaration{file: d.file, name: global}
		}
	}
	return declaration{}
}

// exports returns the names that a whole file offers.
func (d declaration) exports() (names []*syntax.Ident) {
	if !d.isFile() || d.file.Syntax == nil {
		return nil
	}
	for _, global := range d.file.Syntax.Module.(*resolve.Module).Globals {
		if !strings.HasPrefix(global.First.Name, "_") {
			names = append(names, global.First)
		}
	}
	return names
}

// declarationInLoad returns what the cursor's string names, in a load statement.
func (q *query) declarationInLoad(module string) declaration {
	name, _ := q.cursor.Content()
	if module == "" {
		return q.module(name)
	}
	return q.loaded(module, name)
}

// definitions answers textDocument/definition.
func (q *query) definitions() (found []location) {
	if !q.point() {
		return nil
	}
	for _, d := range q.declarationsAtCursor() {
		if d.file == nil {
			continue
		}
		var at typecheck.Range
		if d.name != nil {
			at = rangeOf(d.name)
		}
		// The mended text may have other characters than the real one before the name.
		if t, err := q.documents.textOf(d.file.Path); err == nil {
			found = append(found, location{q.documents.uriOf(d.file.Path), t.spanOfChecked(at)})
		}
	}
	return unique(found, func(l location) location { return l })
}

func (q *query) declarationsAtCursor() (all []declaration) {
	module, inLoad := q.cursor.Loaded()
	switch {
	case inLoad && q.cursor.Sort == draft.String:
		q.analyse(nil)
		return []declaration{q.declarationInLoad(module)}
	case !q.cursor.IsName():
		return nil
	case q.isKeywordOfCall():
		for _, fn := range q.callee(q.cursor.Brackets()[0]).functions {
			if param := fn.parameter(q.cursor.Text); param != nil {
				all = append(all, declaration{file: fn.file, name: param})
			}
		}
		return all
	}
	m := q.meaningAtCursor()
	if m.declared.file != nil {
		return []declaration{m.declared}
	}
	// A function may have come through a struct or a dict.
	for _, fn := range m.functions {
		all = append(all, declaration{file: fn.file, name: fn.name})
	}
	return all
}

func (q *query) isKeywordOfCall() bool {
	return q.cursor.IsKeyword() && q.cursor.Brackets()[0].IsCall()
}

func (q *query) meaningAtCursor() meaning {
	operand := q.cursor.Operand()
	q.analyse(operand)
	return q.meaningOf(operand)
}

// callee returns what is called or indexed at a bracket.
func (q *query) callee(b draft.Bracket) meaning {
	q.analyse(b.Owner)
	return q.meaningOf(b.Owner)
}
