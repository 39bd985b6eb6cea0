package object_test

import (
	"fmt"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"kite/internal/values/object"
)

// A path means the same once each of its steps is written in brackets.
func FuzzPath(f *testing.F) {
	for _, seed := range []string{"spec.ports[0].name", `data["tls.crt"]`, `['a"b'][-1]`, "metadata.labels.a.b/c", "a..b", "$.a", "a[*]", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := object.ParsePath(starlark.String(text))
		if err != nil {
			return
		}
		var spelt strings.Builder
		for _, step := range path {
			switch key, isKey := starlark.AsString(step); {
			case !isKey:
				fmt.Fprintf(&spelt, "[%s]", step)
			case key == "" || !strings.Contains(text, key):
				t.Fatalf("%q has the key %q", text, key)
			case strings.Contains(key, `"`):
				spelt.WriteString("['" + key + "']")
			default:
				spelt.WriteString(`["` + key + `"]`)
			}
		}
		again, err := object.ParsePath(starlark.String(spelt.String()))
		if err != nil || starlark.Tuple(again).String() != starlark.Tuple(path).String() {
			t.Errorf("%q gives %v, but %s gives %v, %v", text, path, &spelt, again, err)
		}
	})
}
