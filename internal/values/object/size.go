package object

import (
	"maps"
	"slices"
	"unsafe"

	"go.starlark.net/starlark"
)

// Rough sizes in bytes, besides what a value holds.
const (
	slotSize      = 16  // a place in a list, or a boxed scalar
	entrySize     = 96  // a place in a hash table
	hashTableSize = 512 // a table comes with its first bucket
	// longText is the length from which a text that is held twice counts once.
	longText = 256
)

// A Store is a value with a lock of its own, which [Freeze] leaves alone.
type Store interface {
	// Stored returns the keys and values as pairs.
	Stored() []starlark.Tuple
}

// Size estimates the bytes that are reachable from roots, including the globals
// of every function it meets. Like any read, it needs the values to be frozen or
// to be the caller's alone.
func Size(roots ...starlark.Value) uint64 {
	s := scale{
		seen: map[starlark.Value]bool{}, modules: map[*starlark.Module]bool{},
		tuples: map[*starlark.Value]bool{}, texts: map[*byte]int{},
	}
	s.add(roots)
	for len(s.pending) > 0 {
		v := s.pending[len(s.pending)-1]
		s.pending = s.pending[:len(s.pending)-1]
		s.weigh(v)
	}
	return uint64(s.total)
}

// A scale adds up values, each once.
type scale struct {
	total   int
	pending []starlark.Value

	seen    map[starlark.Value]bool
	modules map[*starlark.Module]bool
	tuples  map[*starlark.Value]bool // by their first element
	texts   map[*byte]int            // the length counted from each start
}

func (s *scale) add(values []starlark.Value) {
	s.total += slotSize * len(values)
	s.pending = append(s.pending, values...)
}

func (s *scale) weigh(v starlark.Value) {
	switch v := v.(type) {
	case nil, starlark.NoneType, starlark.Bool:
	case starlark.String:
		s.addText(string(v))
	case starlark.Bytes:
		s.addText(string(v))
	case starlark.Tuple:
		if len(v) > 0 && !s.tuples[&v[0]] {
			s.tuples[&v[0]] = true
			s.add(v)
		}
	case *starlark.Function, *starlark.Builtin, *starlark.List, *starlark.Dict, *starlark.Set, *Dict, *Record, Holder, Store:
		if !s.seen[v] {
			s.seen[v] = true
			s.add(held(v))
			s.weighRest(v)
		}
	default:
		s.total += slotSize
	}
}

// weighRest adds what a container has besides the values that held returns.
func (s *scale) weighRest(v starlark.Value) {
	switch v := v.(type) {
	case *starlark.Function:
		if !s.modules[v.Module()] {
			s.modules[v.Module()] = true
			s.add(slices.Collect(maps.Values(v.Globals())))
		}
	case *starlark.Dict:
		s.total += hashTableSize + entrySize*v.Len()
	case *starlark.Set:
		s.total += hashTableSize + entrySize*v.Len()
	case *Record:
		s.weighRest(&v.fields)
	case *Dict:
		s.total += entrySize * (1 + len(v.entries))
		s.addText(v.raw)
		for _, e := range v.entries {
			s.addText(e.raw)
		}
	case Store:
		for _, pair := range v.Stored() {
			s.total += entrySize
			s.add(pair)
		}
	}
}

func (s *scale) addText(text string) {
	s.total += slotSize
	if len(text) < longText {
		s.total += len(text)
		return
	}
	start := unsafe.StringData(text)
	if more := len(text) - s.texts[start]; more > 0 {
		s.total += more
		s.texts[start] = len(text)
	}
}
