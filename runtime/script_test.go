package runtime_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.starlark.net/starlark"
	"golang.org/x/text/encoding/unicode"

	"kite/internal/testing/scripttest"
	"kite/runtime"
)

func TestLanguage(t *testing.T) {
	t.Parallel()
	scripttest.Run(t, "testdata/language.star", scripttest.Config{})
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(err), text) {
		t.Errorf("got %.300v, want an error with %q", err, text)
	}
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// savedForms returns text as editors on other systems save it.
func savedForms(text string) (forms []string) {
	for _, text := range []string{text, strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSuffix(text, "\n")} {
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		forms = append(forms, text, "\ufeff"+text, little, big)
	}
	return forms
}

// runFile returns what a script printed.
func runFile(t *testing.T, script string, options runtime.Options) (string, error) {
	t.Helper()
	program, err := runtime.Load(writeFile(t, "my script é.star", script), nil)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	options.Stdout = &out
	err = runtime.NewHost(program, options).Run(t.Context())
	return out.String(), err
}

func TestSavedScriptsRunLikeTheCleanOne(t *testing.T) {
	t.Parallel()
	const clean = `#!/usr/bin/env kite
# Größe 😀
def main():
    größe = """é
x""" + \
        "y"

    if größe:
        print(repr(größe))
        fail("here")
`
	for _, text := range []string{clean, strings.ReplaceAll(clean, "    ", "\t"), strings.Replace(clean, ":\n", ": \t\n", 2)} {
		for _, form := range savedForms(text) {
			got, err := runFile(t, form, runtime.Options{})
			if got != "\"é\\nxy\"\n" {
				t.Errorf("%q printed %q", form, got)
			}
			wantError(t, err, "my script é.star:10:")
		}
	}
	for _, empty := range []string{"", "\ufeff", "# comment", "\r\n\t\r\n"} {
		if _, err := runFile(t, empty, runtime.Options{}); err != nil {
			t.Errorf("%q: %v", empty, err)
		}
	}
}

func TestScriptsThatAreRefused(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"x = 1\ny = 'caf\xe9'":                                ":2: not UTF-8",
		"if 1:\n\tx = 1\n    y = 2":                           ":3:5: unindent does not match",
		"x = “a”":                                             ":1:5: unexpected input character '“'",
		strings.Repeat("#", 16<<20+1):                         "larger than the limit of 16 MiB",
		"x = " + strings.Repeat("(", 100_000):                 "excessive nesting",
		"\nx = 1" + strings.Repeat("+1", 100_000):             ":2:190",
		"str" + strings.Repeat("()", 100_000):                 "deeper than the limit of 5000",
		"if 1: pass\n" + strings.Repeat("elif 1: 1\n", 9_000): "deeper than the limit of 5000",
		"x = {'a': 1, 'a': 2}":                                `duplicate key: "a"`,
	} {
		_, err := runFile(t, script, runtime.Options{})
		wantError(t, err, want)
	}
	_, err := runtime.Load("testdata/load/cycle", nil)
	wantError(t, err, "cycle: testdata/load/cycle/main.star -> testdata/load/cycle/main.star")
	_, err = runtime.Load("testdata/absent.star", nil)
	if _, ok := errors.AsType[*runtime.UnreadableError](err); !ok {
		t.Errorf("a missing script: got %v", err)
	}
}

func TestBacktrace(t *testing.T) {
	t.Parallel()
	program, err := runtime.Compile("x.star", "def f(n):\n  return f(n - 1) if n else fail('no', retry=False)\ndef main():\n  sorted([30], key=f)", nil)
	if err != nil {
		t.Fatal(err)
	}
	err = runtime.NewHost(program, runtime.Options{}).Run(t.Context())
	const frame = "\n  x.star:2:11: in f"
	want := "x.star:2:33: no\nBacktrace, outermost call first:\n  x.star:4:9: in main" +
		strings.Repeat(frame, 9) + "\n  ... 12 more calls" + strings.Repeat(frame, 9) + "\n  x.star:2:33: in f"
	if got := runtime.Describe(err); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if failure, ok := errors.AsType[*runtime.Failure](err); !ok || failure.Retry {
		t.Errorf("got %#v, want a failure without retry", failure)
	}
}

func TestOneDeclarationGivesChecksTwinAndGate(t *testing.T) {
	t.Parallel()
	module := &runtime.Module{Name: "m", Builtins: []*runtime.Builtin{
		{
			Name:     "f",
			Params:   []runtime.Param{runtime.String.Arg("name"), runtime.Int.Default("count", starlark.MakeInt(2))},
			Keywords: []runtime.Param{runtime.Duration.Opt("every"), runtime.Strings.Opt("tags"), runtime.Func("fn(obj)", 1).Opt("fn")},
			Run: func(c *runtime.Call) (starlark.Value, error) {
				if c.String("name") == "" {
					return nil, errors.New("no name")
				}
				return starlark.String(fmt.Sprint(c.Int("count"), c.Has("count"), c.Duration("every"), c.Strings("tags"))), nil
			},
		},
		{Name: "gated", Needs: runtime.Net, Run: func(*runtime.Call) (starlark.Value, error) { panic("the gate was open") }},
		{Name: "buggy", Run: func(*runtime.Call) (starlark.Value, error) { panic("bug") }},
	}}
	scripttest.RunText(t, "x.star", `
assert.eq([m.f("a"), m.f("a", None, tags = "t"), m.f(count = 3, name = "a", every = "1d", tags = ("t", "u"))], ["2 false 0s []", "2 false 0s [t]", "3 true 24h0m0s [t u]"])
assert.eq([m.try_f("a"), m.try_f("")], [Result(True, m.f("a")), Result(False, error = "m.f: no name")])
assert.eq(m.try_gated(), Result(False, None, "m.gated: permission denied: outbound HTTP needs --allow-net", "PermissionDenied"))
for fn in [lambda a: 0, lambda a, b = 1: 0, lambda *a: 0, lambda a, *, b = 1, **k: 0, str]:
    m.f("a", fn = fn)
for fn in [lambda: 0, lambda a, b: 0, lambda a, *, b: 0, lambda **k: 0]:
    assert.fails(lambda: m.f("a", fn = fn), r"wrong parameters; want fn\(obj\)")
for f in [m.f, m.try_f]:
    assert.fails(f, "^m.f: missing argument name$")
    assert.fails(lambda: f(None), "name: got NoneType, want string")
    assert.fails(lambda: f("a", 1, 2), r"at most 2: f\(name, count=2, \*, every=None, tags=None, fn=None\)")
    assert.fails(lambda: f("a", name = "b"), "name is given twice")
    assert.fails(lambda: f(nam = "a"), r"^m.f: unknown keyword nam \(did you mean name\?\)$")
    assert.fails(lambda: f("a", 1 << 70, every = "-1s", tags = [1]), "64 bits\nevery: .* negative\ntags: item 0: got int")
`, scripttest.Config{Modules: func(*testing.T) []*runtime.Module { return []*runtime.Module{module} }})

	program, err := runtime.Compile("x.star", "m.try_buggy()", []*runtime.Module{module})
	if err == nil {
		err = runtime.NewHost(program, runtime.Options{}).Run(t.Context())
	}
	wantError(t, err, "internal error: bug")
}
