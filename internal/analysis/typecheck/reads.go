package typecheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/internal/analysis/schema"
	"kite/internal/base/spell"
)

// A readJudge finds the reads of fields that do not exist.
type readJudge struct {
	*survey
	// notRead holds the expressions that are assigned to, and called those that are called.
	notRead, called map[syntax.Expr]bool
	// tested holds the expressions whose truth decides what is done next.
	tested map[syntax.Expr]bool
	// askedFor holds the names that the script passes to hasattr.
	askedFor map[string]bool
}

func (r *readJudge) prepare(n syntax.Node) {
	switch n := n.(type) {
	case *syntax.AssignStmt:
		r.notRead[n.LHS] = n.Op == syntax.EQ
		if variable := variableOf(n.LHS); variable != nil {
			r.assigned[variable] = append(r.assigned[variable], n.RHS)
		}
	case *syntax.IfStmt:
		r.tested[n.Cond] = true
	case *syntax.CondExpr:
		r.tested[n.Cond] = true
	case *syntax.BinaryExpr:
		r.tested[n.X] = n.Op == syntax.OR || n.Op == syntax.AND
	case *syntax.UnaryExpr:
		r.tested[n.X] = n.Op == syntax.NOT
	case *syntax.CallExpr:
		r.calls[n.Lparen], r.called[n.Fn] = n, true
		if fn, ok := n.Fn.(*syntax.Ident); ok && fn.Name == "hasattr" && len(n.Args) == 2 {
			names, _ := r.flow.Seen(n.Args[1]).Strings()
			for _, name := range names {
				r.askedFor[name] = true
			}
		}
	}
}

func (r *readJudge) visit(n syntax.Node) {
	switch e := n.(type) {
	case *syntax.DotExpr:
		owners := r.flow.Seen(e.X)
		r.guess(owners, e.Name, e.Name.Name)
		if !r.notRead[e] {
			r.read(r.flow.Seen(e), owners, e.Name, r.tested[e])
			r.readRecord(e, owners)
			r.readDeclared(e, owners)
			r.warnIfHidden(e, owners)
		}
	case *syntax.IndexExpr:
		owners := r.flow.Seen(e.X)
		if keys, more := r.flow.Seen(e.Y).Strings(); len(keys) == 1 && !more {
			r.guess(owners, e.Y, keys[0])
		}
		if !r.notRead[e] {
			r.read(r.flow.Seen(e), owners, e.Y, r.tested[e])
		}
	case *syntax.CallExpr:
		r.readPath(e)
	}
}

// read reports a field that none of the owners has. values are what reading it gives.
func (r *readJudge) read(values, owners flow.Set, name syntax.Expr, isTest bool) {
	var lacking []*schema.Type
	var key string
	assumed := false
	for _, v := range values {
		p, isPart := v.(part)
		switch {
		case v == flow.None[0]:
		case !isPart || !p.isMissing(), isTest && r.asksForAnotherKind(name, p.place):
			return
		case slices.ContainsFunc(partsOf(owners), func(owner part) bool { return owner.place == p.parent }):
			lacking, key = appendNew(lacking, p.parent.dataType), p.key
			assumed = assumed || p.object.assumed && !p.inMetadata()
		}
	}
	if lacking != nil {
		r.addMistake(rangeOf(name), UnknownField, assumed, noSuchField(lacking, key))
	}
}

// asksForAnotherKind reports whether a test is a library's, and for a field that some other kind has there.
// It is shared with scripts that are out of sight, whose kinds may reach the place too.
func (r *readJudge) asksForAnotherKind(e syntax.Expr, missing *place) bool {
	return rangeOf(e).File != r.report.Program.Files[0].Path && len(r.typesOfAnyKind(missing)) > 0
}

func (s *survey) typesOfAnyKind(p *place) []*schema.Type {
	if p.parent == nil {
		return s.knownTypes()
	}
	return likelyTypes(s.typesOfAnyKind(p.parent), p.key)
}

// addMistake makes an error or, if it holds only for kinds that are assumed, a warning.
func (s *survey) addMistake(at Range, code Code, assumed bool, message string) {
	if assumed {
		s.add(at, Warning, code, "%s, unless another kind gets here", message)
	} else {
		s.add(at, Error, code, "%s", message)
	}
}

func noSuchField(owners []*schema.Type, key string) string {
	var names, fields []string
	for _, t := range owners {
		names, fields = appendNew(names, t.String()), append(fields, t.FieldNames()...)
	}
	if t := owners[0]; t.Form == schema.List && t.Elem.Field(key) != nil {
		return fmt.Sprintf("%s has no field %s; its items have", t, key)
	}
	if len(names) == 1 {
		return fmt.Sprintf("%s has no field %s%s", names[0], key, spell.Hint(key, fields))
	}
	return fmt.Sprintf("none of %s has a field %s%s", strings.Join(names, ", "), key, spell.Hint(key, fields))
}

// readRecord reports a field that a struct, a Result or the like does not have.
func (r *readJudge) readRecord(e *syntax.DotExpr, owners flow.Set) {
	if len(r.flow.Seen(e)) > 0 || r.askedFor[e.Name.Name] {
		return
	}
	var names []string
	for _, owner := range owners {
		if flow.IsClosed(owner) {
			names = append(names, flow.Members(owner)...)
		}
	}
	if names != nil && !slices.Contains(names, e.Name.Name) {
		r.add(rangeOf(e.Name), Error, UnknownField, "%s has no field %s%s", r.written(e.X), e.Name.Name, spell.Hint(e.Name.Name, names))
	}
}

// readDeclared reports a key that is not in the dict of a builtin such as k8s.wait_for.
func (r *readJudge) readDeclared(e *syntax.DotExpr, owners flow.Set) {
	name := e.Name.Name
	var names []string
	for _, owner := range withoutNone(owners) {
		if !isDeclared(owner) || len(owner.(*flow.Node).Rest()) > 0 {
			return
		}
		names = append(names, flow.Members(owner)...)
	}
	if names != nil && !slices.Contains(names, name) && !r.askedFor[name] {
		r.add(rangeOf(e.Name), Error, UnknownField, "%s has no field %s%s", r.written(e.X), name, spell.Hint(name, names))
	}
}

// guess warns of a field that none of the likely types has, and that is a slip away from one.
func (r *readJudge) guess(owners flow.Set, name syntax.Expr, key string) {
	var fields []string
	for _, owner := range partsOf(owners) {
		if owner.likely == nil && owner.dataType.Member(key) != nil || flow.IsMethod(key) {
			return
		}
		for _, t := range owner.likely {
			if t.Form == schema.Map || t.Field(key) != nil {
				return
			}
			fields = append(fields, t.FieldNames()...)
		}
	}
	if nearest := spell.Nearest(key, fields); isSlip(key, nearest) {
		r.add(rangeOf(name), Warning, UnknownField, "kite knows no field %s here (did you mean %s?)", key, nearest)
	}
}

// isSlip reports whether a word is so close to another that it is hardly a name of its own.
func isSlip(word, meant string) bool {
	word, meant = strings.ToLower(strings.ReplaceAll(word, "_", "")), strings.ToLower(meant)
	distance := levenshtein.ComputeDistance(word, meant)
	isSwap := distance == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(word))), slices.Sorted(slices.Values([]rune(meant))))
	return meant != "" && (isSwap || distance <= min(1, len(word)/5))
}

// warnIfHidden warns of a field such as values, which a dot cannot reach.
func (r *readJudge) warnIfHidden(e *syntax.DotExpr, owners flow.Set) {
	name := e.Name.Name
	hasField := func(owner part) bool { return owner.dataType.Field(name) != nil }
	if !r.called[e] && flow.IsMethod(name) && slices.ContainsFunc(partsOf(owners), hasField) {
		r.add(rangeOf(e.Name), Warning, HiddenField, ".%s is a method of every object; read the field with .get(%q)", name, name)
	}
}

// written returns a short form of an expression, for a message.
func (s *survey) written(e syntax.Expr) string {
	switch e := e.(type) {
	case *syntax.Ident:
		return e.Name
	case *syntax.DotExpr:
		return s.written(e.X) + "." + e.Name.Name
	case *syntax.CallExpr:
		return s.written(e.Fn) + "(...)"
	case *syntax.IndexExpr:
		return s.written(e.X) + "[...]"
	}
	return "(...)"
}
