package crd_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"

	"kite/internal/base/jsontree"
	"kite/internal/crd"
	"kite/internal/kube/rawjson"
)

func fromYAML(t *testing.T, text string) string {
	t.Helper()
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return string(converted)
}

// withSpec returns a definition whose one version has a schema for spec.
func withSpec(t *testing.T, spec string) crd.Definition {
	return crd.Definition(fromYAML(t, `spec: {versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {spec: `+spec+`}}}}]}`))
}

func TestBreakingChangesOfAField(t *testing.T) {
	const (
		text, whole = "{type: string}", "{type: integer}"
		open        = "{type: object, x-kubernetes-preserve-unknown-fields: true}"
		either      = "{x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}"
	)
	for _, c := range []struct{ old, now, want string }{
		{"{properties: {a: " + text + "}}", "{properties: {b: " + text + "}}", "spec.a is removed"},
		{"{properties: {a.b: " + text + "}}", "{}", `spec["a.b"] is removed`},
		{"{properties: {a.b: " + text + "}}", "{properties: {a.b: " + text + ", c: " + text + "}}", ""},
		{"{properties: {metadata: " + text + "}}", "{}", "spec.metadata is removed"},
		{"{items: {properties: {a: " + text + "}}}", "{items: {}}", "spec[].a is removed"},
		{"{type: object, properties: {a: " + text + "}}", open, ""},
		{open, "{type: object}", "spec no longer keeps fields that it does not declare"},
		{open, strings.Replace(open, "{", "{properties: {a: "+text+"}, ", 1), "spec.a changes type from any to string"},
		{"{additionalProperties: " + text + "}", "{additionalProperties: " + whole + "}", "spec.* changes type from string to integer"},

		{text, whole, "spec changes type from string to integer"},
		{whole, "{type: number}", ""},
		{"{type: number}", whole, "spec changes type from number to integer"},
		{whole, either, ""},
		{either, text, "spec changes type from integer or string to string"},

		{"{}", "{required: [a], properties: {a: " + text + "}}", "spec.a is now required"},
		{"{}", "{required: [a], properties: {a: {type: string, default: x}}}", ""},
		{"{required: [a], properties: {a: " + text + "}}", "{properties: {a: " + text + "}}", ""},
		{"{required: [a], properties: {a: {default: 1}}}", "{required: [a], properties: {a: {}}}", "spec.a loses its default of 1\nv1: spec.a is now required"},

		{"{enum: [a, b, c]}", "{enum: [b, d]}", `spec no longer takes "a", "c"`},
		{"{enum: [a]}", "{enum: [b, a]}", ""},
		{"{enum: [a]}", "{}", ""},
		{"{}", "{enum: [1]}", "spec now takes only [1]"},

		{"{minimum: 1}", "{minimum: 2}", "spec changes its minimum from 1 to 2"},
		{"{minimum: 1, maxLength: 5}", "{minimum: 0, maxLength: 6, minItems: 0}", ""},
		{"{}", "{minimum: 0}", "spec now has the minimum 0"},
		{"{maxItems: 5}", "{maxItems: 4}", "spec changes its maxItems from 5 to 4"},
		{"{maximum: 5}", "{maximum: 5, exclusiveMaximum: true}", "spec no longer takes 5"},
		{"{pattern: a}", "{pattern: b}", `spec has the new pattern "b"`},
		{"{x-kubernetes-validations: [{rule: a}]}", "{x-kubernetes-validations: [{rule: a, message: m}, {rule: b}]}", `spec has the new rule "b"`},
		{"{nullable: true}", "{}", "spec no longer takes null"},
		{"{default: 1}", "{default: 2}", "spec changes its default from 1 to 2"},
		{"{}", "{x-kubernetes-list-type: set}", "spec changes its list type from atomic to set"},
		{"{}", "{x-kubernetes-map-type: atomic}", "spec changes its map type from granular to atomic"},
		{"{}", "{x-kubernetes-map-type: granular}", ""},
		{"{description: a}", "{description: b, x-kubernetes-list-type: atomic}", ""},
	} {
		got := strings.TrimPrefix(strings.Join(crd.Breaking(withSpec(t, c.old), withSpec(t, c.now)), "\n"), "v1: ")
		if got != c.want {
			t.Errorf("%s to %s:\n got %q\nwant %q", c.old, c.now, got, c.want)
		}
		if got := crd.Breaking(withSpec(t, c.now), withSpec(t, c.now)); len(got) > 0 {
			t.Errorf("%s differs from itself: %q", c.now, got)
		}
	}
}

func TestBreakingChangesOfVersions(t *testing.T) {
	definition := func(text string) crd.Definition {
		return crd.Definition(fromYAML(t, strings.NewReplacer(
			"OLD", "name: v1, schema: {openAPIV3Schema: {properties: {a: {}}}}", "NEW", "name: v2, schema: {openAPIV3Schema: {properties: {b: {}}}}",
			"LIVE", "served: true, storage: true", "HOOK", "conversion: {strategy: Webhook}",
		).Replace(text)))
	}
	const first, last = "spec: {versions: [{OLD, LIVE}]}", "spec: {versions: [{NEW, LIVE}]}"
	const both, unserved = "spec: {HOOK, versions: [{NEW, LIVE}, {OLD, served: true}]}", "spec: {HOOK, versions: [{NEW, LIVE}, {OLD}]}"
	for _, c := range []struct{ old, now, want string }{
		{first, both, ""},
		{first, strings.Replace(both, "HOOK,", "", 1), "v1: objects are stored as v2 with no conversion, and there a is removed"},
		{first, last, "v1: the version is removed while objects may be stored in it; retire it first with kite kube migrate"},
		{both, last, "v1: the version is removed while it is served"},
		{both, unserved, "v1: the version is no longer served"},
		{unserved + "\nstatus: {storedVersions: [v1, v2]}", last, "v1: the version is removed while objects may be stored in it; retire it first with kite kube migrate"},
		{unserved + "\nstatus: {storedVersions: [v2]}", last, ""},
		{"spec: {names: {shortNames: [a, b]}}", "spec: {names: {shortNames: [b, c]}}", "the short name a is removed"},
		{"spec: {versions: [{OLD, LIVE, selectableFields: [{jsonPath: .a}]}]}", first, "v1: a is no longer a selectable field"},
		{"spec: {scope: Namespaced}", "spec: {scope: Cluster}", "spec.scope changes from Namespaced to Cluster"},
		{"spec: {versions: [{OLD, LIVE, subresources: {scale: {}}}]}", first, "v1: the subresource scale is removed"},
	} {
		if got := strings.Join(crd.Breaking(definition(c.old), definition(c.now)), "\n"); got != c.want {
			t.Errorf("%s to %s:\n got %q\nwant %q", c.old, c.now, got, c.want)
		}
	}
}

func TestFit(t *testing.T) {
	version := withSpec(t, `{type: object, properties: {count: {type: integer}, maybe: {type: string, nullable: true}, mode: {enum: [a]},
    open: {x-kubernetes-preserve-unknown-fields: true}, map: {additionalProperties: {type: number}}, list: {items: {properties: {a: {}}}},
    pod: {x-kubernetes-embedded-resource: true}}}`).Versions()[0]
	for _, c := range []struct{ spec, kept, misfits string }{
		{"{count: 1, mode: a, open: {a: [{b: 1}]}, map: {k: 1}, pod: {kind: Pod}}", "", ""},
		{"{count: null, other: null, maybe: null}", "{maybe: null}", ""},
		{"{other: 1, list: [{a: 1, b: 2}]}", "{list: [{a: 1}]}", "v1 has no field spec.list[0].b; v1 has no field spec.other"},
		{"{count: 1.5, map: {k: x}}", "", "spec.count of v1 is integer, not number; spec.map.k of v1 is number, not string"},
		{"{mode: b}", "", `spec.mode of v1 must be one of ["a"]`},
	} {
		object := func(spec string) string { return fromYAML(t, "{kind: A, metadata: {name: a}, spec: "+spec+"}") }
		decoded, err := jsontree.DecodeMap(object(c.spec))
		if err != nil {
			t.Fatal(err)
		}
		want := object(c.spec)
		if c.kept != "" {
			want = object(c.kept)
		}
		kept, misfits := version.Fit(decoded)
		if got := rawjson.Encode(kept); got != gjson.Get(want, "@ugly").Raw || strings.Join(misfits, "; ") != c.misfits {
			t.Errorf("%s: got %s, %q", c.spec, got, misfits)
		}
	}
}
