package object

import "go.starlark.net/starlark"

// Clone returns a deep, unfrozen copy of the containers in v.
func Clone(v starlark.Value) (starlark.Value, error) { return clone(v, false, 0) }

// Plain is Clone with every AttrDict turned into a dict.
func Plain(v starlark.Value) (starlark.Value, error) { return clone(v, true, 0) }

func clone(v starlark.Value, plain bool, depth int) (starlark.Value, error) {
	if depth > MaxDepth {
		return nil, errTooDeep()
	}
	switch v := v.(type) {
	case *Dict:
		if plain {
			return cloneItems(starlark.NewDict(v.Len()), v, plain, depth)
		}
		if v.raw != "" {
			return &Dict{raw: v.raw, isMetadata: v.isMetadata}, nil
		}
		if v.cuts != nil {
			return &Dict{raw: v.cuts.text, isMetadata: v.isMetadata}, nil
		}
		return cloneItems(&Dict{isMetadata: v.isMetadata}, v, plain, depth)
	case *starlark.Dict:
		return cloneItems(starlark.NewDict(v.Len()), v, plain, depth)
	case *Record:
		record := &Record{typeName: v.typeName, falsy: v.falsy}
		_, err := cloneItems(&record.fields, &v.fields, plain, depth)
		return record, err
	case *starlark.List:
		items, err := cloneElements(v, plain, depth)
		return starlark.NewList(items), err
	case starlark.Tuple:
		return cloneElements(v, plain, depth)
	case *starlark.Set:
		iter := starlark.Tuple{}.Iterate()
		defer iter.Done()
		return v.Union(iter)
	}
	return v, nil
}

func cloneItems(to starlark.HasSetKey, from starlark.IterableMapping, plain bool, depth int) (starlark.Value, error) {
	for _, item := range from.Items() {
		value, err := clone(item[1], plain, depth+1)
		if err != nil {
			return nil, err
		}
		if err := to.SetKey(item[0], value); err != nil {
			return nil, err
		}
	}
	return to, nil
}

func cloneElements(from starlark.Indexable, plain bool, depth int) (starlark.Tuple, error) {
	items := make(starlark.Tuple, from.Len())
	for i := range items {
		var err error
		if items[i], err = clone(from.Index(i), plain, depth+1); err != nil {
			return nil, err
		}
	}
	return items, nil
}
