package marks

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// An Edit collects changes of one version's metadata, and leaves out those that would change nothing.
type Edit struct {
	obj   *kube.Object
	patch string
}

// Editing begins an edit.
func Editing(obj *kube.Object) *Edit { return &Edit{obj: obj} }

// Patch returns the merge patch, or "" if there is nothing to do. It may replace
// the list of finalizers, so it is for [kube.Client.Update].
func (e *Edit) Patch() string { return e.patch }

// Annotate sets an annotation; the value "" removes it.
func (e *Edit) Annotate(key, value string) { e.setText("annotations", key, value) }

// Label sets a label; the value "" removes it.
func (e *Edit) Label(key, value string) { e.setText("labels", key, value) }

func (e *Edit) setText(field, key, value string) {
	if e.text(field, key) == value {
		return
	}
	raw := "null"
	if value != "" {
		raw = rawjson.Quote(value)
	}
	e.Set(field+"."+gjson.Escape(key), raw)
}

// text returns a label or an annotation as it is after the edit so far.
func (e *Edit) text(field, key string) string {
	if edited := rawjson.Member(gjson.Get(e.patch, "metadata."+field), key); edited.Exists() {
		return edited.Str
	}
	return rawjson.Member(e.obj.Meta(field), key).Str
}

// Set replaces the value at a path within metadata.
func (e *Edit) Set(path, raw string) {
	e.patch = rawjson.Set(cmp.Or(e.patch, "{}"), "metadata."+path, raw)
}

func (e *Edit) finalizers() (names []string) {
	edited := gjson.Get(e.patch, "metadata.finalizers")
	if !edited.Exists() {
		return e.obj.Finalizers()
	}
	for _, name := range edited.Array() {
		names = append(names, name.Str)
	}
	return names
}

// Finalizer adds or removes one finalizer.
func (e *Edit) Finalizer(name string, present bool) {
	names := e.finalizers()
	switch {
	case slices.Contains(names, name) == present:
		return
	case present:
		names = append(names, name)
	default:
		names = slices.DeleteFunc(names, func(other string) bool { return other == name })
	}
	e.Set("finalizers", rawjson.Encode(names))
}

// RecordSelector keeps a controller's [Selector] for as long as it has a finalizer on the object. It comes last in an edit.
func (e *Edit) RecordSelector(controller, selector string) {
	if e.text("annotations", Claim.Of(controller)) == "" && !slices.Contains(e.finalizers(), Kinds.Of(controller)) {
		selector = ""
	}
	e.Annotate(Selector.Of(controller), selector)
}

// Withdraw ends a controller's claim, and removes the finalizer unless another controller claims it too.
func (e *Edit) Withdraw(controller string) {
	claimed := e.text("annotations", Claim.Of(controller))
	e.Annotate(Claim.Of(controller), "")
	if claimed != "" && len(e.Claimants(claimed)) == 0 {
		e.Finalizer(claimed, false)
	}
}

// Retire removes all marks of a controller that no longer exists.
func (e *Edit) Retire(controller string) {
	e.Withdraw(controller)
	e.Finalizer(Kinds.Of(controller), false)
	for _, prefix := range ParentAnnotations {
		e.Annotate(prefix.Of(controller), "")
	}
}

// Claimants returns the controllers with a claim to a finalizer that the edit has not withdrawn.
func (e *Edit) Claimants(finalizer string) []string {
	return slices.DeleteFunc(Claim.Controllers(e.obj), func(controller string) bool {
		return e.text("annotations", Claim.Of(controller)) != finalizer
	})
}
