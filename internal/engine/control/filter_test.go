package control

import (
	"testing"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

func TestFilter(t *testing.T) {
	const before = `{"metadata":{"generation":7,"labels":{"a":"1"}},"spec":{"x":1,"y":2},"status":{"z":1}}`
	custom, pods := &kube.Resource{Group: "example.com", Plural: "things"}, &kube.Resource{Plural: "pods"}
	for name, c := range map[string]struct {
		res         *kube.Resource
		spec        Spec
		path, value string
		want        bool
	}{
		"a new generation":                 {custom, Spec{}, "metadata.generation", "8", true},
		"a status":                         {custom, Spec{}, "status.z", "2", false},
		"a label":                          {custom, Spec{}, "metadata.labels.a", `"2"`, false},
		"a watched label":                  {custom, Spec{WatchFields: []rawjson.Path{{"metadata", "labels"}}}, "metadata.labels.a", `"2"`, true},
		"no filter":                        {custom, Spec{Generation: FilterNone}, "status.z", "2", true},
		"the start of a deletion":          {custom, Spec{}, "metadata.deletionTimestamp", `"2026-01-01T00:00:00Z"`, true},
		"a spec that keeps the generation": {custom, Spec{}, "spec.x", "2", true},
		"a spec in another order":          {custom, Spec{}, "spec", `{"y":2,"x":1}`, false},
		"a kind that keeps no generation":  {&kube.Resource{Plural: "services"}, Spec{}, "status.z", "2", true},
		"a Pod's status":                   {pods, Spec{}, "status.z", "2", true},
		"a filtered Pod's binding":         {pods, Spec{Generation: FilterAll}, "spec.nodeName", `"n"`, false},
	} {
		after := kube.Parse(rawjson.Set(before, c.path, c.value))
		if got := newFilter(&c.spec, c.res, finalizer{}).matters(kube.Parse(before), after); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
