package runtime

import (
	"testing"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

func TestLiteralLeavesTheTreeAlone(t *testing.T) {
	const text = `{"a": [True, (None,), -1], "b": (False), "c": ()}`
	e, err := Dialect.ParseExpr("literal.star", text, 0)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := resolve.ExprOptions(Dialect, e, starlark.StringDict{}.Has, starlark.Universe.Has); err != nil {
		t.Fatal(err)
	}
	bindings := map[*syntax.Ident]any{}
	syntax.Walk(e, func(n syntax.Node) bool {
		if name, ok := n.(*syntax.Ident); ok {
			bindings[name] = name.Binding
		}
		return true
	})
	if got, want := literal(e).String(), `{"a": [True, (None,), -1], "b": False, "c": ()}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for name, binding := range bindings {
		if name.Binding != binding {
			t.Errorf("%s is bound anew", name.Name)
		}
	}
}
