package marks

import (
	"testing"

	"kite/internal/kube"
)

func TestEdit(t *testing.T) {
	parent := kube.Parse(`{"metadata":{"finalizers":["f","g","kite/children.c"],"annotations":{
		"kite/finalizer.a":"f","kite/finalizer.b":"f","kite/finalizer.c":"g","kite/selector.c":"x=y","kite/children.c":"secrets."}}}`)
	for name, c := range map[string]struct {
		edit func(*Edit)
		want string
	}{
		"no change":         {func(e *Edit) { e.Finalizer("f", true); e.Annotate("kite/finalizer.a", "f"); e.Label("absent", "") }, ""},
		"one of two claims": {func(e *Edit) { e.Withdraw("a") }, `{"metadata":{"annotations":{"kite/finalizer.a":null}}}`},
		"the last claim": {
			func(e *Edit) { e.Withdraw("a"); e.Withdraw("b") },
			`{"metadata":{"annotations":{"kite/finalizer.a":null,"kite/finalizer.b":null},"finalizers":["g","kite/children.c"]}}`,
		},
		"a selector needs a claim": {func(e *Edit) { e.RecordSelector("d", "x=y") }, ""},
		"a selector is text":       {func(e *Edit) { e.RecordSelector("a", `x="`) }, `{"metadata":{"annotations":{"kite/selector.a":"x=\""}}}`},
		"retiring": {
			func(e *Edit) { e.Retire("c") },
			`{"metadata":{"annotations":{"kite/finalizer.c":null,"kite/children.c":null,"kite/selector.c":null},"finalizers":["f"]}}`,
		},
	} {
		edit := Editing(parent)
		c.edit(edit)
		if edit.Patch() != c.want {
			t.Errorf("%s: got %s, want %s", name, edit.Patch(), c.want)
		}
	}
}
