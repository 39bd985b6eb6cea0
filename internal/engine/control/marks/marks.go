// Package marks names all that controllers store on objects, and edits it. Every later version has to read these.
package marks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// The marks on a child.
const (
	// ControllerLabel has the name of the controller that applied it. Only children with this label are watched.
	ControllerLabel = kube.ControllerLabel
	// ParentUIDLabel stands in for an owner reference.
	ParentUIDLabel = kube.ParentUIDLabel
	// ParentAnnotation names its parent; see [ParentID].
	ParentAnnotation = kube.ParentAnnotation
	// HashAnnotation holds a digest of the manifest that was last applied.
	HashAnnotation = "kite/hash"
	// KeepAnnotation is "true" for a child that outlives its parent.
	KeepAnnotation = "kite/keep"
	// OnceAnnotation is "true" for a child that is not made again.
	OnceAnnotation = "kite/once"
)

// WakeAnnotation runs the handlers of the object that has it, each time that it gets another value. Anyone may set it.
const WakeAnnotation = "kite/wake"

// A Prefix begins a mark on a parent, and the controller's name ends it.
type Prefix string

// The marks on a parent.
const (
	// Kinds is an annotation with the kinds that its children may have. A finalizer
	// of the same name holds it while it has children that it cannot own.
	Kinds Prefix = "kite/children."
	// Claim is an annotation with the finalizer that the controller needs. Controllers can share a finalizer.
	Claim Prefix = "kite/finalizer."
	// Selector is an annotation with the selector under which the controller put a finalizer on it.
	Selector Prefix = "kite/selector."
	// Once is an annotation with the children that are not to be made again.
	Once Prefix = "kite/once."
	// Prune is an annotation that says that pruning is held, or by which a person allows it.
	Prune Prefix = "kite/prune."
	// Abandon is an annotation by which a person gives up the children in clusters that kite cannot get into.
	Abandon Prefix = "kite/abandon."
	// Share is the type of the condition with the controller's own verdict, where several have one.
	Share Prefix = "kite/Ready."
)

// ParentAnnotations lists the prefixes that are annotations.
var ParentAnnotations = []Prefix{Kinds, Claim, Selector, Once, Prune, Abandon}

// Of returns the mark of one controller.
func (p Prefix) Of(controller string) string { return string(p) + controller }

// Controllers returns those that have this annotation on an object, in order.
func (p Prefix) Controllers(obj *kube.Object) (names []string) {
	obj.Meta("annotations").ForEach(func(key, _ gjson.Result) bool {
		if name, ok := strings.CutPrefix(key.Str, string(p)); ok {
			names = append(names, name)
		}
		return true
	})
	slices.Sort(names)
	return names
}

// ParentID is plural.group/namespace/name.
func ParentID(kind *kube.Resource, parent kube.Key) string {
	return kind.String() + "/" + parent.Namespace + "/" + parent.Name
}

// ParentOf returns what a child's parent annotation names.
func ParentOf(child *kube.Object) (kind string, key kube.Key, found bool) {
	parts := strings.Split(child.Annotation(ParentAnnotation), "/")
	if len(parts) != 3 {
		return "", key, false
	}
	return parts[0], kube.Key{Namespace: parts[1], Name: parts[2]}, true
}

var copiedAnnotation = regexp.MustCompile(`^kite/((hash|parent|keep|once|wake)$|(children|finalizer|selector|once|prune|abandon)\.)`)

// Without lets a handler copy another object's metadata into a child: what kite keeps there is not desired state.
func Without(manifest string) string {
	metadata := gjson.Get(manifest, "metadata")
	metadata.Get("annotations").ForEach(func(key, _ gjson.Result) bool {
		if copiedAnnotation.MatchString(key.Str) {
			manifest = rawjson.Delete(manifest, "metadata.annotations."+gjson.Escape(key.Str))
		}
		return true
	})
	if metadata.Get("labels." + ParentUIDLabel).Exists() {
		manifest = rawjson.Delete(manifest, "metadata.labels."+ParentUIDLabel)
	}
	return manifest
}
