package children

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// What kite stores on objects. Every later version has to read these.
const (
	// controllerLabel has the name of the controller that applied a child. Only children with it are watched.
	controllerLabel = kube.ControllerLabel
	// parentAnnotation names a child's parent; see [parentID].
	parentAnnotation = kube.ParentAnnotation
	// HashAnnotation holds a digest of the manifest that was last applied to a child.
	HashAnnotation = "kite/hash"
)

// kindsAnnotation lists, on a parent, the kinds that its children may have.
func kindsAnnotation(controller string) string { return "kite/children." + controller }

// FinalizerAnnotation records which finalizer a controller added to a parent. Controllers with
// different selectors can share a finalizer's name, and none may release the objects of another.
func FinalizerAnnotation(controller string) string { return "kite/finalizer." + controller }

var storedByKite = regexp.MustCompile(`^kite/(hash$|parent$|children\.|finalizer\.)`)

// parentID is plural.group/namespace/name.
func parentID(kind *kube.Resource, parent kube.Key) string {
	return kind.String() + "/" + parent.Namespace + "/" + parent.Name
}

// parentOf returns the parent that a child's annotation names, if that is of the kind.
func parentOf(child *kube.Object, kind *kube.Resource) (_ kube.Key, found bool) {
	parts := strings.Split(child.Annotation(parentAnnotation), "/")
	if len(parts) != 3 || parts[0] != kind.String() {
		return kube.Key{}, false
	}
	return kube.Key{Namespace: parts[1], Name: parts[2]}, true
}

// kindName is how the kinds annotation spells a resource. The dot keeps a core
// kind from being taken for another group's.
func kindName(res *kube.Resource) string { return res.Plural + "." + res.Group }

// withoutMarks lets a handler copy another object's annotations: what kite keeps there is not desired state.
func withoutMarks(text string) string {
	gjson.Get(text, "metadata.annotations").ForEach(func(key, _ gjson.Result) bool {
		if storedByKite.MatchString(key.Str) {
			text = rawjson.Delete(text, "metadata.annotations."+gjson.Escape(key.Str))
		}
		return true
	})
	return text
}

// AnnotationPatch adds to a merge patch, which may be "", what it takes to give obj an annotation.
// The value "" removes it.
func AnnotationPatch(patch string, obj *kube.Object, key, value string) string {
	if obj.Annotation(key) == value {
		return patch
	}
	change := "null"
	if value != "" {
		change = rawjson.Quote(value)
	}
	return rawjson.Set(cmp.Or(patch, "{}"), "metadata.annotations."+gjson.Escape(key), change)
}
