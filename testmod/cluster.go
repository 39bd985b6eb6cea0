package testmod

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"kite/internal/analysis"
	"kite/internal/base/input"
	"kite/internal/engine/control/children"
	"kite/internal/kube"
	"kite/internal/kube/standin"
	"kite/internal/values/object"
	"kite/runtime"
)

// A cluster is the script's side of a stand-in.
type cluster struct {
	*standin.Cluster
	all *standin.Clusters
}

var clusterBuiltin = inTest(runtime.Builtin{
	Name: "cluster",
	Doc: "Puts a cluster in memory, with the given objects, in the place of the real one for the rest of the test, and returns it. " +
		"`kinds` adds custom kinds that have no CRD or object yet; `context` makes it the cluster of a `k8s.config`.",
	Params: []runtime.Param{runtime.Any.Default("objects", starlark.Tuple{})},
	Keywords: []runtime.Param{
		runtime.String.Default("namespace", starlark.String("default")), runtime.Strings.Opt("kinds"), runtime.String.Opt("context"),
	},
}, openCluster)

var clusterClass = &runtime.Class{
	Name: "test.cluster",
	Doc: "What `test.cluster` returns. The methods that call a handler first store the object, and return " +
		"`children`, `status` and `requeue` as a controller would read them, the value `returned`, and the `writes` of that call.",
	Methods: slices.Concat([]*runtime.Builtin{
		method(runtime.Builtin{
			Name: "add", Doc: "Stores objects as they are given, status and all, and returns them: one for one, a list for several. With `parent` they are its children.",
			Params: []runtime.Param{runtime.Any.Arg("objects")}, Keywords: []runtime.Param{runtime.Any.Opt("parent")},
		}, cluster.add),
		method(runtime.Builtin{
			Name: "writes",
			Doc: "Returns the writes so far, all or those of one kind, each with `verb` (create, apply, patch or delete), " +
				"`kind`, `namespace`, `name`, `subresource`, `body` and `error`.",
			Params: []runtime.Param{runtime.String.Opt("kind")},
		}, cluster.writes),
	}, handlerMethods),
}

func openCluster(t *test, c *runtime.Call) (starlark.Value, error) {
	if t.surroundings.busy.Load() {
		return nil, errors.New("the test already runs a script or a controller, which cannot use a cluster in memory")
	}
	opened, err := t.clusters.Open(c.Context(), standin.Config{
		Context: c.String("context"), Namespace: c.String("namespace"),
		BuiltIn: analysis.BuiltInKinds(), Assume: analysis.AssumeKind, Now: t.surroundings.Now,
	})
	if err != nil {
		return nil, err
	}
	for _, kind := range c.Strings("kinds") {
		if err := opened.Offer(c.Context(), kind); err != nil {
			return nil, fmt.Errorf(`kinds: %w; name it in full, as in "example.com/v1/Widget"`, err)
		}
	}
	made := cluster{opened, &t.clusters}
	_, err = made.putAll(c, nil)
	return runtime.NewInstance(clusterClass, made, nil), err
}

func (cl cluster) add(c *runtime.Call) (starlark.Value, error) {
	var parent *kube.Object
	if c.Has("parent") {
		m, err := cl.manifestArg(c, "parent")
		if err == nil {
			parent, err = cl.Get(c.Context(), m.Resource, m.Key)
		}
		if err != nil {
			return nil, fmt.Errorf("parent: %w; add it first", err)
		}
	}
	stored, err := cl.putAll(c, parent)
	if _, isList := listed(c.Value("objects")); len(stored) == 1 && !isList {
		return stored[0], err
	}
	return starlark.NewList(stored), err
}

// putAll stores the argument objects, as the children of parent unless that is nil.
func (cl cluster) putAll(c *runtime.Call, parent *kube.Object) (stored []starlark.Value, _ error) {
	texts, err := objectTexts(c.Value("objects"))
	if err != nil {
		return nil, fmt.Errorf("objects: %w", err)
	}
	for i, text := range texts {
		obj, err := cl.put(c, text, parent)
		if err != nil {
			return nil, fmt.Errorf("object %d of %d: %w", i+1, len(texts), err)
		}
		stored = append(stored, object.DictFromJSON(obj.JSON))
	}
	return stored, nil
}

func (cl cluster) put(c *runtime.Call, text string, parent *kube.Object) (*kube.Object, error) {
	namespace := cl.Client.Namespace
	if parent != nil {
		namespace = children.DefaultNamespace(parent)
	}
	m, err := cl.Manifest(c.Context(), text, namespace)
	if err == nil && parent != nil {
		m, err = cl.AsChild(c.Context(), m, parent)
	}
	if err != nil {
		return nil, err
	}
	return cl.Put(c.Context(), m)
}

// manifestArg reads an argument that is one object.
func (cl cluster) manifestArg(c *runtime.Call, param string) (kube.Manifest, error) {
	texts, err := objectTexts(c.Value(param))
	if err != nil {
		return kube.Manifest{}, err
	}
	if len(texts) != 1 {
		return kube.Manifest{}, fmt.Errorf("got %d objects, want one", len(texts))
	}
	return cl.Manifest(c.Context(), texts[0], cl.Client.Namespace)
}

func listed(v starlark.Value) (items []starlark.Value, isList bool) {
	switch v.(type) {
	case *starlark.List, starlark.Tuple:
		return slices.Collect(starlark.Elements(v.(starlark.Iterable))), true
	}
	return []starlark.Value{v}, false
}

// objectTexts returns the JSON of an object, of YAML text, or of a list of either.
// Unlike a manifest, saved output of kubectl get keeps its times and its UID.
func objectTexts(v starlark.Value) (texts []string, _ error) {
	items, _ := listed(v)
	for _, item := range items {
		switch item := item.(type) {
		case starlark.String:
			objects, err := input.Objects("text", string(item))
			if err != nil {
				return nil, err
			}
			for _, obj := range objects {
				texts = append(texts, obj.JSON)
			}
		case starlark.IterableMapping, object.Convertible:
			text, err := object.ToJSON(item)
			if err != nil {
				return nil, err
			}
			texts = append(texts, text)
		default:
			return nil, runtime.WrongType(item, "an object or YAML text")
		}
	}
	return texts, nil
}
