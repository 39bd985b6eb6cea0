package children

import (
	"fmt"
	"strings"
	"testing"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

func TestDecide(t *testing.T) {
	configMaps := &kube.Resource{Version: "v1", Kind: "ConfigMap", Plural: "configmaps", Namespaced: true}
	parent := kube.Parse(`{"apiVersion":"x/v1","kind":"Thing","metadata":{"namespace":"n","name":"p","uid":"parent"}}`)
	manifest := kube.Manifest{Resource: configMaps, Key: kube.Key{Namespace: "n", Name: "c"}, JSON: `{"metadata":{"name":"c","namespace":"n"},"data":{"k":"v"}}`}
	const applied = `{"f:data":{"f:k":{}},"f:metadata":{"f:labels":{"f:kite/controller":{},"f:kite/parent-uid":{}},` +
		`"f:annotations":{"f:kite/hash":{},"f:kite/parent":{},"f:kite/keep":{}},` +
		`"f:ownerReferences":{"k:{\"uid\":\"parent\"}":{}}}}`
	set := func(path, raw string) func(string) string {
		return func(text string) string { return rawjson.Set(text, path, raw) }
	}
	same := func(text string) string { return text }
	foreign := func(string) string { return `{"metadata":{"name":"c"}}` }
	orphaned := func(text string) string { return rawjson.Delete(text, "metadata.ownerReferences") }
	leftBy := func(parent string) func(string) string {
		return func(text string) string {
			return rawjson.Set(orphaned(text), "metadata.annotations.kite/parent", rawjson.Quote(parent))
		}
	}
	never := Child{Update: UpdateNever}

	for name, c := range map[string]struct {
		child Child
		bond  bond
		// live makes the live child of the desired one; nil stands for none.
		live                        func(string) string
		lostField, converged, adopt bool
		want                        action
		refusal                     string
	}{
		"missing":                  {want: create},
		"missing and held":         {child: Child{Held: true}, want: leave},
		"as desired":               {live: same, want: leave},
		"another manifest":         {live: set("metadata.annotations.kite/hash", `"old"`), want: update},
		"held, and there":          {child: Child{Held: true}, live: same, lostField: true, want: update},
		"drifted":                  {live: same, lostField: true, want: update},
		"an apply did not help":    {live: same, lostField: true, converged: true, want: leave},
		"being deleted":            {live: set("metadata.deletionTimestamp", `"2026-01-01T00:00:00Z"`), lostField: true, want: leave},
		"never updated":            {child: never, live: same, lostField: true, want: leave},
		"never updated, no label":  {child: never, live: set("metadata.labels", "{}"), want: mark},
		"never updated, no owner":  {child: never, live: orphaned, want: mark},
		"nobody's":                 {live: foreign, refusal: "has no controller"},
		"nobody's, to adopt":       {live: foreign, adopt: true, want: adopt},
		"another parent's":         {live: set("metadata.ownerReferences.0.uid", `"other"`), adopt: true, refusal: "controlled by another owner"},
		"another controller's":     {live: set("metadata.labels.kite/controller", `"other"`), refusal: `controller named "other"`},
		"kept for another parent":  {child: Child{Keep: true}, live: set("metadata.annotations.kite/parent", `"things.x/n/q"`), refusal: "is kept for"},
		"never updated, old owner": {child: never, live: set("metadata.ownerReferences.0.apiVersion", `"x/v1alpha1"`), want: mark},
		"left by another parent":   {live: leftBy("things.x/n/q"), refusal: "pass adopt=True"},
		"and adopted":              {live: leftBy("things.x/n/q"), adopt: true, want: adopt},
		"kept, and restored here":  {child: Child{Keep: true}, live: leftBy("things.x/elsewhere/p"), adopt: true, want: adopt},
		"remote":                   {bond: remote, live: same, want: leave},
		"another parent's, remote": {bond: remote, live: leftBy("things.x/elsewhere/p"), adopt: true, refusal: "belongs to things.x/elsewhere/p"},
		"kept for the same parent": {child: Child{Keep: true}, live: same, want: leave},
	} {
		t.Run(name, func(t *testing.T) {
			o := owner{object: parent, id: "things.x/n/p", controller: "script", fieldManager: kube.DefaultManager, adopts: c.adopt}
			d := o.desire(manifest, c.child, c.bond)
			var live *kube.Object
			if c.live != nil {
				live = kube.Parse(c.live(o.marked(d, d.JSON)))
				live.Applied, live.AppliedBy = applied, o.manager()
				if c.lostField {
					live.Applied = rawjson.Delete(applied, "f:data")
				}
			}
			got, err := decide(o, d, live, c.converged)
			if got != c.want || (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
				t.Errorf("got action %d, %v; want %d, %q", got, err, c.want, c.refusal)
			}
		})
	}
}
