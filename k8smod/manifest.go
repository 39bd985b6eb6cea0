package k8smod

import (
	"fmt"

	"go.starlark.net/starlark"

	"kite/internal/base/input"
	"kite/internal/crd"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/internal/values/object"
	"kite/runtime"
)

var manifestType = &runtime.Type{Name: "object | list | YAML text", Check: func(v starlark.Value) error {
	switch v.(type) {
	case starlark.String, *starlark.List, starlark.Tuple:
		return nil
	}
	if checkObject(v) != nil {
		return runtime.WrongType(v, "an object, a list of objects or YAML text")
	}
	return nil
}}

var fieldManagerParam = runtime.String.Default("field_manager", starlark.String(kube.DefaultManager))

func (k *K8s) manifestBuiltins() []*runtime.Builtin {
	manifest, dryRun := []runtime.Param{manifestType.Arg("manifest")}, runtime.Bool.Opt("dry_run")
	return []*runtime.Builtin{
		k.remote(runtime.Builtin{
			Name:   "create",
			Doc:    "Creates objects and returns them as stored: one for one, a list for several.",
			Params: manifest, Keywords: []runtime.Param{dryRun},
			Uses: sends("", "create"), Returns: stored,
		}, func(r *request) (starlark.Value, error) {
			return r.writeManifests(kube.Write{Verb: kube.Create, DryRun: r.Bool("dry_run")}, nil)
		}),
		k.remote(runtime.Builtin{
			Name:   "apply",
			Doc:    "Creates or updates objects by server-side apply, and returns them. force takes fields from other managers; owner becomes their controller.",
			Params: manifest, Keywords: []runtime.Param{fieldManagerParam, dryRun, runtime.Bool.Opt("force"), objectType.Opt("owner").Naming()},
			Uses: sends("owner", "create", "patch"), Returns: stored,
		}, apply),
	}
}

func apply(r *request) (_ starlark.Value, err error) {
	var owner *kube.Object
	if r.Has("owner") {
		if owner, err = objectIn(r.Call, "owner"); err != nil {
			return nil, fmt.Errorf("owner: %w", err)
		}
	}
	return r.writeManifests(kube.Write{Verb: kube.Apply, Manager: r.String("field_manager"), Force: r.Bool("force"), DryRun: r.Bool("dry_run")}, owner)
}

// Manifests returns the JSON of each object in a script value: an object, YAML
// text, or a list of either.
func Manifests(v starlark.Value) (texts []string, _ error) {
	items, isList := sequence(v)
	if !isList {
		return manifestsOf(v)
	}
	for i, item := range items {
		more, err := manifestsOf(item)
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i, err)
		}
		texts = append(texts, more...)
	}
	return texts, nil
}

func manifestsOf(v starlark.Value) (texts []string, _ error) {
	if text, ok := v.(starlark.String); ok {
		objects, err := input.Objects("manifest", string(text))
		for _, obj := range objects {
			// In saved output of kubectl get, these would tie the write to a past version.
			for _, field := range kube.ServerFields {
				obj.JSON = rawjson.Delete(obj.JSON, "metadata."+field)
			}
			texts = append(texts, obj.JSON)
		}
		return texts, err
	}
	if err := checkObject(v); err != nil {
		return nil, err
	}
	text, err := object.ToJSON(v)
	return []string{text}, err
}

// writeManifests makes the write w for each object, in order, so that a CRD can precede its objects.
func (r *request) writeManifests(w kube.Write, owner *kube.Object) (starlark.Value, error) {
	return r.eachManifest(func(text string) (starlark.Value, error) { return wrap(r.writeManifest(w, text, owner)) })
}

// eachManifest returns what do gives for the argument manifest: one for one, a list for several.
func (r *request) eachManifest(do func(text string) (starlark.Value, error)) (starlark.Value, error) {
	texts, err := Manifests(r.Value("manifest"))
	if err != nil {
		return nil, err
	}
	results := make([]starlark.Value, len(texts))
	for i, text := range texts {
		if results[i], err = do(text); err != nil {
			if len(texts) > 1 {
				err = fmt.Errorf("object %d of %d: %w", i+1, len(texts), err)
			}
			return nil, err
		}
	}
	if _, isList := sequence(r.Value("manifest")); !isList && len(results) == 1 {
		return results[0], nil
	}
	return starlark.NewList(results), nil
}

func (r *request) manifest(text string) (kube.Manifest, error) {
	m, err := r.client.Manifest(r.ctx, text, r.defaultNamespace())
	if err == nil && m.Resource.Namespaced && m.Key.Namespace == "" {
		err = errNoNamespace(m.Resource)
	}
	return m, err
}

func (r *request) writeManifest(w kube.Write, text string, owner *kube.Object) (*kube.Object, error) {
	m, err := r.manifest(text)
	if err != nil {
		return nil, err
	}
	if owner != nil {
		if err := m.CanBeOwnedBy(owner); err != nil {
			return nil, err
		}
		m = m.OwnedBy(owner)
	}
	w.Resource, w.Key, w.Body = m.Resource, m.Key, m.JSON
	if w.Verb == kube.Create {
		// The output of kubectl get has one, and the server refuses it.
		w.Body = rawjson.Delete(w.Body, "metadata.resourceVersion")
	}
	if crd.IsDefinitions(m.Resource) {
		return r.writeCRD(w)
	}
	return r.client.Write(r.ctx, w)
}
