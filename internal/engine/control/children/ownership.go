package children

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/engine/control/marks"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// A bond is how a child belongs to its parent. Every child has the marks that lead to it.
type bond int

const (
	// owned adds an owner reference, and the garbage collector deletes the child with the parent.
	owned bond = iota
	// remote adds the parent's UID as a label, and a finalizer on the parent deletes the child.
	remote
)

// An owner is a parent, and its controller, as their children show them.
type owner struct {
	object *kube.Object
	// id is the value of the children's parent annotation.
	id                       string
	controller, fieldManager string
	replaces                 []string
	adopts                   bool
	// earlier has the children of the last Sync, by UID.
	earlier map[string]version
}

func (k *Keeper) ownerOf(parent *kube.Object) owner {
	return owner{
		object: parent, id: marks.ParentID(k.config.ParentKind, parent.Key),
		controller: k.config.Controller, fieldManager: k.config.FieldManager, replaces: k.config.Replaces, adopts: k.config.Adopt,
	}
}

// ownManagerPrefix and a controller's name make its field manager.
const ownManagerPrefix = kube.DefaultManager + "/"

// manager is the field manager that applies the children. By default each controller has its own,
// since an apply erases what its manager applied before, and k8s.apply has the same default in every script.
func (o owner) manager() string {
	if o.fieldManager == kube.DefaultManager {
		return ownManagerPrefix + o.controller
	}
	return o.fieldManager
}

func isDefaultManager(manager string) bool {
	return manager == kube.DefaultManager || strings.HasPrefix(manager, ownManagerPrefix)
}

// A childMark is a label or an annotation that a child has, or lacks if the value is "".
type childMark struct {
	label      bool
	key, value string
}

func (o owner) marksOf(d desired) []childMark {
	valueIf := func(wanted bool, value string) string {
		if wanted {
			return value
		}
		return ""
	}
	return []childMark{
		{true, marks.ControllerLabel, o.controller},
		{false, marks.ParentAnnotation, o.id},
		{true, marks.ParentUIDLabel, valueIf(d.bond == remote, o.object.UID)},
		{false, marks.KeepAnnotation, valueIf(d.Keep, "true")},
		{false, marks.OnceAnnotation, valueIf(d.Update == UpdateOnce, "true")},
	}
}

// marked returns a manifest with the child's marks and its digest.
func (o owner) marked(d desired, manifest string) string {
	for _, m := range append(o.marksOf(d), childMark{false, marks.HashAnnotation, d.hash}) {
		field := "metadata.annotations."
		if m.label {
			field = "metadata.labels."
		}
		if m.value != "" {
			manifest = rawjson.Set(manifest, field+m.key, rawjson.Quote(m.value))
		}
	}
	return manifest
}

// markPatch returns the merge patch that gives a live child its marks and its owner, or "".
func (o owner) markPatch(d desired, live *kube.Object) string {
	edit := marks.Editing(live)
	for _, m := range o.marksOf(d) {
		if m.label {
			edit.Label(m.key, m.value)
		} else {
			edit.Annotate(m.key, m.value)
		}
	}
	// The garbage collector cannot follow a reference to a version that is no longer served.
	wantedVersion := ""
	if d.hasOwnerReference() {
		wantedVersion = o.object.Get("apiVersion").Str
	}
	if live.Controller().Get("apiVersion").Str != wantedVersion {
		edit.Set("ownerReferences", o.references(d, live.Meta("ownerReferences")))
	}
	return edit.Patch()
}

// references returns refs with or without the parent.
func (o owner) references(d desired, refs gjson.Result) string {
	return kube.WithController(refs, o.object, d.hasOwnerReference())
}

// claim reports whether live is this parent's child already. Unless it is, or may become so, refusal says why not.
func (o owner) claim(live *kube.Object) (ours bool, refusal string) {
	controller := live.Controller()
	appliedBy, markedFor := live.Label(marks.ControllerLabel), live.Annotation(marks.ParentAnnotation)
	switch {
	case controller.Exists() && controller.Get("uid").Str != o.object.UID:
		return false, fmt.Sprintf("is controlled by another owner, %s %s", controller.Get("kind").Str, controller.Get("name").Str)
	case !controller.Exists() && markedFor != o.id:
		return false, o.refusalToAdopt(live)
	case appliedBy == "" || appliedBy == o.controller:
		return true, ""
	case o.adopts || slices.Contains(o.replaces, appliedBy):
		return false, ""
	}
	return false, fmt.Sprintf("was applied by the controller named %q; use that name=, or adopt=True to take it over", appliedBy)
}

// refusalToAdopt is for an object that has no controller, and is marked for another parent or for none.
func (o owner) refusalToAdopt(live *kube.Object) string {
	_, parent, marked := marks.ParentOf(live)
	markedFor := live.Annotation(marks.ParentAnnotation)
	isRemote := live.Label(marks.ParentUIDLabel) != ""
	// Only a restore or a copy puts such a child into another namespace than its parent's.
	moved := !isRemote && parent.Namespace != "" && parent.Namespace != live.Namespace
	// A child that was applied under any other manager may be from before the mark for keeping.
	mayBeKept := live.Annotation(marks.KeepAnnotation) != "" || live.AppliedBy != "" && !strings.HasPrefix(live.AppliedBy, ownManagerPrefix)
	switch {
	case marked && !moved && mayBeKept:
		return fmt.Sprintf("is kept for %s; remove its %s annotation to free it", markedFor, marks.ParentAnnotation)
	case marked && isRemote:
		return fmt.Sprintf("belongs to %s; if that no longer exists, remove the annotation %s to free it", markedFor, marks.ParentAnnotation)
	case !marked && live.Label(marks.ControllerLabel) == "" && o.earlier[live.UID].uid != "":
		// It was this parent's child until something like kubectl replace erased all signs of that.
	case !o.adopts:
		return "already exists and has no controller; pass adopt=True to take it over"
	}
	return ""
}

// isRemoteChild reports whether an object names the parent as a remote child does.
func (o owner) isRemoteChild(live *kube.Object) bool {
	return !live.Controller().Exists() && live.Label(marks.ParentUIDLabel) == o.object.UID && live.Annotation(marks.ParentAnnotation) == o.id
}

// mayDelete reports whether there is proof that a marked object is the parent's child, and is not kept.
// Labels, annotations and owners get copied; the record of the apply does not.
func (o owner) mayDelete(live *kube.Object) bool {
	if live.AppliedBy != o.fieldManager && !isDefaultManager(live.AppliedBy) {
		return false
	}
	if o.isRemoteChild(live) {
		return live.Annotation(marks.KeepAnnotation) == ""
	}
	return live.Controller().Get("uid").Str == o.object.UID
}
