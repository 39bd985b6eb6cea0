package kube

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"pgregory.net/rapid"

	"kite/internal/kube/rawjson"
)

// FuzzKind checks that whatever resolves has named the resource that it gives,
// and that every full spelling of that resource gives it too.
func FuzzKind(f *testing.F) {
	for _, seed := range []string{
		"po", "Pod", "/v1/Pod", "v1/pods", "core/pods", "deploy.apps", "deployments.v1.apps", "apps/v1/Deployment",
		"pods.v1.example.com", "example.com/pods", "", ".", "a/b/c/d", "pods,nodes", "pöds",
	} {
		f.Add(seed)
	}
	catalog := Catalog{
		{Version: "v1", Kind: "Pod", Plural: "pods", Singular: "pod", ShortNames: []string{"po"}},
		{Group: "apps", Version: "v1", Kind: "Deployment", Plural: "deployments", ShortNames: []string{"deploy"}},
		{Group: "example.com", Version: "v1", Kind: "Pod", Plural: "pods"},
	}
	f.Fuzz(func(t *testing.T, kind string) {
		found, err := catalog.Find(kind)
		if err != nil {
			if !strings.Contains(err.Error(), "kind") {
				t.Fatalf("unclear error: %v", err)
			}
			return
		}
		lower := strings.ToLower(kind)
		if !strings.Contains(lower, found.Plural[:2]) || strings.Contains(lower, "example.com") != (found.Group == "example.com") {
			t.Fatalf("got %s", found)
		}
		for _, spelling := range []string{found.String(), found.Group + "/" + found.Plural, found.APIVersion() + "/" + found.Kind} {
			if again, err := catalog.Find(spelling); again != found {
				t.Fatalf("%s gives %v, %v", spelling, again, err)
			}
		}
	})
}

// randomMapping has no nulls, which a merge patch cannot set.
func randomMapping(depth int) *rapid.Generator[map[string]any] {
	members := []*rapid.Generator[any]{
		rapid.StringN(0, 2, -1).AsAny(), rapid.Bool().AsAny(), rapid.Int64Range(1<<53, 1<<53+2).AsAny(), rapid.SliceOfN(rapid.IntRange(0, 1), 0, 2).AsAny(),
	}
	if depth > 0 {
		members = append(members, randomMapping(depth-1).AsAny(), rapid.SliceOfN(randomMapping(depth-1), 0, 2).AsAny())
	}
	return rapid.MapOfN(rapid.SampledFrom([]string{"a", "a.b", "0", "*", `"<`, ""}), rapid.OneOf(members...), 0, 3)
}

func TestReplacingPatchTurnsAnyMappingIntoAnother(t *testing.T) {
	exact := func(text string) (tree any) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&tree); err != nil {
			t.Error(err)
		}
		return tree
	}
	rapid.Check(t, func(t *rapid.T) {
		before, after := gjson.Parse(rawjson.Encode(randomMapping(3).Draw(t, "before"))), gjson.Parse(rawjson.Encode(randomMapping(3).Draw(t, "after")))
		patched, err := jsonpatch.MergePatch([]byte(before.Raw), rawjson.Replacing(before, after))
		if err != nil || !reflect.DeepEqual(exact(string(patched)), exact(after.Raw)) || !rawjson.Same(gjson.ParseBytes(patched), after) {
			t.Fatalf("got %s, %v", patched, err)
		}
		paths := rawjson.Differences(before, after)
		if (len(paths) == 0) != (before.Raw == after.Raw) {
			t.Fatalf("differences at %q", paths)
		}
		for _, path := range paths {
			if path.In(before).Raw == path.In(after).Raw {
				t.Fatalf("no difference at %q", path)
			}
		}
	})
}
