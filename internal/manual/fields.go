package manual

import (
	"fmt"
	"regexp"
	"strings"

	"kite/internal/analysis/schema"
	"kite/internal/base/spell"
)

// OfKind returns the entry of a kind, which may lack a schema.
func OfKind(kind *schema.Kind) Entry {
	scope := "cluster-scoped"
	if kind.Namespaced {
		scope = "namespaced"
	}
	entry := Entry{Heading: kind.APIVersion() + "/" + kind.Kind, Facts: []string{fmt.Sprintf("Resource: `%s`, %s", kind.Resource, scope)}}
	if kind.Type != nil {
		entry.Text, entry.Members = kind.Type.Description(), fieldsOf(kind.Type)
	}
	return entry
}

// OfField returns the entry of a field, under the given name.
func OfField(name string, field *schema.Field) Entry {
	entry := OfValue(name, field.Type)
	if text := field.Description(); text != "" {
		entry.Text = text
	}
	if field.Optional {
		entry.Facts = []string{"May be absent"}
	}
	return entry
}

// OfValue returns the entry of something that has a type.
func OfValue(name string, t *schema.Type) Entry {
	return Entry{Heading: name + ": " + t.String(), Text: t.Description(), Members: fieldsOf(t)}
}

// fieldsOf lists the fields of an object, or of the objects in a list or a map.
func fieldsOf(t *schema.Type) (members []Member) {
	for _, field := range innermost(t).Fields {
		members = append(members, Member{field.Name, field.Type.String()})
	}
	return members
}

func innermost(t *schema.Type) *schema.Type {
	for t.Elem != nil {
		t = t.Elem
	}
	return t
}

var listIndex = regexp.MustCompile(`\[\d*\]`)

// Find returns the entries of a name: one of the index, or else a kind and perhaps a path in it, as in
// "deployments.apps.spec.replicas". A path leads through lists and maps, with or without "[0]".
func Find(name string, index Index, schemas *schema.Catalog) ([]Entry, error) {
	if entries := index[name]; entries != nil {
		return entries, nil
	}
	// A group has dots too, so the kind is the longest start that names one.
	steps := strings.Split(listIndex.ReplaceAllString(name, ""), ".")
	for n := len(steps); n > 0; n-- {
		if kind, err := schemas.Find(strings.Join(steps[:n], ".")); err == nil {
			entry, err := findField(kind, steps[n:])
			return []Entry{entry}, err
		}
	}
	return nil, unknownName(name, index, schemas)
}

const moreSchemas = "--resource FILE or --cluster"

func findField(kind *schema.Kind, path []string) (Entry, error) {
	if kind.Type == nil {
		return Entry{}, fmt.Errorf("no schema for %s; give one with %s", kind.Resource, moreSchemas)
	}
	entry, name, t := OfKind(kind), kind.Kind, kind.Type
	for _, step := range path {
		owner := innermost(t)
		field := owner.Field(step)
		if field == nil {
			return Entry{}, fmt.Errorf("%s (%s) has no field %q%s", name, t, step, spell.Hint(step, owner.FieldNames()))
		}
		name, t = name+"."+step, field.Type
		entry = OfField(name, field)
	}
	return entry, nil
}

func unknownName(name string, index Index, schemas *schema.Catalog) error {
	if dot := strings.LastIndex(name, "."); dot > 0 && index[name[:dot]] != nil {
		var members []string
		for _, entry := range index[name[:dot]] {
			for _, member := range entry.Members {
				members = append(members, member.Name)
			}
		}
		return fmt.Errorf("%s has no %q%s", name[:dot], name[dot+1:], spell.Hint(name[dot+1:], members))
	}
	candidates := index.Names()
	_, path, _ := strings.Cut(name, ".")
	for _, res := range schemas.Resources() {
		for _, kind := range []string{res.Plural, strings.ToLower(res.Kind)} {
			candidates = append(candidates, strings.TrimSuffix(kind+"."+path, "."))
		}
	}
	return fmt.Errorf("%q is no builtin and no known kind%s; a custom kind needs %s", name, spell.Hint(name, candidates), moreSchemas)
}
