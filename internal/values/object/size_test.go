package object_test

import (
	"testing"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/values/object"
)

func TestSize(t *testing.T) {
	const mb = 1_000_000
	parse := starlark.NewBuiltin("parse", func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		return object.DictFromJSON(string(args[0].(starlark.String))), nil
	})
	for script, want := range map[string]uint64{
		`x = ["x" * mb for _ in range(3)]`:               3,
		`x = ["x" * mb] * 100`:                           1,
		`x = {"k" * mb: set(["v" * mb])}`:                2,
		`x = ["x" * mb]; x.append(x)`:                    1,
		`x = (lambda kept: lambda: kept)("x" * mb)`:      1,
		`x = parse('{"a": "' + "x" * mb + '"}')`:         1,
		`x = parse('{"a": "' + "x" * mb + '"}'); len(x)`: 1,
		"x = (1,)\nfor _ in range(99): x = (x, x)":       0,
	} {
		options := &syntax.FileOptions{Set: true, TopLevelControl: true, GlobalReassign: true}
		predeclared := starlark.StringDict{"mb": starlark.MakeInt(mb), "parse": parse}
		_, program, err := starlark.SourceProgramOptions(options, "x.star", script+"\ndef root(): pass", predeclared.Has)
		if err != nil {
			t.Fatal(err)
		}
		globals, err := program.Init(new(starlark.Thread), predeclared)
		if err != nil {
			t.Fatal(err)
		}
		if got := object.Size(globals["root"]); got/mb != want {
			t.Errorf("%s: got %d bytes, want about %d MB", script, got, want)
		}
	}
}
