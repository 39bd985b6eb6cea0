package control

import (
	"cmp"
	"slices"

	"kite/internal/engine/control/marks"
	"kite/internal/kube"
)

// A finalizer says how a controller holds its objects. It never changes.
//
// Scripts on one kind share a finalizer by default, so each also claims it by an
// annotation, and the last to withdraw its claim removes the finalizer.
type finalizer struct {
	// name is "" if the controller has no finalize.
	name       string
	controller string
	replaces   []string
	// selector is recorded with each claim.
	selector string
	// mayStrand says that an object that the watch has lost can still exist, held by the controller.
	mayStrand bool
}

func newFinalizer(spec *Spec, res *kube.Resource) finalizer {
	f := finalizer{controller: spec.Name, replaces: spec.Replaces, selector: spec.selector()}
	if spec.Finalize != nil {
		f.name = cmp.Or(spec.Finalizer, res.String()+"/finalizer")
	}
	f.mayStrand = spec.hasSelectors() && (spec.Finalize != nil || spec.ChildrenAnywhere)
	return f
}

// isOn reports whether an object has the finalizer of finalize, whoever claims it.
func (f finalizer) isOn(obj *kube.Object) bool {
	return f.name != "" && slices.Contains(obj.Finalizers(), f.name)
}

// holds reports whether the finalizer of finalize is on an object for this controller's sake.
// One that nobody claims is from Starkite, or has lost its annotation.
func (f finalizer) holds(obj *kube.Object) bool {
	if !f.isOn(obj) {
		return false
	}
	claimants := marks.Editing(obj).Claimants(f.name)
	return len(claimants) == 0 || slices.ContainsFunc(claimants, f.speaksFor)
}

// leftBehindOn returns the finalizer that a controller with no finalize has once claimed on an object, or "".
func (f finalizer) leftBehindOn(obj *kube.Object) string {
	claimed := obj.Annotation(marks.Claim.Of(f.controller))
	if f.name != "" || !slices.Contains(obj.Finalizers(), claimed) {
		return ""
	}
	return claimed
}

func (f finalizer) speaksFor(controller string) bool {
	return controller == f.controller || slices.Contains(f.replaces, controller)
}

// holdsForChildren reports whether an object has the finalizer for children that it cannot own.
func (f finalizer) holdsForChildren(obj *kube.Object) bool {
	return slices.Contains(obj.Finalizers(), marks.Kinds.Of(f.controller))
}

// needsWork reports whether a finalizer has to be added or run.
func (f finalizer) needsWork(obj *kube.Object) bool {
	if obj.Deleting {
		return f.isOn(obj) || f.remove(obj) != ""
	}
	return f.add(obj) != ""
}

// wasMeddledWith reports whether an update has changed what the controller keeps on an object or,
// for one that is being deleted, the claims that hold it. Own writes never get here.
func (f finalizer) wasMeddledWith(old, obj *kube.Object) bool {
	if f.isOn(old) && !f.isOn(obj) || f.holdsForChildren(old) && !f.holdsForChildren(obj) {
		return true
	}
	if old.Meta("annotations").Raw == obj.Meta("annotations").Raw {
		return false
	}
	changed := func(prefix marks.Prefix) bool {
		return old.Annotation(prefix.Of(f.controller)) != obj.Annotation(prefix.Of(f.controller))
	}
	return slices.ContainsFunc(marks.ParentAnnotations, changed) || obj.Deleting && f.holds(obj) && !f.holds(old)
}

// add returns the merge patch that a live object needs, or "".
func (f finalizer) add(obj *kube.Object) string {
	if f.name == "" && len(f.replaces) == 0 {
		return ""
	}
	edit := marks.Editing(obj)
	for _, replaced := range f.replaces {
		edit.Withdraw(replaced)
		edit.RecordSelector(replaced, "")
	}
	if f.name != "" {
		edit.Finalizer(f.name, true)
		edit.Annotate(marks.Claim.Of(f.controller), f.name)
		edit.RecordSelector(f.controller, f.selector)
	}
	return edit.Patch()
}

// remove returns the merge patch by which the controller lets an object go, or "".
func (f finalizer) remove(obj *kube.Object) string {
	edit := marks.Editing(obj)
	for _, replaced := range f.replaces {
		edit.Retire(replaced)
	}
	if f.name != "" {
		edit.Annotate(marks.Claim.Of(f.controller), "")
		if len(edit.Claimants(f.name)) == 0 {
			edit.Finalizer(f.name, false)
		}
	}
	edit.Finalizer(marks.Kinds.Of(f.controller), false)
	if f.name != "" || f.holdsForChildren(obj) {
		edit.RecordSelector(f.controller, f.selector)
	}
	return edit.Patch()
}

// others returns the other controllers for whose sake the finalizer of finalize is on an object.
func (f finalizer) others(obj *kube.Object) []string {
	if !f.isOn(obj) {
		return nil
	}
	return slices.DeleteFunc(marks.Editing(obj).Claimants(f.name), f.speaksFor)
}
