package kube

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/kube/rawjson"
)

// AccountsFor reports whether the write accounts for every difference between two
// consecutive versions. The version in its reply proves nothing alone:
//  1. Someone else changes the object.
//  2. The write arrives, and changes nothing.
//  3. The server answers it with the other's version.
func (w *Write) AccountsFor(before, after *Object) bool {
	before, after = Alike(before, after)
	body, result := gjson.Parse(w.Body), gjson.Parse(after.JSON)
	changed, hidden := differences(before, after)
	if slices.ContainsFunc(hidden, func(mapping rawjson.Path) bool { return !w.reachesCut(body, mapping.In(result), mapping) }) {
		return false
	}
	return !slices.ContainsFunc(changed, func(path rawjson.Path) bool {
		if w.Verb == JSONPatch {
			return !slices.ContainsFunc(body.Array(), func(op gjson.Result) bool { return touches(op, path) })
		}
		return !w.sets(body, result, path)
	})
}

// reachesCut reports whether the write is about a member that the trimmed mapping at a path does not show.
func (w *Write) reachesCut(body, mapping gjson.Result, at rawjson.Path) bool {
	isCut := func(name string) bool { return !rawjson.Member(mapping, name).Exists() }
	if w.Verb == JSONPatch {
		return slices.ContainsFunc(body.Array(), func(op gjson.Result) bool {
			steps := strings.Split(op.Get("path").Str, "/")[1:]
			return touches(op, at) && (len(steps) <= len(at) || isCut(pointerEscapes.Replace(steps[len(at)])))
		})
	}
	for _, step := range at {
		if !body.IsObject() {
			return body.Exists() // a list, whose items may have moved
		}
		body = rawjson.Member(body, step)
	}
	if !body.IsObject() {
		return body.Exists()
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(body.Map())), isCut)
}

// sets reports whether the body of a merge, strategic or apply patch says
// something about path. result is the patched object.
func (w *Write) sets(body, result gjson.Result, path rawjson.Path) bool {
	for _, step := range path {
		result = rawjson.Path{step}.In(result)
		switch {
		case body.IsObject():
			body = rawjson.Member(body, step)
		case body.IsArray() && w.Verb != MergePatch && result.Get("name").Exists():
			// Such a list is merged by name, and the other entries are not ours.
			entries := body.Array()
			i := slices.IndexFunc(entries, func(entry gjson.Result) bool { return entry.Get("name").Str == result.Get("name").Str })
			if i < 0 {
				return false
			}
			body = entries[i]
		default:
			return body.Exists()
		}
	}
	return body.Exists()
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// touches reports whether a JSON patch operation can change the value at path.
func touches(op gjson.Result, path rawjson.Path) bool {
	verb := op.Get("op").Str
	if verb == "test" {
		return false
	}
	return slices.ContainsFunc([]gjson.Result{op.Get("path"), op.Get("from")}, func(pointer gjson.Result) bool {
		steps := strings.Split(pointer.Str, "/")[1:]
		for i := range min(len(steps), len(path)) {
			if pointerEscapes.Replace(steps[i]) != path[i] {
				return false
			}
		}
		return pointer.Exists()
	})
}
