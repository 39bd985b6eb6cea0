package manual_test

import (
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"kite/internal/manual"
	"kite/internal/run"
	"kite/k8smod"
	"kite/runtime"
)

func TestEveryNameOfAScriptHasAnEntry(t *testing.T) {
	modules, release := run.Modules(k8smod.Options{}, nil)
	defer release()
	index, count := manual.NewIndex(modules), 0
	var visit func(name string, value starlark.Value)
	visit = func(name string, value starlark.Value) {
		if count++; len(index[name]) == 0 || !strings.Contains(index[name][0].Heading, name) {
			t.Errorf("%s has the entries %v", name, index[name])
		}
		if module, ok := value.(starlark.HasAttrs); ok && value.Type() == "module" {
			for _, member := range module.AttrNames() {
				inner, _ := module.Attr(member)
				visit(name+"."+member, inner)
			}
		}
	}
	for name, value := range runtime.Predeclared(modules) {
		if name != "==" && name != "in" { // these are operators
			visit(name, value)
		}
	}
	if count < 200 {
		t.Errorf("only %d names were found", count)
	}
}

func TestTextIsNoMarkup(t *testing.T) {
	got := manual.Entry{Heading: "x", Text: "`<a>*` <b> *c* [d](e) ` <f>"}.Markdown()
	if want := "```python\nx\n```\n\n`<a>*` \\<b> \\*c\\* [d]\\(e) ` \\<f>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
