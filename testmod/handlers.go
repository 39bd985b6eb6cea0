package testmod

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kite/internal/engine/control"
	"kite/internal/engine/control/children"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/internal/kube/standin"
	"kite/internal/values/object"
	"kite/k8smod"
	"kite/runtime"
	"kite/starlib"
)

var (
	objParam = runtime.Any.Arg("obj")
	// anywhereParam is the keyword of k8s.control, which a test does not run.
	anywhereParam = runtime.Bool.Opt("children_anywhere")
	handlerParam  = runtime.Func("fn(obj)", 1).Arg("fn")
)

// handlerMethods are named after the keywords of k8s.control.
var handlerMethods = []*runtime.Builtin{
	method(runtime.Builtin{
		Name: "reconcile", Doc: "Calls a `reconcile` or `on_create` handler. `event` is for one that takes two arguments; " +
			"`children_anywhere` is that of its controller.",
		Params:   []runtime.Param{runtime.Func("fn(obj) or fn(event, obj)", 1, 2).Arg("fn"), objParam},
		Keywords: []runtime.Param{runtime.OneOf("ADDED", "MODIFIED", "DELETED").Default("event", starlark.String(control.Added)), anywhereParam},
	}, cluster.reconcile),
	method(runtime.Builtin{
		Name: "on_update", Doc: "Calls an `on_update` handler.",
		Params: []runtime.Param{runtime.Func("fn(old, new)", 2).Arg("fn"), runtime.Any.Arg("old"), objParam}, Keywords: []runtime.Param{anywhereParam},
	}, cluster.onUpdate),
	method(runtime.Builtin{
		Name: "on_delete", Doc: "Calls an `on_delete` handler. The object is then no longer in the cluster.",
		Params: []runtime.Param{handlerParam, objParam},
	}, func(cl cluster, c *runtime.Call) (starlark.Value, error) { return cl.announceDeletion(c, nil) }),
	method(runtime.Builtin{
		Name: "finalize", Doc: "Calls a `finalize` handler, with the object marked for deletion.",
		Params: []runtime.Param{handlerParam, objParam},
	}, cluster.finalize),
}

// storeArg stores an argument, and returns it as stored.
func (cl cluster) storeArg(c *runtime.Call, param string) (m kube.Manifest, err error) {
	if m, err = cl.manifestArg(c, param); err == nil {
		m, err = cl.store(c, m)
	}
	if err != nil {
		return m, fmt.Errorf("%s: %w", param, err)
	}
	return m, nil
}

func (cl cluster) store(c *runtime.Call, m kube.Manifest) (kube.Manifest, error) {
	obj, err := cl.Put(c.Context(), m)
	if err == nil {
		m.JSON = obj.JSON
	}
	return m, err
}

func (cl cluster) reconcile(c *runtime.Call) (starlark.Value, error) {
	event := control.Event(strings.ToUpper(c.String("event")))
	var leading starlark.Tuple
	if !runtime.Accepts(c.Callable("fn"), 1) {
		leading = starlark.Tuple{starlark.String(event)}
	} else if event == control.Deleted {
		return nil, fmt.Errorf("a controller does not call fn(obj) for the event %s", event)
	}
	if event == control.Deleted {
		return cl.announceDeletion(c, leading)
	}
	m, err := cl.storeArg(c, "obj")
	if err != nil {
		return nil, err
	}
	return cl.call(c, leading, m, readResult(c))
}

func (cl cluster) onUpdate(c *runtime.Call) (starlark.Value, error) {
	old, err := cl.storeArg(c, "old")
	if err != nil {
		return nil, err
	}
	m, err := cl.storeArg(c, "obj")
	if err != nil {
		return nil, err
	}
	if before, after := old.Resource.Describe(old.Key), m.Resource.Describe(m.Key); before != after {
		return nil, fmt.Errorf("old is %s and obj is %s; want two versions of one object", before, after)
	}
	return cl.call(c, starlark.Tuple{object.DictFromJSON(old.JSON)}, m, readResult(c))
}

func (cl cluster) announceDeletion(c *runtime.Call, leading starlark.Tuple) (starlark.Value, error) {
	m, err := cl.storeArg(c, "obj")
	if err != nil {
		return nil, err
	}
	cl.Remove(m)
	return cl.call(c, leading, m, func(starlark.Value) (control.Result, error) { return control.Result{}, nil })
}

func (cl cluster) finalize(c *runtime.Call) (starlark.Value, error) {
	m, err := cl.storeArg(c, "obj")
	if err != nil {
		return nil, err
	}
	obj := kube.Parse(m.JSON)
	if !obj.Deleting {
		m.JSON = rawjson.Set(m.JSON, "metadata.deletionTimestamp", rawjson.Encode(metav1.NewTime(c.Now())))
	}
	if len(obj.Finalizers()) == 0 {
		// Without one, the handler's first write to the object would end it.
		m.JSON = rawjson.Set(m.JSON, "metadata.finalizers", `["kite/test"]`)
	}
	if m, err = cl.store(c, m); err != nil {
		return nil, err
	}
	return cl.call(c, nil, m, func(v starlark.Value) (result control.Result, err error) {
		result.Requeue, err = k8smod.ReadFinalizeResult(v)
		return result, err
	})
}

// A resultReader converts what a handler returned.
type resultReader func(starlark.Value) (control.Result, error)

func readResult(c *runtime.Call) resultReader {
	return func(v starlark.Value) (control.Result, error) {
		return k8smod.ReadResult(v, func(message string) { c.Host().Log().Warn(message) })
	}
}

// call calls the argument fn with the leading arguments and the handled object.
func (cl cluster) call(c *runtime.Call, leading starlark.Tuple, handled kube.Manifest, read resultReader) (starlark.Value, error) {
	fn, earlier := c.Callable("fn"), len(cl.Requests())
	defer cl.all.Handle(children.DefaultNamespace(kube.Parse(handled.JSON)))()
	returned, err := starlark.Call(c.Thread, fn, append(leading, object.DictFromJSON(handled.JSON)), nil)
	if err != nil {
		return nil, err
	}
	requests := cl.Requests()
	requests = requests[min(earlier, len(requests)):]
	outcome := starlark.StringDict{
		"returned": returned, "writes": writeValues(requests),
		"children": starlark.None, "status": starlark.None, "requeue": starlark.None,
	}
	result, err := read(returned)
	if err == nil && result.Children != nil {
		outcome["children"], err = cl.checkChildren(c, handled, result.Children, requests)
	}
	if err == nil && result.Status != "" {
		outcome["status"] = object.FromJSON(result.Status)
		err = cl.CheckStatus(handled, result.Status)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", fn.Name(), err)
	}
	if result.Requeue == control.Now {
		outcome["requeue"] = starlib.Duration(0)
	} else if result.Requeue != 0 {
		outcome["requeue"] = starlib.Duration(result.Requeue)
	}
	return object.NewRecord("test.outcome", outcome), nil
}

// checkChildren returns the children as objects, unless a controller or the cluster would refuse one.
func (cl cluster) checkChildren(c *runtime.Call, parent kube.Manifest, returned []control.Child, writes []standin.Request) (starlark.Value, error) {
	namespace := children.DefaultNamespace(kube.Parse(parent.JSON))
	seen := map[*standin.Cluster][]kube.Ref{cl.Cluster: {parent.Resource.Ref(parent.Key)}}
	values := make([]starlark.Value, len(returned))
	for i, child := range returned {
		site, err := cl.clusterOf(child)
		if err != nil {
			return nil, fmt.Errorf("child %d: %w", i, err)
		}
		m, err := site.Manifest(c.Context(), child.JSON, cmp.Or(child.Cluster.Namespace, namespace))
		if err == nil {
			err = cmp.Or(site.Check(m), checkPlace(c, parent, child, m))
		}
		if err != nil {
			return nil, fmt.Errorf("child %d: %w", i, err)
		}
		if slices.Contains(seen[site], m.Resource.Ref(m.Key)) {
			return nil, fmt.Errorf("%s is returned twice, or is the parent itself", m.Resource.Describe(m.Key))
		}
		if site == cl.Cluster && slices.ContainsFunc(writes, func(w standin.Request) bool { return appliesAsController(w, m) }) {
			return nil, fmt.Errorf("%s is a returned child, and the handler applies it too", m.Resource.Describe(m.Key))
		}
		seen[site], values[i] = append(seen[site], m.Resource.Ref(m.Key)), object.DictFromJSON(m.JSON)
	}
	return starlark.NewList(values), nil
}

// checkPlace returns why a controller would not keep a child where it is, or nil.
func checkPlace(c *runtime.Call, parent kube.Manifest, child control.Child, m kube.Manifest) error {
	const remedy = "pass children_anywhere=True to k8s.control, and here too"
	if only := child.Cluster.Namespace; only != "" && m.Resource.Namespaced && m.Key.Namespace != only {
		return fmt.Errorf("%s is outside the namespace of its client, %s", m.Resource.Describe(m.Key), only)
	}
	if c.Bool(anywhereParam.Name) {
		return nil
	}
	if child.Cluster.Client != nil {
		return fmt.Errorf("%s is in another cluster; %s", m.Resource.Describe(m.Key), remedy)
	}
	if err := m.CanBeOwnedBy(kube.Parse(parent.JSON)); err != nil {
		return fmt.Errorf("%w; %s", err, remedy)
	}
	return nil
}

// appliesAsController reports whether a write applies a child under the field manager that a controller has by default.
func appliesAsController(w standin.Request, child kube.Manifest) bool {
	return w.Verb == kube.Apply && w.Manager == kube.DefaultManager && w.Resource.Ref(w.Key) == child.Resource.Ref(child.Key)
}

func (cl cluster) clusterOf(child control.Child) (*standin.Cluster, error) {
	if child.Cluster.Client == nil {
		return cl.Cluster, nil
	}
	other, given := child.Cluster.Client.Options().StandIn.(*standin.Cluster)
	if !given {
		return nil, errors.New("its client leads to a real cluster; call test.cluster(context = ...) before k8s.config")
	}
	return other, nil
}
