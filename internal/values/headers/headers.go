// Package headers is the script's view of HTTP headers: a read-only dict that finds a name in any case.
package headers

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// view has its keys spelt like Content-Type.
type view struct{ *starlark.Dict }

// New returns the view of a header. The values of a repeated name are joined by commas.
func New(header http.Header) starlark.Value {
	dict := starlark.NewDict(len(header))
	for _, name := range slices.Sorted(maps.Keys(header)) {
		_ = dict.SetKey(starlark.String(name), starlark.String(strings.Join(header[name], ", "))) // a new dict takes any string
	}
	dict.Freeze()
	return view{dict}
}

func (v view) Type() string              { return "headers" }
func (v view) JSONValue() starlark.Value { return v.Dict }
func (v view) Shown() *starlark.Dict     { return v.Dict }

// Binary makes | give a plain dict.
func (v view) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	switch {
	case op != syntax.PIPE:
		return nil, nil
	case side == starlark.Left:
		return starlark.Binary(op, v.Dict, other)
	}
	return starlark.Binary(op, other, v.Dict)
}

func (v view) CompareSameType(op syntax.Token, other starlark.Value, depth int) (bool, error) {
	return v.Dict.CompareSameType(op, other.(view).Dict, depth)
}

func (v view) Get(key starlark.Value) (starlark.Value, bool, error) {
	if name, ok := key.(starlark.String); ok {
		key = starlark.String(http.CanonicalHeaderKey(string(name)))
	}
	return v.Dict.Get(key)
}

func (v view) Attr(name string) (starlark.Value, error) {
	if name != "get" {
		return v.Dict.Attr(name)
	}
	return starlark.NewBuiltin(name, v.get), nil
}

func (v view) get(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var key, fallback starlark.Value = nil, starlark.None
	if err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 1, &key, &fallback); err != nil {
		return nil, err
	}
	if value, found, err := v.Get(key); found || err != nil {
		return value, err
	}
	return fallback, nil
}
