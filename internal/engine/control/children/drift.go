package children

import (
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/kube/rawjson"
)

// drifted reports whether a manifest that was applied has lost a field since.
//
// Comparing values would not do: the server adds defaults and rewrites what it
// is given. But whoever changes or removes a field takes it out of the set that
// the apply owns, which the server keeps in FieldsV1 form.
func drifted(manifest, owned string) bool {
	set := gjson.Parse(owned)
	return !eachMember(gjson.Parse(manifest), func(key string, value gjson.Result) bool {
		switch key {
		case "apiVersion", "kind":
			return true
		case "metadata":
			metadata := set.Get("f:metadata")
			return eachMember(value, func(key string, value gjson.Result) bool {
				return key == "name" || key == "namespace" || covers(rawjson.Member(metadata, "f:"+key), value)
			})
		}
		return covers(rawjson.Member(set, "f:"+key), value)
	})
}

// eachMember reports whether ok holds for all members or items.
func eachMember(container gjson.Result, ok func(key string, value gjson.Result) bool) bool {
	all := true
	container.ForEach(func(key, value gjson.Result) bool {
		all = ok(key.Str, value)
		return all
	})
	return all
}

// covers reports whether set owns every leaf of value.
func covers(set, value gjson.Result) bool {
	switch {
	case !set.Exists():
		return isEmpty(value)
	case set.Raw == "{}" || value.Type != gjson.JSON:
		return true // owned as a whole
	case value.IsObject():
		owned := set.Map()
		return eachMember(value, func(key string, member gjson.Result) bool { return covers(owned["f:"+key], member) })
	}
	return eachMember(value, func(_ string, item gjson.Result) bool {
		return !eachMember(set, func(name string, owned gjson.Result) bool { return !identifies(name, item) || !covers(owned, item) })
	})
}

// isEmpty reports whether a value has no leaf that an apply would own.
func isEmpty(value gjson.Result) bool {
	return value.Type == gjson.Null || value.Type == gjson.JSON && eachMember(value, func(_ string, member gjson.Result) bool { return isEmpty(member) })
}

// identifies reports whether a set's member stands for a list item: by value, or
// by key fields, of which the item may leave those with defaults out.
func identifies(name string, item gjson.Result) bool {
	if value, ok := strings.CutPrefix(name, "v:"); ok {
		return rawjson.Same(gjson.Parse(value), item)
	}
	keys, ok := strings.CutPrefix(name, "k:")
	return ok && eachMember(gjson.Parse(keys), func(key string, value gjson.Result) bool {
		given := rawjson.Member(item, key)
		return !given.Exists() || rawjson.Same(given, value)
	})
}
