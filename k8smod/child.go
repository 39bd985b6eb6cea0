package k8smod

import (
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"kite/internal/engine/control"
	"kite/internal/kube"
	"kite/internal/values/object"
	"kite/runtime"
)

func (k *K8s) childBuiltins() []*runtime.Builtin {
	return []*runtime.Builtin{
		{
			Name: "child",
			Doc: `Gives a returned child a life cycle. update="never" only creates it, "once" also leaves it gone, and "recreate" replaces it ` +
				`when an immutable field changes; a false when holds back its creation; keep lets it outlive pruning and its parent; ` +
				`ignore lists fields that are set at creation only; ready stands for its health; cluster is a client of k8s.config.`,
			Effect: runtime.Local, Returns: runtime.Shape{Form: runtime.InstanceOf, Fields: map[string]runtime.Shape{
				"manifest": {Form: runtime.SameAs, Param: "manifest"}, "keep": {Form: runtime.SameAs, Param: "keep"},
				"cluster": {Form: runtime.SameAs, Param: "cluster"},
				"update":  {Form: runtime.SameAs, Param: "update"},
			}},
			Params: []runtime.Param{manifestType.Arg("manifest")},
			Keywords: []runtime.Param{
				runtime.OneOf("apply", "never", "once", "recreate").Default("update", starlark.String("apply")),
				runtime.Any.Default("when", starlark.True), runtime.Bool.Opt("keep"),
				eachString(checkIgnored).Opt("ignore"), verdictType.Opt("ready"), clientType.Opt("cluster"),
			},
			Run: newChild,
		},
		k.remote(runtime.Builtin{
			Name: "children", Doc: "Returns the children that an object has now: those of one kind or, in its handler, all.",
			Params:  []runtime.Param{namedParam, kindType.Opt("kind")},
			Uses:    []runtime.Use{{Param: "kind", Verbs: []string{"list", "watch"}, Scope: runtime.AmongChildren, About: "obj"}},
			Returns: runtime.Shape{Form: runtime.Children, Param: "kind"},
		}, children),
	}
}

// verdictType is a bool for which None is not the same as False.
var verdictType = runtime.TypeOf[starlark.Bool]("bool")

func checkIgnored(text string) error {
	_, err := control.ParseIgnored(text)
	return err
}

// A child is the immutable value of k8s.child.
type child struct {
	control.Child
	// cluster is the argument of that name.
	cluster starlark.Value
}

func newChild(c *runtime.Call) (starlark.Value, error) {
	texts, err := Manifests(c.Value("manifest"))
	if err != nil {
		return nil, err
	}
	if len(texts) != 1 {
		return nil, fmt.Errorf("the manifest holds %d objects, want one", len(texts))
	}
	made := &child{cluster: starlark.None, Child: control.Child{
		JSON: texts[0], Update: control.UpdatePolicy(strings.ToLower(c.String("update"))), Held: !bool(c.Value("when").Truth()), Keep: c.Bool("keep"),
	}}
	for _, text := range c.Strings("ignore") {
		path, _ := control.ParseIgnored(text) // its type has checked it
		made.Ignore = append(made.Ignore, path)
	}
	if c.Has("ready") {
		made.Ready = new(c.Bool("ready"))
	}
	if c.Has("cluster") {
		made.cluster = c.Value("cluster")
	}
	if other, ok := made.cluster.(*clientValue); ok {
		made.Cluster = control.Cluster{Client: other.client, Namespace: other.namespace}
	}
	return made, nil
}

func (c *child) String() string {
	obj := kube.Parse(c.JSON)
	return fmt.Sprintf("<k8s.child %s %s>", obj.Get("kind").Str, obj.Name)
}
func (c *child) Type() string          { return "k8s.child" }
func (c *child) Freeze()               {}
func (c *child) Truth() starlark.Bool  { return true }
func (c *child) Hash() (uint32, error) { return 0, errors.New("unhashable type: k8s.child") }

// JSONValue implements [object.Convertible], so that k8s.yaml shows a handler's result.
func (c *child) JSONValue() starlark.Value { return object.DictFromJSON(c.JSON) }

func (c *child) AttrNames() []string {
	return []string{"cluster", "ignore", "keep", "manifest", "ready", "update", "when"}
}

func (c *child) Attr(name string) (starlark.Value, error) {
	var ready starlark.Value = starlark.None
	if c.Ready != nil {
		ready = starlark.Bool(*c.Ready)
	}
	ignored := make([]string, len(c.Ignore))
	for i, path := range c.Ignore {
		ignored[i] = path.String()
	}
	return map[string]starlark.Value{
		"ignore": runtime.StringList(ignored), "ready": ready, "cluster": c.cluster,
		"manifest": c.JSONValue(), "update": starlark.String(c.Update), "when": starlark.Bool(!c.Held), "keep": starlark.Bool(c.Keep),
	}[name], nil
}

func children(r *request) (starlark.Value, error) {
	parent, err := objectIn(r.Call, "obj")
	if err != nil {
		return nil, err
	}
	var res *kube.Resource
	if r.Has("kind") {
		if res, err = r.client.Resolve(r.ctx, r.String("kind")); err != nil {
			return nil, err
		}
	}
	if given := r.standIn(); given != nil {
		return wrapAll(given.Children(r.ctx, parent, res))
	}
	if r.pass != nil {
		parentKind, err := r.client.ResourceOf(r.ctx, parent.JSON)
		if err != nil {
			return nil, err
		}
		if r.pass.SeesChildrenOf(parentKind, parent) {
			return wrapAll(r.pass.Children(r.ctx, parent, res))
		}
		r.pass.NoteRead()
	}
	if res == nil {
		return nil, errors.New("say which kind of children; only a handler of the object's own kind can leave that out")
	}
	return wrapAll(control.FindChildren(r.ctx, r.client, parent, res))
}
