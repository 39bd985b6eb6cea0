// Package trim cuts JSON down to the fields that somebody reads. What it leaves says where something is missing,
// so that a reader can tell a field that was cut from one that was never there.
package trim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Fields says what to keep of a value. Nil keeps all of it. The zero value keeps a scalar, the length
// of a list, and whether a mapping is empty. Fields never change once they are in use.
type Fields struct {
	// Whole keeps all of the value, and Why may say who wants that.
	Whole bool
	Why   string
	// Named is what to keep of single members of a mapping.
	Named map[string]*Fields
	// Each is what to keep of every item of a list, or every member of a mapping. Here nil keeps no member.
	Each *Fields
	// Prefix, if set, keeps the members whose names begin with it.
	Prefix string
	// Asked, for a named member, has its absence recorded.
	Asked bool
	// Unseen says that the other members may never have arrived, so that they leave no digest.
	Unseen bool
}

// At returns the fields that keep just leaf, at a path.
func At(leaf *Fields, path ...string) *Fields {
	for _, name := range slices.Backward(path) {
		leaf = &Fields{Named: map[string]*Fields{name: leaf}}
	}
	return leaf
}

// IsWhole reports whether nothing is cut.
func (f *Fields) IsWhole() bool { return f == nil || f.Whole }

// Union returns what keeps both a and b. Each of its named members also has what Each has.
func Union(a, b *Fields) *Fields {
	if a == nil || b == nil {
		return nil
	}
	both := &Fields{Whole: a.Whole || b.Whole, Why: cmp.Or(a.Why, b.Why), Asked: a.Asked || b.Asked}
	if both.Whole {
		return both
	}
	both.Each, both.Prefix = either(a.Each, b.Each), cmp.Or(a.Prefix, b.Prefix)
	if a.Prefix != "" && b.Prefix != "" && a.Prefix != b.Prefix {
		both.Whole = true
		return both
	}
	both.Named = map[string]*Fields{}
	for _, named := range []map[string]*Fields{a.Named, b.Named} {
		for name := range named {
			if both.Named[name] == nil {
				both.Named[name] = either(either(a.Named[name], b.Named[name]), both.forAny(name))
			}
		}
	}
	return both
}

// either is Union for fields where nil keeps nothing.
func either(a, b *Fields) *Fields {
	if a == nil && b == nil {
		return nil
	}
	return Union(cmp.Or(a, nothing), cmp.Or(b, nothing))
}

var (
	nothing    = new(Fields)
	everything = &Fields{Whole: true}
)

// member returns what to keep of a member, or nil if it is cut.
func (f *Fields) member(name string) *Fields {
	if named := f.Named[name]; named != nil {
		return named
	}
	return f.forAny(name)
}

// forAny returns what is kept of a member whether or not it is named.
func (f *Fields) forAny(name string) *Fields {
	if f.Prefix != "" && strings.HasPrefix(name, f.Prefix) {
		return everything
	}
	return f.Each
}

// Covers reports whether f keeps all that other does.
func (f *Fields) Covers(other *Fields) bool {
	switch {
	case f.IsWhole(), f == other:
		return true
	case other.IsWhole(), other.Prefix != "" && other.Prefix != f.Prefix:
		return false
	case other.Each != nil && (f.Each == nil || !f.Each.Covers(other.Each)):
		return false
	}
	for name, wanted := range other.Named {
		kept := f.member(name)
		if kept == nil || !kept.Covers(wanted) || wanted.Asked && !kept.Asked && f.Each == nil {
			return false
		}
	}
	return true
}

// Paths lists the ends of what is kept, in order, such as "spec.containers[].image".
func (f *Fields) Paths() []string { return f.paths("", nil) }

func (f *Fields) paths(at string, found []string) []string {
	if f.IsWhole() || f.Each == nil && f.Prefix == "" && len(f.Named) == 0 {
		if at == "" {
			return found
		}
		return append(found, strings.TrimPrefix(at, "."))
	}
	if f.Each != nil {
		found = f.Each.paths(at+"[]", found)
	}
	if f.Prefix != "" {
		found = everything.paths(at+"."+f.Prefix+"*", found)
	}
	for _, name := range slices.Sorted(maps.Keys(f.Named)) {
		found = f.Named[name].paths(at+"."+name, found)
	}
	return found
}
