package kube

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/base/trim"
	"kite/internal/kube/rawjson"
)

// ControllerLabel marks the children that a kite controller applied; its value
// is the controller's name.
const ControllerLabel = "kite/controller"

// ParentAnnotation names the parent of a child, as plural.group/namespace/name.
const ParentAnnotation = "kite/parent"

// A Key names an object within its resource.
type Key struct{ Namespace, Name string }

// String returns "namespace/name", or the name alone.
func (k Key) String() string {
	if k.Namespace == "" {
		return k.Name
	}
	return k.Namespace + "/" + k.Name
}

// Clone returns a key that does not keep its object's text alive.
func (k Key) Clone() Key { return Key{strings.Clone(k.Namespace), strings.Clone(k.Name)} }

// Compare orders keys by namespace and then name.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Namespace, other.Namespace), cmp.Compare(k.Name, other.Name))
}

// An Object is one immutable version of an API object. Its strings are all
// slices of JSON, so whatever outlives the object should be cloned.
type Object struct {
	// JSON is the server's text, without metadata.managedFields.
	JSON string
	Key
	UID string
	// ResourceVersion is the server's. Where that has none and the kind cannot be watched,
	// a cache puts a number here, but not in JSON, which rises whenever the content changes.
	ResourceVersion string
	Generation      int64
	// Deleting is set once the object has a deletionTimestamp.
	Deleting bool
	// Consecutive says that a watch delivered this version as a single
	// modification of the one before it.
	Consecutive bool
	// Applied holds, for a child only, the set of fields that its controller's
	// last apply still owns, in FieldsV1 form. AppliedBy is that apply's field manager.
	Applied, AppliedBy string
	// Kept is nil unless JSON is trimmed; see [Query.Keep].
	Kept *trim.Fields

	metadata string
}

// Parse wraps the compact JSON text of an object. It does not keep text.
func Parse(text string) *Object { return parse(text, nil) }

// parse also adds the apiVersion and kind of res, which list items lack.
func parse(text string, res *Resource) *Object {
	l := layOut(text, res)
	o := &Object{JSON: strings.Join(l.pieces[:], "")}
	o.metadata = o.JSON[l.metadataFrom:l.metadataTo]
	if isChild := o.readMetadata(); isChild {
		entry := labelApply(l.managed)
		o.Applied, o.AppliedBy = strings.Clone(entry.Get("fieldsV1").Raw), strings.Clone(entry.Get("manager").Str)
	}
	return o
}

// A layout says how the server's text becomes an object's.
type layout struct {
	// pieces are to be joined. The metadata is then between two offsets.
	pieces                   [3]string
	metadataFrom, metadataTo int
	managed                  gjson.Result
}

func layOut(text string, res *Resource) layout {
	text = strings.TrimSpace(text)
	metadata := gjson.Get(text, "metadata")
	l := layout{managed: gjson.Get(metadata.Raw, "managedFields")}
	head := missingHead(text, res)
	if head != "" {
		text = text[1:]
		metadata.Index--
	}
	from, to := len(text), len(text)
	if l.managed.Exists() {
		from, to = memberSpan(text, metadata.Index+l.managed.Index, len(l.managed.Raw))
	}
	l.pieces = [3]string{head, text[:from], text[to:]}
	if metadata.Exists() {
		l.metadataFrom = len(head) + metadata.Index
		l.metadataTo = l.metadataFrom + len(metadata.Raw) - (to - from)
	}
	return l
}

// missingHead returns what has to replace the opening brace of a text that names no kind, or "".
func missingHead(text string, res *Resource) string {
	if res == nil || gjson.Get(text, "kind").Exists() {
		return ""
	}
	return `{"kind":` + rawjson.Quote(res.Kind) + `,"apiVersion":` + rawjson.Quote(res.APIVersion()) + `,`
}

// readMetadata fills in the fields that come from it.
func (o *Object) readMetadata() (isChild bool) {
	gjson.Parse(o.metadata).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "name":
			o.Name = value.Str
		case "namespace":
			o.Namespace = value.Str
		case "uid":
			o.UID = value.Str
		case "resourceVersion":
			o.ResourceVersion = value.Str
		case "generation":
			o.Generation = value.Int()
		case "deletionTimestamp":
			o.Deleting = value.Type == gjson.String
		case "labels":
			isChild = rawjson.Member(value, ControllerLabel).Exists()
		}
		return true
	})
	return isChild
}

// memberSpan returns the extent of the managedFields member whose value starts
// at the given offset, with the comma that has to go with it.
func memberSpan(text string, valueStart, valueLength int) (from, to int) {
	from, to = strings.LastIndex(text[:valueStart], `"managedFields"`), valueStart+valueLength
	const space = " \t\r\n"
	if before := strings.TrimRight(text[:from], space); strings.HasSuffix(before, ",") {
		return len(before) - 1, to
	}
	if after := strings.TrimLeft(text[to:], space); strings.HasPrefix(after, ",") {
		return from, len(text) - len(after) + 1
	}
	return from, to
}

// labelApply returns the entry of the apply that set the controller label.
// After a change of field manager there are two such; the later one counts.
func labelApply(managed gjson.Result) (found gjson.Result) {
	var latest string
	managed.ForEach(func(_, entry gjson.Result) bool {
		if entry.Get("operation").Str != "Apply" {
			return true
		}
		set, at := entry.Get("fieldsV1"), entry.Get("time").Str
		if at >= latest && rawjson.Member(set.Get("f:metadata.f:labels"), "f:"+ControllerLabel).Exists() {
			found, latest = entry, at
		}
		return true
	})
	return found
}

// Get returns the value at a gjson path, such as "status.phase".
func (o *Object) Get(path string) gjson.Result { return gjson.Get(o.JSON, path) }

// Meta returns a field of metadata.
func (o *Object) Meta(field string) gjson.Result { return gjson.Get(o.metadata, field) }

// Label returns the value of a label, or "".
func (o *Object) Label(key string) string { return rawjson.Member(o.Meta("labels"), key).Str }

// Annotation returns the value of an annotation, or "".
func (o *Object) Annotation(key string) string { return rawjson.Member(o.Meta("annotations"), key).Str }

// Finalizers returns metadata.finalizers.
func (o *Object) Finalizers() []string {
	var names []string
	for _, name := range o.Meta("finalizers").Array() {
		names = append(names, name.Str)
	}
	return names
}

// Controller returns the owner reference that is marked as the controller, if any.
func (o *Object) Controller() gjson.Result { return o.Meta("ownerReferences.#(controller==true)") }

// Matches reports whether the object's labels satisfy the selector.
func (o *Object) Matches(selector labels.Selector) bool {
	return selector.Empty() || selector.Matches(labelSet(o.Meta("labels")))
}

type labelSet gjson.Result

func (l labelSet) Has(key string) bool   { return rawjson.Member(gjson.Result(l), key).Exists() }
func (l labelSet) Get(key string) string { return rawjson.Member(gjson.Result(l), key).Str }

func (l labelSet) Lookup(key string) (string, bool) {
	value := rawjson.Member(gjson.Result(l), key)
	return value.Str, value.Exists()
}

// Gone reports whether this reply to a write is the last the server says of the object.
func (o *Object) Gone() bool {
	grace := o.Meta("deletionGracePeriodSeconds")
	return o.Deleting && grace.Exists() && grace.Int() == 0 && len(o.Finalizers()) == 0
}

// GetObjectKind implements runtime.Object, for informers.
func (o *Object) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject implements runtime.Object. Objects never change, so it copies nothing.
func (o *Object) DeepCopyObject() runtime.Object { return o }

// GetObjectMeta gives informers the little that they need.
func (o *Object) GetObjectMeta() metav1.Object { return informerMeta{object: o} }

// An informerMeta is far smaller than an ObjectMeta, which informers would ask
// for several times an event. They use no other methods than these.
type informerMeta struct {
	metav1.Object
	object *Object
}

func (m informerMeta) GetName() string            { return m.object.Name }
func (m informerMeta) GetNamespace() string       { return m.object.Namespace }
func (m informerMeta) GetResourceVersion() string { return m.object.ResourceVersion }

// GetAnnotations is asked only for the end of a streamed list, which caches do not use.
func (informerMeta) GetAnnotations() map[string]string { return nil }
