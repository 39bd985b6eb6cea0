package control

import (
	"slices"

	"github.com/tidwall/gjson"

	"kite/internal/base/trim"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// A filter says which updates of an object call for a pass. It never changes.
type filter struct {
	// passesAll is set where the generation is not to be gone by.
	passesAll bool
	// checksContent is set where it is not known whether the kind keeps a generation.
	checksContent bool
	fields        []rawjson.Path
	finalizer     finalizer
}

func newFilter(spec *Spec, res *kube.Resource, f finalizer) filter {
	pods := res.Is("", "pods")
	asked := spec.Generation == FilterNone || spec.Generation == FilterAllButPods && pods
	return filter{passesAll: asked || keepsNoGeneration(res), checksContent: !keepsGeneration(res), fields: spec.WatchFields, finalizer: f}
}

func keepsGeneration(res *kube.Resource) bool {
	return res.Is("", "pods") || res.Group == "batch" || res.Group == "apps" && res.Plural != "controllerrevisions"
}

// keepsNoGeneration knows the built-in kinds for which the server never raises
// the generation. It still stores one that a client sends with a new object.
func keepsNoGeneration(res *kube.Resource) bool {
	switch res.Group {
	case "":
		return !slices.Contains([]string{"pods", "podtemplates", "replicationcontrollers"}, res.Plural)
	case "storage.k8s.io":
		return res.Plural == "storageclasses"
	}
	return slices.Contains([]string{"rbac.authorization.k8s.io", "events.k8s.io", "coordination.k8s.io"}, res.Group)
}

func (f filter) matters(old, obj *kube.Object) bool {
	switch {
	case f.passesAll, obj.Generation == 0, obj.Generation != old.Generation, obj.Deleting != old.Deleting:
		return true
	case f.finalizer.wasMeddledWith(old, obj):
		return true
	}
	old, obj = kube.Alike(old, obj)
	before, after := gjson.Parse(old.JSON), gjson.Parse(obj.JSON)
	differs := func(path rawjson.Path) bool { return !rawjson.Same(path.In(before), path.In(after)) }
	return slices.ContainsFunc(f.fields, differs) || f.checksContent && !sameContent(before, after)
}

// sameContent compares what a generation stands for: all but metadata and status.
func sameContent(before, after gjson.Result) bool {
	return slices.EqualFunc(content(before), content(after), rawjson.Same)
}

func content(obj gjson.Result) (members []gjson.Result) {
	obj.ForEach(func(key, value gjson.Result) bool {
		// A list gives the kind and apiVersion of its items in another place than a watch does.
		if !slices.Contains([]string{"metadata", "status", "kind", "apiVersion", trim.AbsentKey}, key.Str) {
			members = append(members, key, value)
		}
		return true
	})
	return members
}
