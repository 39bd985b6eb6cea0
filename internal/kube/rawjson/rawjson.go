// Package rawjson reads and edits JSON as text, without decoding it.
package rawjson

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// Quote returns s as a JSON string.
func Quote(s string) string { return string(gjson.AppendJSONString(nil, s)) }

// Encode returns the JSON of a value that cannot fail to marshal.
func Encode(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// Member returns a member of a JSON mapping, whatever characters its key has.
func Member(mapping gjson.Result, key string) (found gjson.Result) {
	if mapping.IsObject() {
		mapping.ForEach(func(k, value gjson.Result) bool {
			if k.Str == key {
				found = value
			}
			return k.Str != key
		})
	}
	return found
}

// A Path leads to a value within an object. A list index is its number.
type Path []string

func (p Path) String() string { return strings.Join(p, ".") }

// In returns the value that the path leads to.
func (p Path) In(value gjson.Result) gjson.Result {
	for _, step := range p {
		if value.IsArray() {
			value = value.Get(gjson.Escape(step))
		} else {
			value = Member(value, step)
		}
	}
	return value
}

// Differences lists the paths at which two values differ. Lists of different lengths differ as a whole.
func Differences(a, b gjson.Result) []Path { return differences(a, b, nil, nil) }

// Same reports whether two values are equal, whatever their key order.
// A null member is the same as none.
func Same(a, b gjson.Result) bool { return len(differences(a, b, nil, nil)) == 0 }

func differences(a, b gjson.Result, at Path, found []Path) []Path {
	switch {
	case a.Raw == b.Raw:
		return found
	case a.IsObject() && b.IsObject(), a.IsObject() && b.Type == gjson.Null, a.Type == gjson.Null && b.IsObject():
		count := len(found)
		// Such a map stays on the stack while it is small, unlike the one that b.Map returns.
		others := map[string]string{}
		if b.IsObject() {
			b.ForEach(func(key, value gjson.Result) bool {
				others[key.Str] = value.Raw
				return true
			})
		}
		if a.IsObject() {
			a.ForEach(func(key, value gjson.Result) bool {
				if other := others[key.Str]; other != value.Raw {
					found = differences(value, gjson.Parse(other), append(at, key.Str), found)
				}
				delete(others, key.Str)
				return true
			})
		}
		for key, value := range others {
			found = differences(gjson.Result{}, gjson.Parse(value), append(at, key), found)
		}
		if len(found) > count || a.Type == b.Type {
			return found
		}
	case a.IsArray() && b.IsArray():
		if as, bs := a.Array(), b.Array(); len(as) == len(bs) {
			for i := range as {
				found = differences(as[i], bs[i], append(at, strconv.Itoa(i)), found)
			}
			return found
		}
	case a.Type != b.Type || a.Type == gjson.JSON:
	case a.Type == gjson.Number:
		if a.Num == b.Num && a.Int() == b.Int() {
			return found
		}
	case a.Str == b.Str:
		return found
	}
	return append(found, slices.Clone(at))
}

// Replacing returns the merge patch that turns before into after: after itself,
// with null for each key that only before has.
func Replacing(before, after gjson.Result) json.RawMessage {
	if !before.IsObject() || !after.IsObject() {
		return json.RawMessage(after.Raw)
	}
	patch := map[string]json.RawMessage{}
	old := before.Map()
	for key := range old {
		patch[key] = nil
	}
	for key, value := range after.Map() {
		patch[key] = Replacing(old[key], value)
	}
	return json.RawMessage(Encode(patch))
}

// Set returns text with the JSON value raw at a fixed gjson path.
func Set(text, path, raw string) string {
	// This fails only for a malformed path or one that leads through a list.
	if edited, err := sjson.SetRaw(text, path, raw); err == nil {
		return edited
	}
	return text
}

// Delete returns text without the value at a fixed gjson path.
func Delete(text, path string) string {
	if edited, err := sjson.Delete(text, path); err == nil {
		return edited
	}
	return text
}

// Copy returns to with the value that from has at a path, or without one if from has none.
func Copy(to, from, path string) string {
	if value := gjson.Get(from, path); value.Exists() {
		return Set(to, path, value.Raw)
	}
	return Delete(to, path)
}
