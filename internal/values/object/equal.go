package object

import "go.starlark.net/starlark"

// Equal compares content at any depth. Unlike starlark.Equal, it takes an
// AttrDict and a dict with the same items to be equal.
func Equal(x, y starlark.Value) (bool, error) { return equal(x, y, 0) }

func equal(x, y starlark.Value, depth int) (bool, error) {
	if depth > MaxDepth {
		return false, errTooDeep()
	}
	switch x := x.(type) {
	case View:
		return equal(x.Shown(), y, depth)
	case *Dict, *starlark.Dict:
		switch y := y.(type) {
		case View:
			return equalMappings(x.(mapping), y.Shown(), depth)
		case *Dict, *starlark.Dict:
			return equalMappings(x.(mapping), y.(mapping), depth)
		}
	case *starlark.List:
		if y, ok := y.(*starlark.List); ok {
			if x == y {
				return true, nil
			}
			return equalSequences(x, y, depth)
		}
	case starlark.Tuple:
		if y, ok := y.(starlark.Tuple); ok {
			return equalSequences(x, y, depth)
		}
	case *Record:
		if y, ok := y.(*Record); ok && x.typeName == y.typeName {
			return equalMappings(&x.fields, &y.fields, depth)
		}
	default:
		return starlark.Equal(x, y)
	}
	return false, nil
}

type mapping interface {
	starlark.IterableMapping
	Len() int
}

func equalMappings(x, y mapping, depth int) (bool, error) {
	a, _ := x.(*Dict)
	b, _ := y.(*Dict)
	if x == y || a != nil && b != nil && a.raw != "" && a.raw == b.raw {
		return true, nil
	}
	if x.Len() != y.Len() {
		return false, nil
	}
	for _, item := range x.Items() {
		if b != nil && b.find(item[0]) < 0 {
			return false, nil // Get would make up empty labels
		}
		other, found, err := y.Get(item[0])
		if !found {
			return false, err
		}
		if same, err := equal(item[1], other, depth+1); !same {
			return false, err
		}
	}
	return true, nil
}

func equalSequences(x, y starlark.Indexable, depth int) (bool, error) {
	if x.Len() != y.Len() {
		return false, nil
	}
	for i := range x.Len() {
		if same, err := equal(x.Index(i), y.Index(i), depth+1); !same {
			return false, err
		}
	}
	return true, nil
}
