package flow

import (
	"slices"

	"go.starlark.net/starlark"

	"kite/internal/values/object"
)

// atPath is the result of a builtin whose parameters are a value, a path into it, and a default.
func (s Site) atPath(c *Call) Set {
	params := c.Builtin.Params
	values, paths, fallback := c.Arg(params[0].Name), c.Arg(params[1].Name), c.Arg(params[2].Name)
	texts, more := paths.Strings()
	if more || len(texts) < len(paths) {
		s.Escape(values)
		return Union(Anything, fallback)
	}
	found := fallback
	for _, text := range texts {
		if path, err := object.ParsePath(starlark.String(text)); err == nil {
			reached := s.follow(values, path)
			if !slices.Equal(fallback, None) { // or else an absent field is None here too
				reached = reached.present()
			}
			found = Union(found, reached)
		}
	}
	return found
}

// follow returns what is at the path, other than None.
func (s Site) follow(values Set, path object.Path) Set {
	for _, step := range path {
		if key, isKey := step.(starlark.String); isKey && !slices.Contains(dictMethods, string(key)) {
			values = s.attribute(values, string(key))
		} else {
			values = index(values, s.frame.Lift(step), nil)
		}
		values = slices.DeleteFunc(slices.Clone(values), func(v Value) bool { return v == None[0] })
	}
	return values
}
