// Package testmod is the test module of scripts, and the [Suite] that runs test
// files for "kite test". It knows no real cluster: its caller supplies the modules.
package testmod

import (
	"go.starlark.net/starlark"

	"kite/internal/values/object"
	"kite/runtime"
)

// Module returns the test module. It has no state of its own.
func Module() *runtime.Module { return module }

var (
	gotParam     = runtime.Any.Arg("got")
	wantParam    = runtime.Any.Arg("want")
	messageParam = runtime.String.Opt("msg")
	fnParam      = runtime.Func("fn()", 0).Arg("fn")
)

var module = &runtime.Module{
	Name:    "test",
	Doc:     "Assertions and helpers for `kite test`. A failed assertion raises an error, with `msg` in front if given.",
	Globals: []string{"assert", "assert_equal", "assert_not_equal", "assert_contains", "assert_true", "assert_false", "skip"},
	Classes: []*runtime.Class{clusterClass, serverClass, scriptClass},
	Builtins: []*runtime.Builtin{
		{
			Name: "assert", Doc: "Fails unless `cond` is true. `msg` is a `sprintf` format for `args`.",
			Effect: runtime.Local,
			Params: []runtime.Param{runtime.Any.Arg("cond"), messageParam}, Rest: "args",
			NoTry: true, Run: assertion(truthOf("cond", true)),
		},
		{
			Name: "assert_equal", Doc: "Fails unless `got == want`, and shows the difference.",
			Effect: runtime.Local,
			Params: []runtime.Param{gotParam, wantParam, messageParam}, NoTry: true, Run: assertion(equal),
		},
		{
			Name: "assert_not_equal", Doc: "Fails if `got == want`.",
			Effect: runtime.Local,
			Params: []runtime.Param{gotParam, wantParam, messageParam}, NoTry: true, Run: assertion(notEqual),
		},
		{
			Name: "assert_contains", Doc: "Fails unless `needle in haystack`.",
			Effect: runtime.Local,
			Params: []runtime.Param{runtime.Any.Arg("haystack"), runtime.Any.Arg("needle"), messageParam}, NoTry: true, Run: assertion(contains),
		},
		{
			Name: "assert_true", Doc: "Fails unless `got` is true.",
			Effect: runtime.Local,
			Params: []runtime.Param{gotParam, messageParam}, NoTry: true, Run: assertion(truthOf("got", true)),
		},
		{
			Name: "assert_false", Doc: "Fails if `got` is true.",
			Effect: runtime.Local,
			Params: []runtime.Param{gotParam, messageParam}, NoTry: true, Run: assertion(truthOf("got", false)),
		},
		{
			Name: "fails", Doc: "Fails unless `fn()` raises an error that contains `text`, and returns that error's message.",
			Effect: runtime.Local,
			Params: []runtime.Param{fnParam, runtime.String.Opt("text")}, NoTry: true, Run: fails,
		},
		{
			Name: "fail", Doc: "Fails the test.",
			Effect: runtime.Local,
			Params: []runtime.Param{runtime.String.Arg("msg")}, NoTry: true,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				return nil, &runtime.Failure{Message: c.String("msg"), Retry: true}
			},
		},
		{
			Name: "skip", Doc: "Ends the test as skipped.",
			Effect: runtime.Local,
			Params: []runtime.Param{runtime.String.Opt("reason")}, NoTry: true,
			Run: func(c *runtime.Call) (starlark.Value, error) { return nil, skipped(c.String("reason")) },
		},
		{
			Name:   "eventually",
			Doc:    "Calls `fn()` until it returns something true, or passes its assertions and returns `None`, and returns that. At `timeout` it fails with the last error.",
			Effect: runtime.Local,
			Params: []runtime.Param{
				fnParam, runtime.Duration.Default("timeout", starlark.String("30s")), runtime.Duration.Default("interval", starlark.String("100ms")),
			},
			NoTry: true, Run: eventually,
		},
		{
			Name: "object", Doc: "Returns a copy of `manifest` that reads like an object from the cluster, to pass to a handler.",
			Effect: runtime.Local,
			Params: []runtime.Param{runtime.Any.Arg("manifest")}, NoTry: true, Run: asObject,
		},
		roundTripBuiltin,
		clusterBuiltin, httpBuiltin, setTimeBuiltin, startBuiltin, hasClusterBuiltin,
	},
}

// skipped is the error with which skip ends a test. It holds the reason.
type skipped string

func (s skipped) Error() string { return "skipped: " + string(s) }

func asObject(c *runtime.Call) (starlark.Value, error) {
	text, err := object.ToJSON(c.Value("manifest"))
	if err != nil {
		return nil, err
	}
	return object.FromJSON(text), nil
}
