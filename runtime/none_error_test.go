package runtime_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"kite/internal/testing/scripttest"
	"kite/internal/values/object"
	"kite/runtime"
)

var clusterObjects = []*runtime.Module{{Builtins: []*runtime.Builtin{{
	Name: "cluster_object", Params: []runtime.Param{runtime.String.Arg("json")},
	Run: func(c *runtime.Call) (starlark.Value, error) { return object.FromJSON(c.String("json")), nil },
}}}}

func TestAbsentFields(t *testing.T) {
	t.Parallel()
	scripttest.Run(t, "testdata/fields.star", scripttest.Config{Modules: func(*testing.T) []*runtime.Module { return clusterObjects }})
}

func TestErrorAboutNoneNamesThePath(t *testing.T) {
	t.Parallel()
	const header = `d = cluster_object('{"spec": {"n": 1, "s": "a", "list": [{}, {}]}, "status": {}}')` + "\n"
	// An empty value says that nothing may be added to the error.
	for script, want := range map[string]string{
		`d.status.ready > 2`:                                "d.status.ready is absent or None",
		`d.spec.n <= d.status.ready`:                        "d.status.ready is absent or None",
		`d.status.ready * d.spec.n`:                         "d.status.ready is absent or None",
		`d.spec.s + "-" + d.spec.x + d.spec.s`:              "d.spec.x is absent or None",
		`"é" + d.spec.x`:                                    "d.spec.x is absent or None",
		`-d.spec.x`:                                         "d.spec.x is absent or None",
		`d.spec.x += 1`:                                     "d.spec.x is absent or None",
		`d.spec.n += d.spec.x`:                              "d.spec.x is absent or None",
		`d.sepc.replicas`:                                   "d.sepc is absent or None",
		`d.spec.list[0].image.split(":")`:                   "d.spec.list[0].image is absent or None",
		`d.spec.x.y = 1`:                                    "d.spec.x is absent or None",
		`d.spec.x["y"] = 1`:                                 "d.spec.x is absent or None",
		`d.spec.x[d.spec.n]`:                                "d.spec.x is absent or None",
		`d.spec.list[d.spec.x]`:                             "d.spec.x is absent or None",
		`{"a": 1}[d.spec.x]`:                                "d.spec.x is absent or None",
		`d.spec.x[:1]`:                                      "d.spec.x is absent or None",
		`d.spec.s in d.spec.x`:                              "d.spec.x is absent or None",
		`"a" not in d.spec.x`:                               "d.spec.x is absent or None",
		`d.spec.x not in d.spec.s`:                          "d.spec.x is absent or None",
		`[v for v in d.spec.volumes]`:                       "d.spec.volumes is absent or None",
		`for v in d.spec.volumes: pass`:                     "d.spec.volumes is absent or None",
		`a, b = d.spec.x`:                                   "d.spec.x is absent or None",
		`d.spec.itmes()`:                                    "d.spec.itmes is absent or None",
		`len(d.spec.x)`:                                     "d.spec.x is absent or None",
		`dict(**d.spec.x)`:                                  "d.spec.x is absent or None",
		`round(d.spec.x, d.spec.n)`:                         "d.spec.x is absent or None",
		`"%d" % d.spec.x`:                                   "d.spec.x is absent or None",
		`"%d %d" % (d.spec.n, d.spec.x)`:                    "d.spec.n or d.spec.x is absent or None",
		`max(d.spec.x, 1)`:                                  "d.spec.x is absent or None",
		`sum([c.cpu for c in d.spec.list])`:                 "c.cpu is absent or None",
		`",".join([c.name for c in d.spec.list])`:           "c.name is absent or None",
		`sorted(d.spec.list, key = lambda c: c.name)`:       "c.name is absent or None",
		`d.spec.get("x") + 1`:                               `d.spec.get("x") is absent or None`,
		`dig(d, "a.b") + 1`:                                 `dig(d, "a.b") is absent or None`,
		`(d.spec.x or d.spec.y) + 1`:                        "d.spec.y is absent or None",
		"n = d.spec.x\nm = n\nm + 1":                        "d.spec.x (line 2) is absent or None",
		"a, b = d.spec.n, d.spec.x\na + b":                  "d.spec.x (line 2) is absent or None",
		"n = None\nif not d: n = d.spec.n\nn + 1":           "n or d.spec.n (line 3) is absent or None",
		"def f(a, b): return a + b\nf(1, b = d.spec.x)":     "d.spec.x (line 3) is absent or None",
		"def f(a): return a + 1\nf(d.spec.n)\nf(d.x)":       "d.x (line 4) is absent or None",
		"def f(o): return o.spec.x\nf(d) + 1":               "o.spec.x (line 2) is absent or None",
		"def f(v): return v\nf(d.x) + 1":                    "d.x is absent or None",
		"def f(n): return f(n - 1) if n else d.x\n-f(2)":    "d.x (line 2) is absent or None",
		"def f(): pass\nf() + 1":                            "f() is None",
		"def f(a = None): return a + 1\nf()":                "a is None",
		"for v in [None]: v + 1":                            "v is None",
		"load(\"lib.star\", \"ready\")\nready(d) > 1":       "o.status.ready (lib.star:1) is absent or None",
		"load(\"lib.star\", \"twice\")\ntwice(d.spec.x)":    "d.spec.x (script.star:3) is absent or None",
		"names = [c.name for c in d.spec.list]\nsum(names)": "",
		`None + 1`:                   "",
		`d.spec.n + d.spec.s`:        "",
		`fail("NoneType", d.spec.x)`: "",
	} {
		dir := t.TempDir()
		library := "def ready(o): return o.status.ready\ndef twice(n): return 2 * n\n"
		if err := os.WriteFile(filepath.Join(dir, "lib.star"), []byte(library), 0o600); err != nil {
			t.Fatal(err)
		}
		program, err := runtime.Compile(filepath.Join(dir, "script.star"), header+script, clusterObjects)
		if err != nil {
			t.Fatal(err)
		}
		failure, failed := errors.AsType[*runtime.Error](runtime.NewHost(program, runtime.Options{}).Run(t.Context()))
		if !failed {
			t.Errorf("%s: no error of the script", script)
			continue
		}
		if _, got, _ := strings.Cut(strings.ReplaceAll(failure.Message, dir+"/", ""), "; "); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", script, failure.Message, want)
		}
	}
}
