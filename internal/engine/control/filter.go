package control

import (
	"slices"

	"github.com/tidwall/gjson"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// An ownWrite is a pass's write to its own object, until the watch has shown it.
type ownWrite struct {
	kube.Write
	resourceVersion string
}

// matters reports whether an update of an object calls for a pass.
func (s *session) matters(e *entry, old, obj *kube.Object) bool {
	own := slices.ContainsFunc(e.own, func(w ownWrite) bool { return w.made(old, obj) })
	e.own = slices.DeleteFunc(e.own, func(w ownWrite) bool { return !kube.Newer(w.resourceVersion, obj.ResourceVersion) })
	if len(e.own) == 0 {
		e.own = nil
	}
	if obj.ResourceVersion == old.ResourceVersion || !kube.Newer(obj.ResourceVersion, e.handed) {
		return false
	}
	// A retry that is still to come will see the status for itself.
	late := e.statusInDoubt && e.failures == 0
	e.statusInDoubt = e.statusInDoubt && !late
	return !own && (late || e.watchesItself || s.passesFilter(old, obj))
}

// passesFilter reports whether the controller cares about the difference between two versions.
func (s *session) passesFilter(old, obj *kube.Object) bool {
	switch {
	case obj.Generation != old.Generation, obj.Generation == 0, obj.Deleting != old.Deleting:
		return true
	case s.spec.Generation == FilterNone, s.spec.Generation == FilterAllButPods && s.kinds.primary.Is("", "pods"):
		return true
	case s.spec.Finalize != nil && s.holds(old) && !s.holds(obj):
		return true
	}
	return slices.ContainsFunc(s.spec.WatchFields, func(path rawjson.Path) bool {
		return !rawjson.Same(path.In(gjson.Parse(old.JSON)), path.In(gjson.Parse(obj.JSON)))
	})
}

// made reports whether the write, and nothing else, turned old into obj.
func (w ownWrite) made(old, obj *kube.Object) bool {
	if w.resourceVersion != obj.ResourceVersion {
		return false
	}
	return gjson.Get(w.Body, "metadata.resourceVersion").Str == old.ResourceVersion || obj.Consecutive && w.AccountsFor(old, obj)
}
