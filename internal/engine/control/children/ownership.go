package children

import (
	"fmt"

	"github.com/tidwall/gjson"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// An owner is a parent as its children show it: by an owner reference, and by marks.
type owner struct {
	object *kube.Object
	// id is the value of the children's parent annotation.
	id                       string
	controller, fieldManager string
	adopts                   bool
}

func (k *Keeper) ownerOf(parent *kube.Object) owner {
	return owner{
		object: parent, id: parentID(k.config.ParentKind, parent.Key),
		controller: k.config.Controller, fieldManager: k.config.FieldManager, adopts: k.config.Adopt,
	}
}

// mark adds the label and the annotation that lead from a child to its parent.
func (o owner) mark(text string) string {
	text = rawjson.Set(text, "metadata.labels."+controllerLabel, rawjson.Quote(o.controller))
	return rawjson.Set(text, "metadata.annotations."+parentAnnotation, rawjson.Quote(o.id))
}

// refer sets a manifest's owner references to refs, with or without the parent.
func (o owner) refer(text string, refs gjson.Result, owned bool) string {
	return rawjson.Set(text, "metadata.ownerReferences", kube.WithController(refs, o.object, owned))
}

// hasMarked reports whether a child has the marks, and is owned or not as wanted.
func (o owner) hasMarked(live *kube.Object, owned bool) bool {
	return live.Label(controllerLabel) == o.controller && live.Annotation(parentAnnotation) == o.id && live.Controller().Exists() == owned
}

// claim reports whether live is this parent's child already. Unless it is, or may become so, refusal says why not.
func (o owner) claim(live *kube.Object) (ours bool, refusal string) {
	controller := live.Controller()
	appliedBy, markedFor := live.Label(controllerLabel), live.Annotation(parentAnnotation)
	hasParent := controller.Exists() || markedFor != ""
	switch {
	case controller.Exists() && controller.Get("uid").Str != o.object.UID:
		return false, fmt.Sprintf("is controlled by another owner, %s %s", controller.Get("kind").Str, controller.Get("name").Str)
	case !controller.Exists() && markedFor != "" && markedFor != o.id:
		return false, fmt.Sprintf("is kept for %s; remove its %s annotation to free it", markedFor, parentAnnotation)
	case hasParent && (appliedBy == "" || appliedBy == o.controller):
		return true, ""
	case o.adopts:
		return false, ""
	case hasParent:
		return false, fmt.Sprintf("was applied by the controller named %q; use that name=, or adopt=True to take it over", appliedBy)
	}
	return false, "already exists and has no controller; pass adopt=True to take it over"
}

// mayPrune reports whether there is proof that a marked object is the parent's child.
// Labels and annotations get copied; the owner's UID and the record of the apply do not.
func (o owner) mayPrune(live *kube.Object) bool {
	applied := live.AppliedBy == o.fieldManager || live.AppliedBy == kube.DefaultManager
	return applied && live.Controller().Get("uid").Str == o.object.UID
}

// A ConflictError says that a child's name belongs to something else.
type ConflictError struct{ child, refusal string }

func (e *ConflictError) Error() string { return e.child + " " + e.refusal }
