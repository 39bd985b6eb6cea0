package karta

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	"kite/internal/base/jsontree"
)

// store holds one object and patches it with the API server's own library.
type store struct {
	object  any
	refuse  bool
	patches int
}

func (s *store) remote() Remote {
	get := func(context.Context) (string, error) { return string(must(json.Marshal(s.object))), nil }
	return Remote{Get: get, Patch: func(ctx context.Context, patch string) (string, error) {
		s.patches++
		patched, err := must(jsonpatch.DecodePatch([]byte(patch))).Apply([]byte(must(get(ctx))))
		if err != nil || s.refuse {
			return "", apierrors.NewInvalid(schema.GroupKind{}, "t", nil)
		}
		s.object = must(jsontree.Decode(string(patched)))
		return get(ctx)
	}}
}

func TestSaveAmongOtherWriters(t *testing.T) {
	const a, b = `{name: a, run: "x && y"}`, `{name: b}`
	for name, c := range map[string]struct {
		base, ours, theirs, want string
		patches                  int
	}{
		"no edit":          {`{x: 1}`, `{x: 1}`, `{x: 2}`, `{x: 2}`, 0},
		"another field":    {`{x: "<&>", z: 1}`, `{x: 2, z: 1}`, `{x: "<&>", z: 2}`, `{x: 2, z: 2}`, 1},
		"same field":       {`{x: 1}`, `{x: 2}`, `{x: 3}`, "spec.x was changed", 1},
		"same new key":     {`{}`, `{x: 2}`, `{x: 3}`, "spec.x was changed", 1},
		"same edit":        {`{x: 1}`, `{x: 2}`, `{x: 2}`, `{x: 2}`, 1},
		"removing a value": {`{x: 1}`, `{}`, `{x: 3}`, "spec.x was changed", 1},
		"parent made":      {`{}`, `{labels: {a/b~: x}}`, `{labels: {c: x}}`, `{labels: {a/b~: x, c: x}}`, 2},
		"labels emptied":   {`{labels: {c: x}}`, `{labels: {a: x, c: x}}`, `{}`, `{labels: {a: x}}`, 2},
		"parent removed":   {`{t: {c: x}}`, `{t: {a: x, c: x}}`, `{}`, "spec.t was changed", 1},
		"entry moved":      {`[` + a + `,` + b + `]`, `[` + a + `, {name: b, x: 1}]`, `[` + b + `,` + a + `]`, `[{name: b, x: 1},` + a + `]`, 2},
		"entry removed":    {`[` + a + `,` + b + `]`, `[{name: a, x: 1},` + b + `]`, `[` + b + `]`, "spec[0] was changed", 1},
		"both append":      {`[` + a + `]`, `[` + a + `,` + b + `]`, `[` + a + `, {name: c}]`, `[` + a + `, {name: c},` + b + `]`, 2},
		"other name field": {`[{groupName: a}]`, `[{groupName: a, x: 1}]`, `[{groupName: z}, {groupName: a}]`, `[{groupName: z}, {groupName: a, x: 1}]`, 2},
		"unnamed entries":  {`[{k: a}]`, `[{k: a, x: 1}]`, `[{k: z}, {k: a}]`, "spec was changed", 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := thing("", "spec: "+c.base)
			s := &store{object: tree(edited(w.Object(), c.theirs, "spec"))}
			check(t, w.Apply(t.Context(), Edit{After: edited(w.Object(), c.ours, "spec")}))
			pending := w.Patch()
			wrote, err := w.Save(t.Context(), s.remote())
			expect(t, s.patches, fmt.Sprint(c.patches))
			if strings.HasSuffix(c.want, "changed") {
				expectError(t, err, c.want)
				expect(t, apierrors.IsConflict(err), "true")
				expect(t, w.Patch(), pending)
				return
			}
			check(t, err)
			expect(t, jsontree.Encode(jsontree.Get(s.object, "spec")), jsontree.Encode(tree(c.want)))
			expect(t, wrote, fmt.Sprint(c.want != c.theirs))
			expect(t, w.Patch(), "[]")
		})
	}
}

func TestSaveRefusals(t *testing.T) {
	w := thing("", "spec: {}")
	original := w.Object()
	check(t, w.Apply(t.Context(), Edit{After: edited(original, "1", "spec", "x")}))
	_, err := w.Save(t.Context(), (&store{object: tree(edited(original, "u2", "metadata", "uid"))}).remote())
	expectError(t, err, "deleted and made again")

	immutable := &store{object: tree(original), refuse: true}
	_, err = w.Save(t.Context(), immutable.remote())
	expect(t, fmt.Sprint(apierrors.IsInvalid(err), immutable.patches), "true 1")
}

func anyValue(depth int) *rapid.Generator[any] {
	options := []*rapid.Generator[any]{
		rapid.String().AsAny(), rapid.Bool().AsAny(),
		rapid.Map(rapid.Int64Min(1<<53), func(n int64) any { return json.Number(fmt.Sprint(n)) }),
	}
	if depth > 0 {
		options = append(options, rapid.SliceOfN(anyValue(depth-1), 0, 3).AsAny(),
			rapid.MapOfN(rapid.SampledFrom([]string{"name", "a/b", "~", "0", "-"}), anyValue(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(options...)
}

// withUnknownFields returns a catalog fixture with a random field in each of its containers and beside its spec.
func withUnknownFields(t *rapid.T, fixtures jsontree.List) *Workload {
	object := jsontree.Encode(jsontree.Get(fixtures[rapid.IntRange(0, len(fixtures)-1).Draw(t, "fixture")], "object"))
	unknown := `"unknown":` + jsontree.Encode(anyValue(2).Draw(t, "unknown")) + `,"big":9007199254740993,`
	return builtIn("{" + unknown + strings.ReplaceAll(object[1:], `"image":`, unknown+`"image":`))
}

func TestNoEditIsAnEmptyPatch(t *testing.T) {
	all := fixtures()
	rapid.Check(t, func(t *rapid.T) {
		w := withUnknownFields(t, all)
		edits := []Edit{{After: w.Object()}}
		for _, instance := range must(w.Templates(t.Context())) {
			edits = append(edits, Edit{Component: instance.Component.Name, Instance: instance.ID, After: instance.Template()})
		}
		if err := w.Apply(t.Context(), edits...); err != nil || w.Patch() != "[]" || must(w.Save(t.Context(), Remote{})) {
			t.Fatalf("patch %s, error %v", w.Patch(), err)
		}
	})
}

func TestOneEditChangesOneFieldAndTheRestSurvives(t *testing.T) {
	// The objects with whole pod templates, and one of fragments: the others share or compute some of these fields.
	all := slices.DeleteFunc(fixtures(), func(fixture any) bool {
		templates := must(workloadOf(fixture).Templates(t.Context()))
		whole := len(templates) > 0 && templates[0].Writable("metadata")
		return !whole && jsontree.Get(fixture, "object", "spec", "transformer") == nil
	})
	rapid.Check(t, func(t *rapid.T) {
		w := withUnknownFields(t, all)
		before := w.Object()
		instance := rapid.SampledFrom(must(w.Templates(t.Context()))).Draw(t, "instance")
		path := rapid.SampledFrom([]jsontree.Path{
			{"metadata", "labels", "a/b~c"}, {"metadata", "annotations", "k"}, {"spec", "schedulerName"},
			{"spec", "containers", 0, "workingDir"}, {"spec", "containers", 0, "resources", "limits", "x"},
		}).Draw(t, "path")
		value := "new " + rapid.String().Draw(t, "value")
		after := jsontree.Encode(must(jsontree.Set(instance.template.value, path, value)))
		if err := w.Apply(t.Context(), Edit{instance.Component.Name, instance.ID, instance.Template(), after}); err != nil {
			t.Fatal(err)
		}
		patch := must(jsonpatch.DecodePatch([]byte(w.Patch())))
		must(w.Save(t.Context(), (&store{object: tree(before)}).remote()))
		if got := must(w.Instance(t.Context(), instance.Component.Name, instance.ID)).Template(); len(patch) != 1 || got != after {
			t.Fatalf("%d operations give %s, want %s", len(patch), got, after)
		}
		undo := must(jsonpatch.DecodePatch(fmt.Appendf(nil, `[{"op":"remove","path":%q}]`, must(patch[0].Path()))))
		if rest := jsontree.Encode(tree(string(must(undo.Apply([]byte(w.Object())))))); rest != before || !strings.Contains(rest, "9007199254740993") {
			t.Fatalf("the rest is %s, was %s", rest, before)
		}
	})
}

func TestAnyEditIsSavedAsItWasMade(t *testing.T) {
	definition := must(Parse(definitionJSON("", "", "")))
	rapid.Check(t, func(t *rapid.T) {
		object := func(label string) string {
			return jsontree.Encode(jsontree.Map{"apiVersion": "test.io/v1", "kind": "Thing", "spec": anyValue(3).Draw(t, label)})
		}
		before, after := object("before"), object("after")
		w, s := must(NewWorkload(definition, before)), &store{object: must(jsontree.Decode(before))}
		if err := w.Apply(t.Context(), Edit{After: after}); err != nil {
			t.Fatal(err)
		}
		if _, err := w.Save(t.Context(), s.remote()); err != nil || jsontree.Encode(s.object) != after {
			t.Fatalf("saved %s, error %v", jsontree.Encode(s.object), err)
		}
	})
}
