package lsp

import (
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"kite/internal/analysis/schema"
	"kite/internal/lsp/draft"
	"kite/internal/values/object"
	"kite/runtime"
)

// A stringRole is what the string at the cursor stands for. At most one field is set.
type stringRole struct {
	// fieldOf holds the types of which it names a field.
	fieldOf []*schema.Type
	// lead is the part of a path that comes before that field, such as "status.". It goes with fieldOf.
	lead string
	// isKind says that it spells a kind in any way, and isManifestKind that it is the kind of a manifest.
	isKind, isManifestKind bool
	// choices are the values that its parameter takes.
	choices []string
}

var (
	// A parameter's type is read by its name, as in the reference pages: kind | object, or "Normal" | "Warning".
	kindInType   = regexp.MustCompile(`\bkind\b`)
	choiceInType = regexp.MustCompile(`(?:^|" \| )"([^"]*)`)
)

func (q *query) roleOfString() (role stringRole) {
	brackets := q.cursor.Brackets()
	if len(brackets) == 0 {
		return role
	}
	switch inner := brackets[0]; {
	case inner.Mark == "{" && inner.StartsItem:
		q.analyse(q.cursor.Operand())
		return stringRole{fieldOf: q.keyOwners()}
	case inner.Mark == "{":
		if role.isManifestKind = inner.Label == "kind"; role.isManifestKind {
			q.analyse(nil)
		}
		return role
	case inner.Mark == "[" && inner.Owner != nil:
		return stringRole{fieldOf: q.callee(inner).types}
	}
	// The string may be in a list or a tuple that is an argument.
	outer := slices.IndexFunc(brackets, func(b draft.Bracket) bool { return b.Owner != nil || b.Mark == "{" })
	if outer < 0 || !brackets[outer].IsCall() {
		return role
	}
	return q.roleOfArgument(brackets[outer])
}

func (q *query) roleOfArgument(call draft.Bracket) (role stringRole) {
	callee := q.callee(call)
	if n := len(call.Owner); n > 2 && call.Owner[n-1].Text == "get" && call.Item == 0 {
		role.fieldOf = q.meaningOf(call.Owner[:n-2]).types
	}
	if call.Item == 1 && slices.ContainsFunc(callee.builtins, readsPath) {
		return q.roleInPath(q.meaningOf(call.First).types)
	}
	for _, s := range callee.signatures() {
		i := s.parameterAt(call)
		if i < 0 {
			continue
		}
		typeName := s.params[i].typeName
		role.isKind = role.isKind || kindInType.MatchString(typeName)
		if strings.HasPrefix(typeName, `"`) {
			for _, match := range choiceInType.FindAllStringSubmatch(typeName, -1) {
				role.choices = append(role.choices, match[1])
			}
		}
	}
	return role
}

func readsPath(fn *runtime.Function) bool { return fn.Builtin.Returns.Form == runtime.AtPath }

// roleInPath follows a path, as that of dig, from some types up to the step at the cursor.
func (q *query) roleInPath(types []*schema.Type) stringRole {
	content, start := q.cursor.Content()
	typed := content[:max(0, min(len(content), q.offset-start))]
	dot := strings.LastIndex(typed, ".")
	if dot < 0 {
		return stringRole{fieldOf: types}
	}
	path, err := object.ParsePath(starlark.String(typed[:dot]))
	if err != nil {
		return stringRole{}
	}
	for _, step := range path {
		var inner []*schema.Type
		for _, t := range types {
			next := t.Elem
			if key, isKey := step.(starlark.String); isKey {
				next = t.Member(string(key))
			}
			if next != nil {
				inner = append(inner, next)
			}
		}
		types = inner
	}
	return stringRole{fieldOf: types, lead: typed[:dot+1]}
}

// fieldName returns the part of a string's content that names the field.
func (r stringRole) fieldName(content string) string {
	name := strings.TrimPrefix(content, r.lead)
	if end := strings.IndexAny(name, ".["); end >= 0 {
		return name[:end]
	}
	return name
}
