package surface

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"go.starlark.net/starlark"

	"kite/runtime"
)

// wantBreak takes "" for no break.
func wantBreak(t *testing.T, released, today Facts, want string) {
	t.Helper()
	stored, err := Parse(released.String())
	if err != nil || !maps.Equal(stored, released) {
		t.Fatalf("the facts do not survive being stored: %v", err)
	}
	got := strings.Join(Breaks(stored, today), "\n")
	if (got == "") != (want == "") || !strings.Contains(got, want) {
		t.Errorf("the breaks are %q, want %q", got, want)
	}
}

func TestChangesToModules(t *testing.T) {
	type module = runtime.Module
	type builtin = runtime.Builtin
	text := runtime.String
	facts := func(change func(*module, *builtin)) Facts {
		get := &builtin{
			Name: "get", Needs: runtime.Cluster, Rest: "more",
			Params:   []runtime.Param{text.Arg("kind"), text.Arg("name")},
			Keywords: []runtime.Param{runtime.OneOf("a", "b").Default("mode", starlark.String("a"))},
		}
		m := &module{
			Name: "m", Builtins: []*builtin{get}, Globals: []string{"get"}, Values: starlark.StringDict{"max": starlark.MakeInt(1)},
			Classes: []*runtime.Class{{Name: "m.client", Methods: []*builtin{{Name: "stop"}}}},
		}
		change(m, get)
		f := Facts{}
		f.AddModules([]*module{m})
		return f
	}
	for name, c := range map[string]struct {
		change func(*module, *builtin)
		want   string
	}{
		"removed builtin":  {func(m *module, _ *builtin) { m.Builtins = nil }, "builtin m.get requires is gone"},
		"removed global":   {func(m *module, _ *builtin) { m.Globals = nil }, "builtin get requires is gone"},
		"removed method":   {func(m *module, _ *builtin) { m.Classes = nil }, "method m.client.stop requires is gone"},
		"removed twin":     {func(_ *module, b *builtin) { b.NoTry = true }, "m.try_get is gone"},
		"removed keyword":  {func(_ *module, b *builtin) { b.Keywords = nil }, "m.get(mode) is gone"},
		"removed choice":   {func(_ *module, b *builtin) { b.Keywords[0].Type = runtime.OneOf("a") }, `m.get(mode) "b" is gone`},
		"changed constant": {func(m *module, _ *builtin) { m.Values["max"] = starlark.MakeInt(2) }, "m.max: 2 (was: 1)"},
		"reordered":        {func(_ *module, b *builtin) { b.Params[0], b.Params[1] = b.Params[1], b.Params[0] }, "m.get(kind) position: 2"},
		"new required":     {func(_ *module, b *builtin) { b.Keywords = append(b.Keywords, text.Arg("x")) }, "m.get requires: kind, name, x"},
		"now required":     {func(_ *module, b *builtin) { b.Keywords[0].Optional = false }, "m.get requires: kind, mode, name"},
		"changed default":  {func(_ *module, b *builtin) { b.Keywords[0].Default = starlark.String("b") }, `m.get(mode) default: "b"`},
		"more permissions": {func(_ *module, b *builtin) { b.Needs |= runtime.Net }, "m.get needs: Cluster, Net"},
		"shifted *args":    {func(_ *module, b *builtin) { b.Params = append(b.Params, text.Opt("x")) }, "m.get(*) position: 4"},

		"new builtin":       {func(m *module, _ *builtin) { m.Builtins = append(m.Builtins, &builtin{Name: "put"}) }, ""},
		"new keyword":       {func(_ *module, b *builtin) { b.Keywords = append(b.Keywords, text.Opt("x")) }, ""},
		"new choice":        {func(_ *module, b *builtin) { b.Keywords[0].Type = runtime.OneOf("a", "b", "c") }, ""},
		"now optional":      {func(_ *module, b *builtin) { b.Params[1].Optional = true }, ""},
		"fewer permissions": {func(_ *module, b *builtin) { b.Needs = 0 }, ""},
	} {
		t.Run(name, func(t *testing.T) { wantBreak(t, facts(func(*module, *builtin) {}), facts(c.change), c.want) })
	}
}

func TestChangesToCommands(t *testing.T) {
	type command = cobra.Command
	facts := func(declare func(*command)) Facts {
		root, run := &command{Use: "kite"}, &command{Use: "run"}
		root.AddCommand(run)
		declare(run)
		f := Facts{}
		f.AddCommand(root)
		return f
	}
	released := func(run *command) { run.Flags().IntP("count", "c", 1, "") }
	for name, c := range map[string]struct {
		declare func(*command)
		want    string
	}{
		"renamed command":   {func(run *command) { released(run); run.Use = "go" }, "kite run requires is gone"},
		"removed flag":      {func(*command) {}, "--count type is gone"},
		"removed shorthand": {func(run *command) { run.Flags().Int("count", 1, "") }, "--count shorthand is gone"},
		"changed default":   {func(run *command) { run.Flags().IntP("count", "c", 2, "") }, `--count default: "2"`},
		"changed type":      {func(run *command) { run.Flags().UintP("count", "c", 1, "") }, "--count type: uint"},
		"now required":      {func(run *command) { released(run); _ = run.MarkFlagRequired("count") }, "requires: --count"},

		"new flag":      {func(run *command) { released(run); run.Flags().Bool("fast", false, "") }, ""},
		"now inherited": {func(run *command) { run.Parent().PersistentFlags().IntP("count", "c", 1, "") }, ""},
	} {
		t.Run(name, func(t *testing.T) { wantBreak(t, facts(released), facts(c.declare), c.want) })
	}
}

// sources imports packages from their text.
type sources map[string]string

func (s sources) Import(path string) (*types.Package, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, s[path], 0)
	if err != nil {
		return nil, err
	}
	return (&types.Config{Importer: s}).Check(path, files, []*ast.File{file}, nil)
}

func TestChangesToGoPackages(t *testing.T) {
	const options = "type Options struct{ Name string }; func (Options) Check() error { return nil }"
	const api = `package api; import in "kite/internal/a"; ` + options + `
		const Max = 1
		type Store interface{ Get() }
		func New(o Options, r *in.Registry, more ...int) {}`
	facts := func(t *testing.T, released Facts, edits ...string) Facts {
		pkg, err := sources{
			"kite/api":        strings.NewReplacer(edits...).Replace(api),
			"kite/internal/a": "package a; type Registry struct{}; type Other struct{}",
			"kite/internal/b": "package b; type Registry struct{}; type Bare struct{}; " + strings.ReplaceAll(options, "Options", "Settings"),
		}.Import("kite/api")
		if err != nil {
			t.Fatal(err)
		}
		f := Facts{}
		f.AddPackages([]*types.Package{pkg}, released)
		return f
	}
	for name, c := range map[string]struct {
		edits []string
		want  string
	}{
		"removed function":      {[]string{"New", "build"}, "api.New is gone"},
		"removed field":         {[]string{"Name string", ""}, "api.Options.Name is gone"},
		"removed method":        {[]string{"Check", "check"}, "api.Options.Check is gone"},
		"pointer receiver":      {[]string{"(Options)", "(*Options)"}, "api.Options.Check is gone"},
		"changed field":         {[]string{"Name string", "Name int"}, "api.Options.Name: field int"},
		"changed signature":     {[]string{"...int", "[]int"}, "api.New: func("},
		"changed constant":      {[]string{"Max = 1", "Max = 2"}, "api.Max: const"},
		"another internal type": {[]string{"in.Registry", "in.Other"}, "*internal.Other"},
		"wider interface":       {[]string{"Get()", "Get(); Put()"}, "api.Store: type interface"},
		"field now promoted":    {[]string{"{ Name string }", "{ base }; type base struct{ Name string }"}, "api.Options{Name} is gone"},
		"alias that lacks some": {[]string{"internal/a", "internal/b", options, "type Options = in.Bare"}, "api.Options.Name is gone"},

		"new names":         {[]string{"Name string", "Name string; Age int", "const", "var V int; const"}, ""},
		"renamed parameter": {[]string{"o Options", "options Options"}, ""},
		"moved type":        {[]string{"internal/a", "internal/b"}, ""},
		"now an alias":      {[]string{"internal/a", "internal/b", options, "type Options = in.Settings"}, ""},
		"new aliases":       {[]string{"const", "type A = Options; type R = in.Registry; const"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			released := facts(t, nil)
			wantBreak(t, released, facts(t, released, c.edits...), c.want)
		})
	}
}

func TestParseRefusesWhatWouldLoseAFact(t *testing.T) {
	for _, text := range []string{"", "a: 1\nb\n", "a: 1\na: 2\n"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
