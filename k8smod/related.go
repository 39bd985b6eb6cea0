package k8smod

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"kite/internal/kube"
	"kite/runtime"
)

// relatedEntry declares an entry of watch_related as if it were a call, so that
// a tuple and a dict get the same checks.
var relatedEntry = &runtime.Builtin{
	Name:     "entry",
	Params:   []runtime.Param{kindType.Arg("kind"), oneArgument.Opt("map_func")},
	Keywords: []runtime.Param{oneArgument.Opt("map"), scopesType.Opt("namespace"), labelsType.Opt("labels"), fieldsType.Opt("field_selector")},
}

var relatedType = &runtime.Type{Name: "list of (kind, fn)", Check: func(v starlark.Value) error {
	_, err := RelatedEntries(v)
	return err
}}

// RelatedEntries returns the entries of a watch_related argument. Each has kind,
// namespace, labels, field_selector, and one of map_func and map.
func RelatedEntries(v starlark.Value) (entries []*runtime.Call, _ error) {
	items, ok := sequence(v)
	if !ok && v != nil {
		return nil, runtime.WrongType(v, "list")
	}
	for i, item := range items {
		entry, err := bindRelated(item)
		if err != nil {
			return nil, fmt.Errorf("entry %d: %w", i, err)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func bindRelated(item starlark.Value) (*runtime.Call, error) {
	args, ok := sequence(item)
	var keywords []starlark.Tuple
	if mapping, isMapping := item.(starlark.IterableMapping); isMapping {
		for key, value := range starlark.Entries(mapping) {
			keywords = append(keywords, starlark.Tuple{starlark.String(runtime.Display(key)), value})
		}
	} else if !ok {
		return nil, runtime.WrongType(item, `(kind, fn) or {"kind": kind, "map": fn}`)
	}
	entry, err := relatedEntry.Bind(args, keywords)
	if err == nil && entry.Has("map") == entry.Has("map_func") {
		err = errors.New("needs one function, as map or map_func")
	}
	return entry, err
}

func mapFunction(entry *runtime.Call) starlark.Callable {
	if entry.Has("map") {
		return entry.Callable("map")
	}
	return entry.Callable("map_func")
}

func mapperOf(callback *runtime.Callback) func(context.Context, *kube.Object) ([]kube.Key, error) {
	return func(ctx context.Context, obj *kube.Object) (keys []kube.Key, _ error) {
		err := invoke(ctx, callback, starlark.Tuple{view(obj)}, func(v starlark.Value) (err error) {
			keys, err = readKeys(v)
			return err
		})
		return keys, err
	}
}

func readKeys(v starlark.Value) (keys []kube.Key, _ error) {
	items, isList := sequence(v)
	if !isList {
		items = []starlark.Value{v}
	}
	for _, item := range items {
		if !item.Truth() {
			continue
		}
		key, err := readKey(item)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func readKey(v starlark.Value) (kube.Key, error) {
	if text, ok := v.(starlark.String); ok {
		if namespace, name, qualified := strings.Cut(string(text), "/"); qualified {
			return kube.Key{Namespace: namespace, Name: name}, nil
		}
		return kube.Key{Name: string(text)}, nil
	}
	if checkObject(v) == nil {
		obj, err := parseObject(v)
		switch {
		case err != nil:
			return kube.Key{}, err
		case obj.Name != "":
			return obj.Key, nil
		case obj.Get("name").Str != "":
			return kube.Key{Namespace: obj.Get("namespace").Str, Name: obj.Get("name").Str}, nil
		}
	}
	return kube.Key{}, fmt.Errorf(`returned %s; a map function returns None, or one or a list of "name", "namespace/name", {"name": ..., "namespace": ...} and objects`, v.Type())
}
