// Package object is the script's view of JSON.
//
// [FromJSON] turns trusted JSON text into script values without decoding it: a
// mapping becomes a [Dict], which scans one level of the text when it is first
// read. The text is an immutable string, so a script's edits never reach the
// cache it came from. [ToJSON] goes the other way, and copies the parts that
// the script never opened as they are.
//
// [Equal], [Clone], [Freeze] and printing cover plain Starlark containers too,
// and are safe on cyclic values.
package object

import "go.starlark.net/starlark"

// MaxDepth is the deepest nesting that is converted, compared or copied.
const MaxDepth = 200

// A Convertible is a script value that stands for plain data in JSON.
type Convertible interface {
	starlark.Value
	JSONValue() starlark.Value
}

// A View finds keys in a way of its own, and is otherwise equal to the dict that it shows.
type View interface {
	starlark.Mapping
	Shown() *starlark.Dict
}

// A Holder is a script value that refers to other script values.
// [Freeze] needs to see them.
type Holder interface {
	starlark.Value
	Held() []starlark.Value
}
