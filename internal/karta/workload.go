package karta

import (
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/base/jsontree"
)

// Workload is one object seen through its definition, with the edits made so
// far. Every read reflects those edits. An edit that fails changes nothing.
type Workload struct {
	definition *Definition
	saved      jsontree.Value // as the cluster last had it
	object     jsontree.Value // saved plus the edits
	read       *readout       // of object; nil until read
	options    Options
	lookups    *lookups
	touched    bool
}

// readout is what Components found.
type readout struct {
	components []*Component
	input      jsontree.Value // what their expressions ran on
	gaps       []string       // met while making input
}

// Options say how workloads are read. The zero value resolves no reference.
type Options struct {
	// Resolver may be nil.
	Resolver    Resolver
	DeviceNames DeviceNames
	// ScaleToZero makes the kinds that serve until they are stopped suspendable.
	// One that is suspended this way is read with the counts that it will resume to.
	ScaleToZero bool
}

// SetOptions changes how the workload is read from now on, and forgets what was looked up.
func (w *Workload) SetOptions(options Options) {
	w.options, w.lookups, w.read = options, newLookups(options.Resolver), nil
}

// NewWorkload pairs an object with a definition of its exact group, version and
// kind. It runs no expression yet.
func NewWorkload(definition *Definition, json string) (*Workload, error) {
	object, err := jsontree.DecodeMap(json)
	if err != nil {
		return nil, fmt.Errorf("workload: %w", err)
	}
	kind := schema.FromAPIVersionAndKind(jsontree.Text(object, "apiVersion"), jsontree.Text(object, "kind"))
	if kind != definition.Kind {
		return nil, fmt.Errorf("definition %q describes %s, not %s", definition.Name, FormatKind(definition.Kind), FormatKind(kind))
	}
	return &Workload{definition: definition, saved: object, object: object, lookups: newLookups(nil)}, nil
}

// KindOf returns the type of an object, for Registry.Lookup.
func KindOf(json string) (schema.GroupVersionKind, error) {
	kind := schema.FromAPIVersionAndKind(gjson.Get(json, "apiVersion").Str, gjson.Get(json, "kind").Str)
	if kind.Version == "" || kind.Kind == "" {
		return kind, errors.New("the object needs a valid apiVersion and a kind")
	}
	return kind, nil
}

// Definition returns the definition that the workload is read through.
func (w *Workload) Definition() *Definition { return w.definition }

// Name returns metadata.name.
func (w *Workload) Name() string { return jsontree.Text(w.object, "metadata", "name") }

// Namespace returns metadata.namespace.
func (w *Workload) Namespace() string { return jsontree.Text(w.object, "metadata", "namespace") }

// Object returns the object with all edits, as compact JSON with sorted keys.
func (w *Workload) Object() string { return jsontree.Encode(w.object) }

// Touched reports whether an edit or a save may have changed the object that the workload was made from.
func (w *Workload) Touched() bool { return w.touched }

func (w *Workload) setObject(object jsontree.Value) { w.object, w.read, w.touched = object, nil, true }
