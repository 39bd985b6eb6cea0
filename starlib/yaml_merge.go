package starlib

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"kite/internal/values/object"
	"kite/runtime"
)

var mergeBuiltin = &runtime.Builtin{
	Name:   "merge",
	Doc:    "Returns a copy of `base` with the patches merged in. `None` deletes a key; `by_key` merges list items with the same `list_key`.",
	Effect: runtime.Pure,
	Params: []runtime.Param{runtime.Dict.Arg("base")}, Rest: "patches",
	Keywords: []runtime.Param{
		runtime.OneOf("replace", "append", "by_key").Default("list_mode", starlark.String("replace")),
		runtime.String.Opt("list_key"),
	},
	Run: func(c *runtime.Call) (starlark.Value, error) {
		m := merger{strings.ToLower(c.String("list_mode")), starlark.String(c.String("list_key"))}
		if (m.listMode == "by_key") != (m.listKey != "") {
			return nil, errors.New(`list_mode="by_key" and list_key go together`)
		}
		merged, err := object.Plain(c.Value("base"))
		if err != nil {
			return nil, err
		}
		for i, patch := range c.Rest {
			if err := runtime.Dict.Check(patch); err != nil {
				return nil, fmt.Errorf("patch %d: %w", i+1, err)
			}
			if patch, err = object.Plain(patch); err != nil {
				return nil, err
			}
			merged = m.merge(merged, patch)
		}
		return merged, nil
	},
}

// A merger works in place on private copies, whose keys are known to be hashable.
type merger struct {
	listMode string
	listKey  starlark.String
}

func (m merger) merge(base, patch starlark.Value) starlark.Value {
	switch patch := patch.(type) {
	case *starlark.Dict:
		merged, ok := base.(*starlark.Dict)
		if !ok {
			merged = new(starlark.Dict)
		}
		for key, value := range patch.Entries() {
			if value == starlark.None {
				_, _, _ = merged.Delete(key)
				continue
			}
			old, _, _ := merged.Get(key)
			_ = merged.SetKey(key, m.merge(old, value))
		}
		return merged
	case *starlark.List:
		if base, ok := base.(*starlark.List); ok && m.listMode != "replace" {
			return m.mergeLists(slices.Collect(base.Elements()), patch)
		}
	}
	return patch
}

func (m merger) mergeLists(items []starlark.Value, patch *starlark.List) *starlark.List {
	positions := map[string]int{}
	for i, item := range slices.Backward(items) {
		positions[m.identity(item)] = i
	}
	delete(positions, "")
	for item := range patch.Elements() {
		if i, ok := positions[m.identity(item)]; ok {
			items[i] = m.merge(items[i], item)
		} else {
			items = append(items, item)
		}
	}
	return starlark.NewList(items)
}

// identity returns the item's list key as text, or "" if it has none.
func (m merger) identity(item starlark.Value) string {
	if dict, ok := item.(*starlark.Dict); ok && m.listKey != "" {
		if id, found, _ := dict.Get(m.listKey); found {
			return id.String()
		}
	}
	return ""
}
