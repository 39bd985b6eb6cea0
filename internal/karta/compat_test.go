package karta

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"kite/internal/base/input"
	"kite/internal/base/jsontree"
	"kite/internal/testing/testenv"
)

func compatFiles(t *testing.T, pattern string) []string {
	return must(filepath.Glob(filepath.Join(testenv.CompatDir(t), "karta", pattern)))
}

// bothRegistries returns the public definitions and the catalog.
func bothRegistries(t *testing.T) map[string]*Registry {
	var objects []string
	for _, path := range compatFiles(t, "definitions/*.yaml") {
		objects = append(objects, must(ParseFile(path, must(input.ReadFile(path))))[0].JSON)
	}
	public := &Registry{Experimental: true}
	expect(t, len(public.SetCluster(objects)), "18")
	return map[string]*Registry{"public": public, "built-in": {}}
}

func TestRecordedObjects(t *testing.T) {
	ran := map[string]int{}
	for origin, registry := range bothRegistries(t) {
		for _, path := range compatFiles(t, "workloads/recorded/*.cr.yaml") {
			object := toJSON(must(input.ReadFile(path)))
			definition, err := registry.Lookup(must(KindOf(object)))
			if err != nil {
				continue
			}
			ran[origin]++
			t.Run(origin+"/"+filepath.Base(path), func(t *testing.T) {
				w := must(NewWorkload(definition, object))
				record := tree(must(input.ReadFile(strings.Replace(path, ".cr.", ".expected.", 1))))
				if origin == "built-in" && filepath.Base(path) == "job-degraded.cr.yaml" {
					// Its one remaining pod is ready, which the public definition calls Degraded.
					record.(jsontree.Map)["matchedStatuses"] = []Phase{Running}
				}
				compareRecord(t, w, record)
				if totals := must(w.Totals(t.Context())); totals.Pods == 0 {
					t.Error("no pods")
				}
				labelAll(t, w)
			})
		}
	}
	expect(t, ran, "map[built-in:8 public:8]")
}

func compareRecord(t *testing.T, w *Workload, record any) {
	status := must(w.Status(t.Context()))
	expect(t, status.Matched, fmt.Sprint(jsontree.Get(record, "matchedStatuses")))
	if phase, ok := jsontree.Get(record, "phase").(string); ok {
		expect(t, *status.RawPhase, phase)
	}
	for name, want := range jsontree.Get(record, "components").(jsontree.Map) {
		component := must(w.Component(t.Context(), name))
		check(t, component.Err)
		var ids []string
		for _, instance := range component.Instances {
			ids = append(ids, instance.ID)
			for key, got := range map[string]*int32{"replicas": instance.Replicas, "minReplicas": instance.MinReplicas, "maxReplicas": instance.MaxReplicas} {
				scale := cmp.Or(jsontree.Get(want, "scale", instance.ID, key), jsontree.Get(want, "instances", instance.ID, "scale", key))
				if (got == nil) != (scale == nil) || got != nil && fmt.Sprint(*got) != fmt.Sprint(scale) {
					t.Errorf("%s %s: got %d, want %v", instance, key, count(got), scale)
				}
			}
		}
		wantIDs := jsontree.Get(want, "instances")
		if byID, ok := wantIDs.(jsontree.Map); ok {
			wantIDs = jsontree.Keys(byID)
		}
		expect(t, fmt.Sprintf("%q", ids), fmt.Sprintf("%q", wantIDs))
	}
}

func TestKartaTutorialNumbers(t *testing.T) {
	for _, registry := range bothRegistries(t) {
		for file, want := range map[string]string{
			"leaderworkerset.yaml":  "4 2 map[cpu:200m memory:128Mi]",
			"jobset-suspended.yaml": "4 4 map[cpu:250m memory:128Mi]",
		} {
			object := toJSON(must(input.ReadFile(compatFiles(t, "workloads/"+file)[0])))
			totals := must(must(NewWorkload(must(registry.Lookup(must(KindOf(object)))), object)).Totals(t.Context()))
			expect(t, fmt.Sprint(totals.Replicas, totals.Pods, totals.Requests.Strings()), want)
		}
	}
}
