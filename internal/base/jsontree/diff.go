package jsontree

import (
	"slices"
	"strings"
)

// Change is one field that differs between two trees. Nil stands for absent.
type Change struct {
	Path     Path
	Old, New Value
}

// Diff returns the narrowest changes that turn old into edited, sorted by
// path. A list is one change unless its entries stay in their places.
func Diff(old, edited Value) []Change { return diff(nil, nil, old, edited) }

func diff(changes []Change, path Path, old, edited Value) []Change {
	if Equal(old, edited) {
		return changes
	}
	switch old := old.(type) {
	case Map:
		if edited, ok := edited.(Map); ok {
			for _, key := range Keys(old, edited) {
				changes = diff(changes, path.Join(key), old[key], edited[key])
			}
			return changes
		}
	case List:
		if edited, ok := edited.(List); ok && sameEntries(old, edited) {
			for i := range old {
				changes = diff(changes, path.Join(i), old[i], edited[i])
			}
			return changes
		}
	}
	return append(changes, Change{path, old, edited})
}

// sameEntries reports whether two lists hold objects that correspond by position.
func sameEntries(old, edited List) bool {
	key := nameKey(old)
	return slices.EqualFunc(old, edited, func(a, b Value) bool {
		_, wasMap := a.(Map)
		_, isMap := b.(Map)
		return wasMap && isMap && (key == "" || Text(a, key) == Text(b, key))
	})
}

// nameKey returns the field that tells the entries of each list apart, or "":
// name, else a field such as groupName or id.
func nameKey(lists ...List) string {
	first, _ := Get(slices.Concat(lists...), 0).(Map)
	for _, key := range append([]string{"name"}, Keys(first)...) {
		if key != "name" && key != "id" && !strings.HasSuffix(key, "Name") {
			continue
		}
		if !slices.ContainsFunc(lists, func(list List) bool {
			named := byName(list, key)
			return len(named) != len(list) || named[""] != nil
		}) {
			return key
		}
	}
	return ""
}

func byName(list List, key string) Map {
	named := make(Map, len(list))
	for _, entry := range list {
		if entry != nil {
			named[Text(entry, key)] = entry
		}
	}
	return named
}
