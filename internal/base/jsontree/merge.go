package jsontree

import "slices"

// bags are the maps that Kubernetes drops with their last entry. Adding to one
// that vanished is no conflict, unlike editing any other object that was removed.
var bags = []Value{"metadata", "labels", "annotations", "nodeSelector", "resources", "requests", "limits"}

// Merge repeats on theirs the edits that turned base into ours. List entries
// are matched by name where they have one. Where both sides changed one field
// in different ways, ours wins and the field is listed in conflicts.
func Merge(base, ours, theirs Value) (merged Value, conflicts []Path) {
	var m merger
	merged = m.merge(nil, base, ours, theirs)
	return merged, m.conflicts
}

type merger struct{ conflicts []Path }

func (m *merger) merge(path Path, base, ours, theirs Value) Value {
	switch {
	case Equal(base, ours):
		return theirs
	case Equal(base, theirs), Equal(ours, theirs):
		return ours
	}
	switch ours := ours.(type) {
	case Map:
		base, _ := base.(Map)
		if other, ok := theirs.(Map); ok || theirs == nil && len(path) > 0 && slices.Contains(bags, path[len(path)-1]) {
			merged := Map{}
			for _, key := range Keys(base, ours, other) {
				value := m.merge(path.Join(key), base[key], ours[key], other[key])
				if _, had := other[key]; value != nil || had && other[key] == nil {
					merged[key] = value
				}
			}
			return merged
		}
	case List:
		base, _ := base.(List)
		if other, ok := theirs.(List); ok || theirs == nil {
			if key := nameKey(base, ours, other); key != "" && keepsOrder(base, ours, key) {
				return m.mergeNamed(path, base, ours, other, key)
			}
		}
	}
	m.conflicts = append(m.conflicts, path)
	return ours
}

func keepsOrder(base, ours List, key string) bool {
	shared := func(list List, other Map) (names []string) {
		for _, entry := range list {
			if name := Text(entry, key); other[name] != nil {
				names = append(names, name)
			}
		}
		return names
	}
	return slices.Equal(shared(base, byName(ours, key)), shared(ours, byName(base, key)))
}

// mergeNamed keeps their order, and puts each entry that only we have before
// the entry that follows it in ours.
func (m *merger) mergeNamed(path Path, base, ours, theirs List, key string) List {
	var names []string
	for _, entry := range theirs {
		names = append(names, Text(entry, key))
	}
	next := len(names)
	for _, entry := range slices.Backward(ours) {
		if at := slices.Index(names, Text(entry, key)); at >= 0 {
			next = at
		} else {
			names = slices.Insert(names, next, Text(entry, key))
		}
	}
	inBase, inOurs, inTheirs := byName(base, key), byName(ours, key), byName(theirs, key)
	merged := List{}
	for _, name := range names {
		if entry := m.merge(path.Join(len(merged)), inBase[name], inOurs[name], inTheirs[name]); entry != nil {
			merged = append(merged, entry)
		}
	}
	return merged
}
