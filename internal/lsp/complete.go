package lsp

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/internal/analysis/schema"
	"kite/internal/lsp/draft"
	"kite/runtime"
)

// complete answers textDocument/completion. The editor narrows the items by what has been typed.
func (q *query) complete() []completionItem {
	q.startTyping()
	var items []completionItem
	start := q.cursor.Start
	switch {
	case q.cursor.Sort == draft.String:
		var content string
		if content, start = q.cursor.Content(); start <= q.offset {
			items = q.completeString(content[:min(len(content), q.offset-start)])
		}
	case q.cursor.Sort != draft.Word, q.cursor.IsDeclared():
	case q.cursor.FollowsDot():
		items = q.completeMember()
	case !q.isTriggered: // or else a closing quote, or a division, would open the menu
		items = q.completeName()
	}
	items = unique(items, func(item completionItem) string { return item.Label })
	for i := range items {
		item := &items[i]
		item.SortText = fmt.Sprintf("%04d", i)
		item.TextEdit = textEdit{q.text.span(start, q.offset), cmp.Or(item.TextEdit.NewText, item.Label)}
	}
	return append([]completionItem{}, items...)
}

func (q *query) completeMember() []completionItem {
	owner := q.cursor.Owner()
	q.analyse(owner)
	m := q.meaningOf(owner)
	if m.declared.isFile() {
		return itemsOfNames(m.declared.exports())
	}
	items := itemsOfFields(m.types)
	for i, item := range items {
		// A dot cannot reach a field such as "from", "x-y" or "items".
		if !draft.IsName(item.Label) || flow.IsMethod(item.Label) {
			items[i].TextEdit.NewText = "get(" + strconv.Quote(item.Label) + ")"
			items[i].Label = items[i].TextEdit.NewText
			items[i].FilterText = item.Label
		}
	}
	for _, value := range m.constants {
		items = append(items, q.itemsOfModule(value)...)
	}
	for _, name := range m.members {
		items = append(items, completionItem{Label: name, Kind: itemMethod})
	}
	return items
}

func itemsOfFields(types []*schema.Type) (items []completionItem) {
	for _, t := range types {
		for _, field := range t.Fields {
			items = append(items, completionItem{Label: field.Name, Kind: itemField, Detail: field.Type.String(), Documentation: field.Description()})
		}
	}
	return items
}

func itemsOfNames(names []*syntax.Ident) (items []completionItem) {
	for _, name := range names {
		items = append(items, completionItem{Label: name.Name, Kind: itemVariable})
	}
	return items
}

// itemsOfModule returns nothing for other values.
func (q *query) itemsOfModule(value starlark.Value) []completionItem {
	module, ok := value.(starlark.HasAttrs)
	if !ok || value.Type() != "module" {
		return nil
	}
	members := starlark.StringDict{}
	for _, name := range module.AttrNames() {
		members[name], _ = module.Attr(name)
	}
	return q.itemsOfValues(members)
}

// itemsOfValues puts the try_ twins last.
func (q *query) itemsOfValues(values starlark.StringDict) []completionItem {
	var items, twins []completionItem
	for _, name := range values.Keys() {
		item := completionItem{Label: name, Kind: itemConstant}
		switch value := values[name].(type) {
		case *runtime.Function:
			item.Kind, item.Detail, item.Documentation = itemFunction, name+value.Builtin.Signature(), value.Builtin.Doc
		case *starlark.Builtin:
			item.Kind = itemFunction
		default:
			if entries := q.entriesOfConstant(value); entries != nil {
				item.Kind, item.Documentation = itemModule, entries[0].Text
			}
		}
		if strings.HasPrefix(name, "try_") {
			twins = append(twins, item)
		} else if draft.IsName(name) {
			items = append(items, item)
		}
	}
	return append(items, twins...)
}

func (q *query) completeName() (items []completionItem) {
	if brackets := q.cursor.Brackets(); len(brackets) > 0 && brackets[0].IsCall() && brackets[0].StartsItem {
		items = q.completeKeyword(brackets[0])
		if brackets[0].FollowsLabel() && items != nil {
			return items // only a keyword can follow one
		}
	} else {
		q.analyse(nil)
	}
	items = slices.Concat(items, itemsOfNames(q.namesInScope()), q.itemsOfValues(q.program().Predeclared), q.itemsOfValues(starlark.Universe))
	for _, keyword := range draft.Keywords {
		items = append(items, completionItem{Label: keyword, Kind: itemKeyword})
	}
	return items
}

// completeKeyword returns the parameters that a call has no argument for yet.
func (q *query) completeKeyword(call draft.Bracket) (items []completionItem) {
	for _, s := range q.callee(call).signatures() {
		for _, p := range s.params[min(call.Positional, s.positional()):] {
			if p.isStarred() || slices.Contains(call.Others, p.name()) {
				continue
			}
			item := completionItem{Label: p.name() + "=", Kind: itemProperty, Detail: p.typeName}
			if q.cursor.IsKeyword() {
				item.TextEdit.NewText = p.name()
			}
			items = append(items, item)
		}
	}
	return items
}

// namesInScope returns the variables of the functions around the cursor, the innermost first, and then those of the file.
func (q *query) namesInScope() (names []*syntax.Ident) {
	file, line := q.program().Files[0], q.text.checkedPosition(q.offset).Line
	if file.Syntax == nil {
		return nil
	}
	module := file.Syntax.Module.(*resolve.Module)
	variables := slices.Concat(module.Globals, module.Locals)
	walk(file, func(n syntax.Node) {
		var fn *resolve.Function
		switch n := n.(type) {
		case *syntax.DefStmt:
			fn = n.Function.(*resolve.Function)
		case *syntax.LambdaExpr:
			fn = n.Function.(*resolve.Function)
		default:
			return
		}
		if r := rangeOf(n); r.Start.Line <= line && line <= r.End.Line {
			variables = slices.Concat(fn.Locals, variables)
		}
	})
	for _, variable := range variables {
		names = append(names, variable.First)
	}
	return names
}

func (q *query) completeString(typed string) (items []completionItem) {
	if module, inLoad := q.cursor.Loaded(); inLoad && module == "" {
		return q.completePath(typed)
	} else if inLoad {
		q.analyse(nil)
		whole := q.module(module)
		if whole.isFile() {
			return append(itemsOfNames(whole.exports()), completionItem{Label: whole.file.Name(), Kind: itemModule})
		}
		return q.itemsOfModule(whole.value)
	}
	role := q.roleOfString()
	for _, choice := range role.choices {
		items = append(items, completionItem{Label: choice, Kind: itemValue})
	}
	if role.isKind || role.isManifestKind {
		items = append(items, q.completeKind(typed, role.isManifestKind)...)
	}
	for _, item := range itemsOfFields(role.fieldOf) {
		if role.lead != "" { // the item replaces the whole string
			item.TextEdit.NewText, item.FilterText = role.lead+item.Label, role.lead+item.Label
		}
		items = append(items, item)
	}
	return items
}

// completeKind offers each resource in the shortest spelling that means it, or in full after a slash.
func (q *query) completeKind(typed string, ofManifest bool) (items []completionItem) {
	resources := q.kinds().Resources()
	for _, res := range resources {
		full := res.APIVersion() + "/" + res.Kind
		item := completionItem{Label: res.String(), Kind: itemClass, Detail: full}
		switch meant, _ := resources.Find(res.Plural); {
		case ofManifest:
			item.Label = res.Kind
		case strings.Contains(typed, "/"):
			item.Label = full
		case meant != nil && meant.Group == res.Group:
			item.Label = res.Plural
		}
		items = append(items, item)
	}
	return items
}

// completePath offers the scripts and folders that a load statement can name.
func (q *query) completePath(typed string) (items []completionItem) {
	folder, _ := filepath.Split(typed)
	dir := folder
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(filepath.Dir(q.path), folder)
	}
	entries, _ := os.ReadDir(dir) // a folder that is half typed has none
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.HasPrefix(name, "."), filepath.Join(dir, name) == q.path:
		case entry.IsDir():
			items = append(items, completionItem{Label: folder + name + "/", Kind: itemFolder})
		case filepath.Ext(name) == ".star":
			items = append(items, completionItem{Label: folder + name, Kind: itemFile})
		}
	}
	return items
}
