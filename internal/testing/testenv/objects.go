package testenv

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
)

// An Object is JSON from the API server. Paths are gjson's, such as
// `spec.containers.0.image` and `status.conditions.#(type=="Ready").status`.
type Object struct{ gjson.Result }

// Str returns the value at path as text, or "" if there is none.
func (o Object) Str(path string) string { return o.Get(path).String() }

// Int returns the number at path, or 0 if there is none.
func (o Object) Int(path string) int { return int(o.Get(path).Int()) }

// Has says whether there is a value at path.
func (o Object) Has(path string) bool { return o.Get(path).Exists() }

// Name returns metadata.name.
func (o Object) Name() string { return o.Str("metadata.name") }

func toObject(value *unstructured.Unstructured, err error) (Object, error) {
	if err != nil {
		return Object{}, err
	}
	data, err := json.Marshal(value.Object)
	return Object{gjson.ParseBytes(data)}, err
}

// fieldManager owns the fields that tests write.
const fieldManager = "testenv"

// Apply applies YAML or JSON documents (server-side, forced) and returns the
// last one's result. It waits until a CRD is served. Cluster-scoped objects that
// it creates are deleted after the test, except CRDs, which tests may share.
func (e *Env) Apply(manifests string) Object {
	e.t.Helper()
	applied, err := e.TryApply(manifests)
	check(e.t, err)
	return applied
}

// TryApply is Apply, returning the error.
func (e *Env) TryApply(manifests string) (Object, error) {
	var last Object
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests))
	for {
		var document json.RawMessage
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return last, nil
		} else if err != nil {
			return Object{}, err
		}
		if len(document) == 0 || string(document) == "null" {
			continue
		}
		var manifest unstructured.Unstructured
		err := manifest.UnmarshalJSON(document)
		if err != nil {
			return Object{}, err
		}
		if last, err = e.applyOne(&manifest); err != nil {
			return Object{}, fmt.Errorf("applying %s %s: %w", manifest.GetKind(), manifest.GetName(), err)
		}
	}
}

func (e *Env) applyOne(manifest *unstructured.Unstructured) (Object, error) {
	ctx, gvk, name := context.Background(), manifest.GroupVersionKind(), manifest.GetName()
	mapping, err := e.mapping(func() (schema.GroupVersionKind, error) { return gvk, nil })
	if err != nil {
		return Object{}, err
	}
	if namespace := manifest.GetNamespace(); namespace != "" {
		e = e.In(namespace)
	}
	client := e.client(mapping)
	isCRD := gvk.Kind == "CustomResourceDefinition"
	if mapping.Scope.Name() == meta.RESTScopeNameRoot && !isCRD {
		if _, err := client.Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			e.leftovers.clusterScoped.Store(place{mapping.Resource, name}, true)
		}
	}
	applied, err := toObject(client.Apply(ctx, name, manifest, metav1.ApplyOptions{FieldManager: fieldManager, Force: true}))
	if err != nil || !isCRD {
		return applied, err
	}
	served := schema.GroupVersionKind{
		Group: applied.Str("spec.group"), Version: applied.Str("spec.versions.#(served==true).name"), Kind: applied.Str("spec.names.kind"),
	}
	return applied, poll(func() error {
		mapping, err := e.mapping(func() (schema.GroupVersionKind, error) { return served, nil })
		if err == nil {
			_, err = e.Dynamic.Resource(mapping.Resource).List(ctx, metav1.ListOptions{Limit: 1})
		}
		return err
	})
}

// A CRD names a custom kind.
type CRD struct {
	// Name is "plural.group", which is also how to name the kind without ambiguity.
	Name                    string
	Group, APIVersion, Kind string
}

// InstallCRD installs a namespaced kind that takes any fields and has a status
// subresource, in an API group of the test's own. Its plural is the kind plus "s".
func (e *Env) InstallCRD(kind string) CRD {
	e.t.Helper()
	plural, group := strings.ToLower(kind)+"s", e.Namespace+".test"
	crd := CRD{Name: plural + "." + group, Group: group, APIVersion: group + "/v1", Kind: kind}
	e.Apply(fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s}
spec:
  group: %s
  scope: Namespaced
  names: {kind: %s, plural: %s}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}`, crd.Name, group, kind, plural))
	definitions := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	e.leftovers.clusterScoped.Store(place{definitions, crd.Name}, true)
	return crd
}

// Get returns an object that must exist.
func (e *Env) Get(kind, name string) Object {
	e.t.Helper()
	object, err := e.TryGet(kind, name)
	check(e.t, err)
	return object
}

// TryGet is Get, returning the error.
func (e *Env) TryGet(kind, name string) (Object, error) {
	client, err := e.resource(kind)
	if err != nil {
		return Object{}, err
	}
	return toObject(client.Get(context.Background(), name, metav1.GetOptions{}))
}

// Exists says whether the object exists now.
func (e *Env) Exists(kind, name string) bool {
	e.t.Helper()
	_, err := e.TryGet(kind, name)
	if !apierrors.IsNotFound(err) {
		check(e.t, err)
	}
	return err == nil
}

// List returns the objects that match all the label selectors.
func (e *Env) List(kind string, selectors ...string) []Object {
	e.t.Helper()
	client, err := e.resource(kind)
	check(e.t, err)
	list, err := client.List(context.Background(), metav1.ListOptions{LabelSelector: strings.Join(selectors, ",")})
	check(e.t, err)
	objects := make([]Object, len(list.Items))
	for i := range list.Items {
		objects[i], err = toObject(&list.Items[i], nil)
		check(e.t, err)
	}
	return objects
}

// Patch sends a merge patch, or a JSON patch if it is a list, written as YAML or JSON.
func (e *Env) Patch(kind, name, patch string, subresource ...string) Object {
	e.t.Helper()
	patched, err := e.TryPatch(kind, name, patch, subresource...)
	check(e.t, err)
	return patched
}

// TryPatch is Patch, returning the error.
func (e *Env) TryPatch(kind, name, patch string, subresource ...string) (Object, error) {
	client, err := e.resource(kind)
	if err != nil {
		return Object{}, err
	}
	var data json.RawMessage
	if err := yaml.NewYAMLToJSONDecoder(strings.NewReader(patch)).Decode(&data); err != nil {
		return Object{}, fmt.Errorf("reading the patch: %w", err)
	}
	format := types.MergePatchType
	if gjson.ParseBytes(data).IsArray() {
		format = types.JSONPatchType
	}
	return toObject(client.Patch(context.Background(), name, format, data, metav1.PatchOptions{FieldManager: fieldManager}, subresource...))
}

// Delete starts the deletion of an object that must exist, and of its dependents.
func (e *Env) Delete(kind, name string) {
	e.t.Helper()
	check(e.t, e.TryDelete(kind, name))
}

// TryDelete is Delete, returning the error.
func (e *Env) TryDelete(kind, name string) error {
	client, err := e.resource(kind)
	if err != nil {
		return err
	}
	return client.Delete(context.Background(), name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
}

func (e *Env) resource(kind string) (dynamic.ResourceInterface, error) {
	mapping, err := e.mapping(func() (schema.GroupVersionKind, error) {
		return e.cluster.mapper.KindFor(schema.ParseGroupResource(strings.ToLower(kind)).WithVersion(""))
	})
	if err != nil {
		return nil, err
	}
	return e.client(mapping), nil
}

// mapping asks the server again if the kind is not among those it listed before.
func (e *Env) mapping(kind func() (schema.GroupVersionKind, error)) (mapping *meta.RESTMapping, err error) {
	for range 2 {
		var gvk schema.GroupVersionKind
		if gvk, err = kind(); err == nil {
			if mapping, err = e.cluster.mapper.RESTMapping(gvk.GroupKind(), gvk.Version); err == nil {
				return mapping, nil
			}
		}
		meta.MaybeResetRESTMapper(e.cluster.mapper)
	}
	return nil, err
}

func (e *Env) client(mapping *meta.RESTMapping) dynamic.ResourceInterface {
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return e.Dynamic.Resource(mapping.Resource)
	}
	e.leftovers.namespaced.Store(place{mapping.Resource, e.Namespace}, true)
	return e.Dynamic.Resource(mapping.Resource).Namespace(e.Namespace)
}
