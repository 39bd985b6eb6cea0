package k8smod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"

	"kite/internal/base/trim"
	"kite/internal/engine/admission"
	"kite/internal/engine/control"
	"kite/internal/kube"
	"kite/internal/kube/standin"
	"kite/internal/values/object"
	"kite/runtime"
)

// A request is a call of a builtin that talks to a cluster.
type request struct {
	*runtime.Call
	// ctx also ends at the call's own timeout.
	ctx     context.Context
	timeout time.Duration
	module  *K8s
	client  *kube.Client
	// namespace stands in for a missing namespace=.
	namespace string
	// pass is nil outside a controller's handler, and for a client of k8s.config.
	pass *control.Pass
	// reader is the handler's pass, whichever client is asked.
	reader *control.Pass
}

// remote completes the declaration of a builtin that talks to a cluster. Each
// takes namespace= and timeout=, which it may also declare itself.
func (k *K8s) remote(b runtime.Builtin, run func(*request) (starlark.Value, error)) *runtime.Builtin {
	for _, common := range []runtime.Param{namespaceType.Opt("namespace"), runtime.Duration.Opt("timeout")} {
		if !slices.ContainsFunc(b.Keywords, func(p runtime.Param) bool { return p.Name == common.Name }) {
			b.Keywords = append(b.Keywords, common)
		}
	}
	b.Needs |= runtime.Cluster
	b.Effect = runtime.Remote
	selects := slices.ContainsFunc(b.Keywords, func(p runtime.Param) bool { return p.Type == labelsType })
	b.Run = func(call *runtime.Call) (starlark.Value, error) {
		if selects {
			if err := k.selectors.CheckReleased(call); err != nil {
				return nil, err
			}
		}
		r, err := k.newRequest(call)
		if err != nil {
			return nil, err
		}
		var cancel context.CancelFunc
		r.ctx, cancel = limited(r.ctx, r.timeout)
		defer cancel()
		value, err := run(r)
		return value, withCause(r.ctx, err)
	}
	return &b
}

// newRequest addresses the client whose method was called, else the default one.
func (k *K8s) newRequest(call *runtime.Call) (_ *request, err error) {
	r := &request{Call: call, module: k, ctx: call.Context(), timeout: call.Duration("timeout"), pass: control.PassOf(call.Context())}
	r.reader = r.pass
	other, _ := call.Receiver.(*clientValue)
	if other != nil {
		r.client = other.client
	} else if r.client, err = k.Client(call); err != nil {
		return nil, err
	}
	r.ctx = declareCall(r.ctx, r.client, call)
	r.namespace = r.client.Namespace
	if r.pass != nil {
		r.namespace = r.pass.Namespace()
	} else if review, ok := admission.RequestOf(r.ctx); ok {
		r.namespace = review.Namespace
	} else if namespace, ok := standin.Of(r.ctx).HandledNamespace(); ok {
		r.namespace = namespace
	}
	if other != nil {
		if other.closed.Load() {
			return nil, errClientClosed
		}
		r.ctx, r.pass = control.Elsewhere(r.ctx), nil
		r.namespace, r.timeout = cmp.Or(other.namespace, r.namespace), cmp.Or(r.timeout, other.timeout)
	}
	return r, nil
}

// standIn returns the cluster that a test has put in the place of the call's, or nil.
func (r *request) standIn() *standin.Cluster {
	cluster, _ := r.client.Options().StandIn.(*standin.Cluster)
	return cluster
}

// limited returns a context that ends after timeout, unless that is zero.
func limited(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %s (timeout=): %w", timeout, context.DeadlineExceeded))
}

// withCause names the deadline that passed, which client-go does not always do.
func withCause(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil && errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, cause) {
		return cause
	}
	return err
}

// uses declares verbs on the resource that a parameter names.
func uses(param string, verbs ...string) []runtime.Use {
	return []runtime.Use{{Param: param, Verbs: verbs}}
}

// sends declares verbs on the objects in the parameter manifest. The parameter owner, if named, sets their owner.
func sends(owner string, verbs ...string) []runtime.Use {
	return []runtime.Use{{Param: "manifest", Manifests: true, OwnerParam: owner, Verbs: verbs}}
}

// The common results of the builtins that talk to a cluster.
var (
	subject        = runtime.Shape{Form: runtime.Subject}
	trimmedSubject = runtime.Shape{Form: runtime.Subject, Trimmed: true}
	stored         = runtime.Shape{Form: runtime.Stored, Param: "manifest"}
)

func listOf(item runtime.Shape) runtime.Shape {
	return runtime.Shape{Form: runtime.ListOf, Item: &item}
}

func dictOf(fields map[string]runtime.Shape) runtime.Shape {
	return runtime.Shape{Form: runtime.DictOf, Fields: fields}
}

// defaultNamespace is the call's, else the handled object's, else the client's.
// It is "" in the handler of a cluster-scoped object.
func (r *request) defaultNamespace() string { return cmp.Or(r.String("namespace"), r.namespace) }

func errNoNamespace(res *kube.Resource) error {
	return fmt.Errorf("%s needs namespace=, because the handled object is in none", res.Kind)
}

// query selects the objects of a kind in the call's namespace.
func (r *request) query(kind string) (kube.Query, error) {
	res, err := r.client.Resolve(r.ctx, kind)
	if err != nil {
		return kube.Query{}, err
	}
	switch namespace := r.defaultNamespace(); {
	case !res.Namespaced, namespace == allNamespaces:
		return kube.Query{Resource: res}, nil
	case namespace == "":
		return kube.Query{}, errNoNamespace(res)
	default:
		return kube.Query{Resource: res, Namespace: namespace}, nil
	}
}

// A target is the object that a call is about.
type target struct {
	resource *kube.Resource
	key      kube.Key
	// uid is set if the script passed the object itself, as read from a cluster.
	uid string
}

// named returns the target with a kind and name, in the call's namespace.
func (r *request) named(kind, name string) (target, error) {
	q, err := r.query(kind)
	return target{resource: q.Resource, key: kube.Key{Namespace: q.Namespace, Name: name}}, err
}

// objectArg returns an argument of [objectType], as the script has it, and its target.
func (r *request) objectArg(param string) (*kube.Object, target, error) {
	obj, err := objectIn(r.Call, param)
	if err != nil {
		return nil, target{}, err
	}
	res, err := r.client.ResourceOf(r.ctx, obj.JSON)
	if err != nil {
		return nil, target{}, err
	}
	obj.Key = res.Key(cmp.Or(obj.Namespace, r.defaultNamespace()), obj.Name)
	if res.Namespaced && obj.Namespace == "" {
		return nil, target{}, errNoNamespace(res)
	}
	return obj, target{res, obj.Key, obj.UID}, nil
}

// stored returns the cluster's version of the argument obj. The script's copy
// may be old or edited, so it cannot show whether a write would change anything.
func (r *request) stored() (*kube.Resource, *kube.Object, error) {
	obj, t, err := r.objectArg("obj")
	if err != nil {
		return nil, nil, err
	}
	if latest := r.pass.Latest(obj); latest != obj && (latest.Kept == nil || r.Param("obj").Names) {
		return t.resource, latest, nil
	}
	obj, err = r.client.Current(r.ctx, t.resource, obj)
	return t.resource, obj, err
}

// objectIn returns an argument that is an object. It may be trimmed if the parameter only names one.
func objectIn(c *runtime.Call, param string) (*kube.Object, error) {
	declared := c.Param(param)
	if !declared.Names {
		return parseObject(c.Value(param))
	}
	text, err := object.KeptJSON(c.Value(param))
	if err != nil {
		return nil, err
	}
	if trim.IsTrimmed(text) {
		kept := object.DictFromJSON(text)
		for _, field := range declared.Reads {
			kept.Lookup(field) // panics if it was cut
			object.NeedWhole(gjson.Get(text, field).Raw)
		}
	}
	return kube.Parse(text), nil
}

func parseObject(v starlark.Value) (*kube.Object, error) {
	text, err := object.ToJSON(v)
	if err != nil {
		return nil, err
	}
	return kube.Parse(text), nil
}

// wrap gives the script its own copy of an object.
func wrap(obj *kube.Object, err error) (starlark.Value, error) {
	if obj == nil || err != nil {
		return nil, err
	}
	return view(obj), nil
}

func view(obj *kube.Object) starlark.Value {
	noteIfSecret(obj.JSON)
	return object.DictFromJSON(obj.JSON)
}

func wrapAll(objects []*kube.Object, err error) (starlark.Value, error) {
	if err != nil {
		return nil, err
	}
	items := make([]starlark.Value, len(objects))
	for i, obj := range objects {
		items[i] = view(obj)
	}
	return starlark.NewList(items), nil
}
