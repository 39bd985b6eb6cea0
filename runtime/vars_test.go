package runtime_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"kite/runtime"
)

// printVars returns the value of an expression, with one variable file for each text.
func printVars(t *testing.T, expression string, flags, environ []string, texts ...string) (string, error) {
	t.Helper()
	var files []string
	for _, text := range texts {
		files = append(files, writeFile(t, "vars.yaml", text))
	}
	vars, err := runtime.NewVars(flags, files, environ)
	if err != nil {
		return "", err
	}
	printed, err := runFile(t, "print("+expression+")", runtime.Options{Vars: vars})
	return strings.TrimSuffix(printed, "\n"), err
}

func TestVariablePrecedence(t *testing.T) {
	t.Parallel()
	got, err := printVars(t, `[var_str(name, "default") for name in ["a", "b", "c", "max_replicas", "db.host", "f"]]`,
		[]string{"a=early", "a=flag"},
		[]string{"KITE_VAR_C=env", "KITE_VAR_MAX_REPLICAS=kite", "STARKITE_VAR_MAX_REPLICAS=old", "STARKITE_VAR_DB_HOST=old", "F=x"},
		"{a: first, b: first, c: first, f: first}", "{b: second, f: null}")
	if want := `["flag", "second", "first", "kite", "old", "default"]`; got != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestLaterFilesMergeIntoMappings(t *testing.T) {
	t.Parallel()
	for later, want := range map[string]string{
		"db: {port: 2, tls: {key: k}}": `{"host": "h", "port": 2, "tls": {"ca": "c", "key": "k"}} h c`,
		"db: {host: null, tls: [1]}":   `{"port": 1, "tls": [1]} - -`,
		"db:":                          `{} - -`,
	} {
		got, err := printVars(t, `var_dict("db"), var_str("db.host", "-"), var_str("db.tls.ca", "-")`, nil, nil, "db: {host: h, port: 1, tls: {ca: c}}", later)
		if got != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", later, got, err, want)
		}
	}
}

func TestSavedVariableFilesReadLikeTheCleanOne(t *testing.T) {
	t.Parallel()
	const expression = `[var_str("version"), var_str("country"), var_bool("country"), var_str("note"), var_int("db.port"), var_list("tags")]`
	const want = `["1.10", "no", False, "é\n😀\n", 80, ["a"]]`
	const clean = "version: 1.10\ncountry: no\nnote: |\n  é\n  😀\ndb:\n  port: 80\ntags:\n- a\n"
	for _, text := range []string{
		clean,
		"# comment\n---\n" + strings.ReplaceAll(clean, "no\n", "no \t# why\n\n") + "...\n",
		"version: 2\n---\n---\n" + clean + "---\n",
		"x: &x {port: 80}\ny: &y {version: 1.10, country: 'no'}\n<<: *y\nnote: \"é\\n😀\\n\"\ndb: *x\ntags: [a]\nunused: [.inf]\n",
		"{\n\t\"version\": 1.10,\n\t\"country\": \"no\", \"note\": \"\\u00e9\\n\\ud83d\\ude00\\n\",\n\t\"db\": {\"port\": \"80\"}, \"tags\": [\"a\"]\n}\n",
	} {
		for _, form := range savedForms(text) {
			if got, err := printVars(t, expression, nil, nil, "", form, "# all commented out\n"); got != want || err != nil {
				t.Errorf("%q: got %s, %v", form, got, err)
			}
		}
	}
}

func TestBadVariablesAreNamedBeforeTheScriptRuns(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"n: 1\nn: 2":             `vars.yaml:2: duplicate key "n"`,
		"n=1":                    "vars.yaml:1: want a mapping of names to values",
		"db:\n\tport: 1":         "indent with spaces",
		"\nn: 1.5":               `vars.yaml:2) is not an integer`,
		"n: [1]":                 `variable n: "[1]"`,
		"n: 9223372036854775808": "is not an integer",
		"s: {a: 1}":              "is not a string",
		"l: [.inf]":              "line 1: .inf is not a valid JSON float",
	} {
		printed, err := printVars(t, `lambda: [var_int("n"), var_str("s"), var_list("l")]`, nil, nil, text)
		if _, ok := errors.AsType[*runtime.VarError](err); !ok || printed != "" {
			t.Errorf("%q: got %q, %v", text, printed, err)
		}
		wantError(t, err, want)
	}
}

// FuzzVarFlag checks that a flag is refused as a VarError, or else reads back as
// its text, and as every other type either converts or fails cleanly.
func FuzzVarFlag(f *testing.F) {
	for _, seed := range []string{"a=1", " a = b=c ", "a", "=1", "a=", `a=[1,{"b":null}]`, `a={"b":1e999}`, "a=\ufeff[]", "é=\xff", "a=off"} {
		f.Add(seed)
	}
	program, err := runtime.Compile("x.star", `
[name] = var_names()
printf("%q=%q", name, var_str(name))
for read, want in [(try_var_int, "int"), (try_var_float, "float"), (try_var_bool, "bool"), (try_var_list, "list"), (try_var_dict, "dict")]:
    result = read(name)
    if type(result.value) != want and "(from --var) is not" not in result.error:
        fail(result)`, nil)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, flag string) {
		name, value, hasValue := strings.Cut(flag, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		vars, err := runtime.NewVars([]string{flag}, nil, nil)
		if _, refused := errors.AsType[*runtime.VarError](err); refused != (!hasValue || name == "") {
			t.Fatalf("got %v", err)
		} else if refused {
			return
		}
		var out strings.Builder
		err = runtime.NewHost(program, runtime.Options{Vars: vars, Stdout: &out}).Run(t.Context())
		if err != nil || out.String() != strconv.Quote(name)+"="+strconv.Quote(value) {
			t.Fatalf("got %s, %v", &out, err)
		}
	})
}

func TestAScriptsOwnFunctionIsNoVariableRead(t *testing.T) {
	t.Parallel()
	printed, err := printVars(t, `(lambda var_int: var_int("n"))(len)`, []string{"n=text"}, nil)
	if err != nil || !strings.Contains(printed, "1") {
		t.Errorf("got %q, %v", printed, err)
	}
}
