package children

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kite/internal/kube/rawjson"
)

// A merger lays a manifest over a live object, much as the server does for an apply. It knows no
// schema: how a list is keyed, and what is atomic, shows in the fields that the managers own.
type merger struct {
	// keeps is asked about each extra: a value that the live object has and the manifest lacks.
	keeps func(extra fieldpath.Path) bool
}

// merge returns the merged JSON. owned holds the fields below at that any manager owns.
func (m merger) merge(manifest, live gjson.Result, owned *fieldpath.Set, at fieldpath.Path) string {
	switch {
	case manifest.IsObject() && live.IsObject():
		return m.mergeMembers(manifest, live, owned, at)
	case manifest.IsArray() && live.IsArray():
		if sample, keyed := firstElement(owned); keyed {
			return m.mergeItems(manifest, live, owned, at, sample)
		}
	}
	return manifest.Raw
}

// below merges one member or item. A value that is owned, and has no part that is, is replaced as a whole.
func (m merger) below(step fieldpath.PathElement, manifest, live gjson.Result, owned *fieldpath.Set, at fieldpath.Path) string {
	parts := owned.WithPrefix(step)
	if owned.Members.Has(step) && parts.Empty() && !isEmpty(manifest) {
		return manifest.Raw
	}
	return m.merge(manifest, live, parts, append(slices.Clip(at), step))
}

func (m merger) mergeMembers(manifest, live gjson.Result, owned *fieldpath.Set, at fieldpath.Path) string {
	var members []string
	manifest.ForEach(func(key, given gjson.Result) bool {
		step := fieldpath.PathElement{FieldName: &key.Str}
		members = append(members, key.Raw+":"+m.below(step, given, rawjson.Member(live, key.Str), owned, at))
		return true
	})
	live.ForEach(func(key, stored gjson.Result) bool {
		if !rawjson.Member(manifest, key.Str).Exists() && m.keeps(append(slices.Clip(at), fieldpath.PathElement{FieldName: &key.Str})) {
			members = append(members, key.Raw+":"+stored.Raw)
		}
		return true
	})
	return "{" + strings.Join(members, ",") + "}"
}

// mergeItems merges a list whose items are owned one by one. sample shows how the set names them.
func (m merger) mergeItems(manifest, live gjson.Result, owned *fieldpath.Set, at fieldpath.Path, sample fieldpath.PathElement) string {
	var items []string
	rest := live.Array()
	for _, given := range manifest.Array() {
		i := slices.IndexFunc(rest, func(stored gjson.Result) bool { return sameItem(given, stored, sample, owned) })
		if i < 0 {
			items = append(items, given.Raw)
			continue
		}
		items = append(items, m.below(elementOf(sample, rest[i]), given, rest[i], owned, at))
		rest = slices.Delete(rest, i, i+1)
	}
	for _, stored := range rest {
		if m.keeps(append(slices.Clip(at), elementOf(sample, stored))) {
			items = append(items, stored.Raw)
		}
	}
	return "[" + strings.Join(items, ",") + "]"
}

// firstElement returns how some item of a list is named in its set.
func firstElement(owned *fieldpath.Set) (sample fieldpath.PathElement, found bool) {
	take := func(element fieldpath.PathElement) {
		if element.Key != nil || element.Value != nil {
			sample, found = element, true
		}
	}
	owned.Members.Iterate(take)
	owned.Children.Iterate(take)
	return sample, found
}

// sameItem reports whether the server would merge an item of the manifest into a stored one.
func sameItem(given, stored gjson.Result, sample fieldpath.PathElement, owned *fieldpath.Set) bool {
	if sample.Key == nil {
		return rawjson.Same(given, stored)
	}
	for _, key := range *sample.Key {
		wanted, found := rawjson.Member(given, key.Name), rawjson.Member(stored, key.Name)
		if wanted.Exists() && !rawjson.Same(wanted, found) {
			return false
		}
		// A key that is left out stands for its default: a value that nobody has set, or that of a port's protocol.
		isSet := owned.Has(fieldpath.Path{elementOf(sample, stored), {FieldName: &key.Name}})
		if !wanted.Exists() && isSet && found.Str != "TCP" {
			return false
		}
	}
	return true
}

// elementOf names a stored item in the way that sample names another.
func elementOf(sample fieldpath.PathElement, item gjson.Result) fieldpath.PathElement {
	name := "v:" + item.Raw
	if sample.Key != nil {
		keys := map[string]json.RawMessage{}
		for _, key := range *sample.Key {
			if stored := rawjson.Member(item, key.Name); stored.Exists() {
				keys[key.Name] = json.RawMessage(stored.Raw)
			}
		}
		name = "k:" + rawjson.Encode(keys)
	}
	element, _ := fieldpath.DeserializePathElement(name) // both forms are valid JSON
	return element
}
