package children

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/resource"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// A drift says whether applying a manifest again would change the object. A worse one is greater.
type drift int

const (
	noDrift drift = iota
	// possibleDrift is a case that only the server can decide, by a dry run.
	possibleDrift
	certainDrift
)

// driftOf compares a manifest that was applied with the live object.
//
// Comparing values would not do: the server adds defaults and rewrites what it is given. But whoever
// changes or removes a field takes it out of the set that the apply owns, which the server keeps in
// FieldsV1 form. Values are compared only where that set does not tell.
func driftOf(manifest string, live *kube.Object) drift {
	for _, field := range []string{"apiVersion", "kind", "metadata.name", "metadata.namespace"} {
		manifest = rawjson.Delete(manifest, field)
	}
	return membersDrift(gjson.Parse(manifest), gjson.Parse(live.Applied), gjson.Parse(live.JSON))
}

// valueDrift compares a value of the manifest with what the apply still owns there, and with the live value.
func valueDrift(value, set, live gjson.Result) drift {
	switch {
	case !set.Exists() && !isEmpty(value):
		return certainDrift
	case !set.Exists():
		// An empty value is a field if it is atomic, as a selector is, and otherwise nothing.
		return doubtUnless(rawjson.Same(value, live))
	case value.Type != gjson.JSON:
		// Whoever had changed it would own it, unless the server could not work that out, as for
		// an object with an item that has no key. Newer servers then leave the owners as they were.
		return doubtUnless(value.Type == gjson.Null || rawjson.Same(value, live) || isRespelt(value, live))
	case set.Raw == "{}":
		// The value is owned as a whole, or else it is free-form and someone has taken its last leaf.
		return doubtUnless(isPartOf(value, live))
	case value.IsObject():
		return membersDrift(value, set, live)
	}
	return itemsDrift(value, set, live)
}

// isRespelt reports whether live is the server's spelling of a value. It rewrites quantities, and leaves out most zeros.
func isRespelt(value, live gjson.Result) bool {
	if !live.Exists() {
		return slices.Contains([]string{`""`, "0", "false"}, value.Raw)
	}
	given, err := resource.ParseQuantity(value.String())
	stored, liveErr := resource.ParseQuantity(live.Str)
	return err == nil && liveErr == nil && given.Cmp(stored) == 0
}

func doubtUnless(fine bool) drift {
	if fine {
		return noDrift
	}
	return possibleDrift
}

func membersDrift(mapping, set, live gjson.Result) (worst drift) {
	owned, stored := set.Map(), live.Map()
	mapping.ForEach(func(key, value gjson.Result) bool {
		worst = max(worst, valueDrift(value, owned["f:"+key.Str], stored[key.Str]))
		return worst < certainDrift
	})
	return worst
}

func itemsDrift(list, set, live gjson.Result) (worst drift) {
	stored, previous := live.Array(), -1
	for _, item := range list.Array() {
		name, owned := memberFor(set, item)
		index := slices.IndexFunc(stored, func(candidate gjson.Result) bool { return identifies(name, candidate) })
		if index < 0 {
			return certainDrift
		}
		// Nobody owns the order of a list, but an apply restores it.
		worst = max(worst, valueDrift(item, owned, stored[index]), doubtUnless(index > previous))
		previous = index
	}
	return worst
}

// isEmpty reports whether a value has no leaf.
func isEmpty(value gjson.Result) bool {
	return value.Type == gjson.Null || value.Type == gjson.JSON && allOf(value, func(_ string, member gjson.Result) bool { return isEmpty(member) })
}

// isPartOf reports whether live has every leaf of value. It may have more, such as defaults.
func isPartOf(value, live gjson.Result) bool {
	switch {
	case value.Raw == live.Raw, value.Type == gjson.Null && live.Type == gjson.Null:
		return true
	case !live.Exists():
		// The server leaves out the empty lists of its own kinds.
		return value.Raw == "[]"
	case value.IsObject():
		return live.IsObject() && allOf(value, func(key string, member gjson.Result) bool { return isPartOf(member, rawjson.Member(live, key)) })
	case value.IsArray():
		return live.IsArray() && slices.EqualFunc(value.Array(), live.Array(), isPartOf)
	}
	return rawjson.Same(value, live)
}

// allOf reports whether ok holds for all members or items.
func allOf(container gjson.Result, ok func(key string, value gjson.Result) bool) bool {
	all := true
	container.ForEach(func(key, value gjson.Result) bool {
		all = ok(key.Str, value)
		return all
	})
	return all
}

// memberFor returns the member of a list's set that stands for an item of the manifest.
// Of two ports with one number, an item that names no protocol is the TCP one; it is told by its fields.
func memberFor(set, item gjson.Result) (name string, owned gjson.Result) {
	set.ForEach(func(key, candidate gjson.Result) bool {
		if !identifies(key.Str, item) {
			return true
		}
		name, owned = key.Str, candidate
		sameFields := allOf(candidate, func(field string, _ gjson.Result) bool {
			return field == "." || rawjson.Member(item, strings.TrimPrefix(field, "f:")).Exists()
		})
		return !sameFields
	})
	return name, owned
}

// identifies reports whether a set's member stands for a list item: by value, or
// by key fields, of which the item may leave those with defaults out.
func identifies(name string, item gjson.Result) bool {
	if value, ok := strings.CutPrefix(name, "v:"); ok {
		return rawjson.Same(gjson.Parse(value), item)
	}
	keys, ok := strings.CutPrefix(name, "k:")
	return ok && allOf(gjson.Parse(keys), func(key string, value gjson.Result) bool {
		given := rawjson.Member(item, key)
		return !given.Exists() || rawjson.Same(given, value)
	})
}
