package generator_test

import (
	"slices"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"kite/generator"
	"kite/internal/run"
	"kite/k8smod"
	"kite/runtime"
)

func TestABuiltinThatDeclaresNoEffectIsNeverRun(t *testing.T) {
	t.Parallel()
	var ran []string
	builtin := func(name string, effect runtime.Effect, needs runtime.Permission) *runtime.Builtin {
		return &runtime.Builtin{Name: name, Effect: effect, Needs: needs, Rest: "args", Run: func(*runtime.Call) (starlark.Value, error) {
			ran = append(ran, name)
			return starlark.String("secrets"), nil
		}}
	}
	plain := starlark.NewBuiltin("plain", func(*starlark.Thread, *starlark.Builtin, starlark.Tuple, []starlark.Tuple) (starlark.Value, error) {
		ran = append(ran, "plain")
		return starlark.None, nil
	})
	// The module has the name of one whose builtins the analysis does run.
	own := &runtime.Module{Name: "strings", Values: starlark.StringDict{"plain": plain}, Builtins: []*runtime.Builtin{
		builtin("charge", runtime.Undeclared, 0), builtin("read", runtime.Undeclared, runtime.OwnFiles), builtin("kind", runtime.Pure, 0),
	}}
	modules := []*runtime.Module{own, k8smod.New(k8smod.Options{}).Module()}
	program, err := runtime.Compile("shop.star", `
strings.charge(lambda: k8s.list("jobs"))
strings.try_read("a").value.anything
strings.plain(1)
def reconcile(pod):
    strings.charge("a")
    strings.plain(2)
    k8s.list(strings.kind())
k8s.control("pods", reconcile = reconcile)
`, modules)
	if err != nil {
		t.Fatal(err)
	}
	found, err := generator.Analyze(t.Context(), program, generator.Options{Modules: modules, Namespace: "home", Permissions: runtime.AllPermissions})
	if err != nil {
		t.Fatal(err)
	}
	if ran = slices.Compact(ran); !slices.Equal(ran, []string{"kind"}) {
		t.Errorf("the analysis ran %q, want only the pure builtin", ran)
	}
	for _, want := range []string{"list secrets\n", "list jobs.batch in home\n"} {
		if !strings.Contains(found.Explain(), want) {
			t.Errorf("want the rule %q, got\n%s", want, found.Explain())
		}
	}
	if notes := strings.Join(found.Notes, "\n"); !strings.Contains(notes, "shop.star:6: strings.charge does not declare what it does") {
		t.Errorf("got the notes\n%s", notes)
	}
}

func TestEveryBuiltinOfKiteIsDeclaredWhole(t *testing.T) {
	t.Parallel()
	modules, release := run.Modules(k8smod.Options{}, nil)
	defer release()
	modules = append(modules, runtime.CoreModules()...)
	for i := 0; i < len(modules); i++ {
		builtins := slices.Clone(modules[i].Builtins)
		for _, class := range modules[i].Classes {
			builtins = append(builtins, class.Methods...)
		}
		for _, b := range builtins {
			if b.Effect == runtime.Undeclared {
				t.Errorf("%s.%s declares no effect", modules[i].Name, b.Name)
			}
			for _, name := range mentionedParams(b) {
				if name != "" && !slices.ContainsFunc(slices.Concat(b.Params, b.Keywords), func(p runtime.Param) bool { return p.Name == name }) {
					t.Errorf("%s.%s has no parameter %s", modules[i].Name, b.Name, name)
				}
			}
		}
		modules = append(modules, modules[i].Modules...)
	}
}

func mentionedParams(b *runtime.Builtin) (names []string) {
	for _, use := range b.Uses {
		names = append(names, use.NameParam, use.OwnerParam, use.About)
		if !use.OfReceiver {
			names = append(names, use.Param)
		}
		if use.When != nil {
			names = append(names, use.When.Param)
		}
	}
	shapes := []runtime.Shape{b.Returns}
	for name, args := range b.Passes {
		names, shapes = append(names, name), append(shapes, args...)
	}
	for i := 0; i < len(shapes); i++ {
		names = append(names, shapes[i].Param)
		if shapes[i].Item != nil {
			shapes = append(shapes, *shapes[i].Item)
		}
		for _, field := range shapes[i].Fields {
			shapes = append(shapes, field)
		}
	}
	return names
}
