package k8smod

import (
	"fmt"
	"math"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/internal/values/object"
	"kite/runtime"
)

// kindAndName starts the parameters of a builtin that is about one object.
func kindAndName(more ...runtime.Param) []runtime.Param {
	return append([]runtime.Param{kindType.Arg("kind"), runtime.String.Arg("name")}, more...)
}

// fetch reads the object that the arguments kind and name stand for, from the server.
func (r *request) fetch() (target, *kube.Object, error) {
	t, err := r.named(r.String("kind"), r.String("name"))
	if err != nil {
		return t, nil, err
	}
	obj, err := r.client.Get(r.ctx, t.resource, t.key)
	return t, obj, err
}

func (k *K8s) rolloutBuiltins() []*runtime.Builtin {
	changes := &runtime.Condition{Param: "action", Holds: func(v starlark.Value) bool {
		action, isText := v.(starlark.String)
		return isText && !strings.EqualFold(string(action), "status")
	}}
	return []*runtime.Builtin{
		k.remote(runtime.Builtin{
			Name:    "scale",
			Doc:     "Sets the replicas of any kind that has a scale subresource, and returns the object.",
			Params:  kindAndName(runtime.IntRange(0, math.MaxInt32).Arg("replicas")),
			Uses:    append(uses("kind", "get"), runtime.Use{Param: "kind", Subresource: "scale", Verbs: []string{"patch"}}),
			Returns: subject,
		}, scale),
		k.remote(runtime.Builtin{
			Name:     "rollout",
			Doc:      "Returns {replicas, ready, updated, available, complete} of a Deployment, StatefulSet or DaemonSet. The other actions return the object.",
			Params:   kindAndName(),
			Keywords: []runtime.Param{runtime.OneOf("status", "restart", "pause", "resume").Default("action", starlark.String("status"))},
			Uses:     append(uses("kind", "get"), runtime.Use{Param: "kind", Verbs: []string{"patch"}, When: changes}),
			Returns: runtime.Shape{Form: runtime.Subject, Or: new(dictOf(map[string]runtime.Shape{
				"replicas": runtime.Plain, "ready": runtime.Plain, "updated": runtime.Plain, "available": runtime.Plain, "complete": runtime.Plain,
			}))},
		}, rollout),
	}
}

func scale(r *request) (starlark.Value, error) {
	t, err := r.named(r.String("kind"), r.String("name"))
	if err != nil {
		return nil, err
	}
	_, scaleErr := r.client.Write(r.ctx, kube.Write{
		Verb: kube.MergePatch, Resource: t.resource, Key: t.key, Subresource: "scale",
		Body: fmt.Sprintf(`{"spec":{"replicas":%d}}`, r.Int("replicas")),
	})
	if err := kube.IgnoreNotFound(scaleErr); err != nil {
		return nil, err
	}
	// The server says NotFound for an absent object and for an absent subresource.
	obj, err := r.client.Get(r.ctx, t.resource, t.key)
	if err == nil && scaleErr != nil {
		return nil, fmt.Errorf("%s has no scale subresource", t.resource.Kind)
	}
	return wrap(obj, err)
}

func rollout(r *request) (starlark.Value, error) {
	t, obj, err := r.fetch()
	if err != nil {
		return nil, err
	}
	isDeployment := t.resource.Is("apps", "deployments")
	if !isDeployment && !t.resource.Is("apps", "statefulsets") && !t.resource.Is("apps", "daemonsets") {
		return nil, fmt.Errorf("%s has no rollouts; want a Deployment, StatefulSet or DaemonSet", t.resource.Kind)
	}
	switch action := strings.ToLower(r.String("action")); {
	case action == "status":
		return rolloutStatus(t.resource, obj), nil
	case action == "restart" && obj.Get("spec.paused").Bool():
		return nil, fmt.Errorf(`%s is paused; use action="resume" first`, t.resource.Describe(t.key))
	case action == "restart":
		// With whole seconds, as kubectl writes them, a second restart could be lost.
		now := rawjson.Quote(r.Now().UTC().Format(time.RFC3339Nano))
		return wrap(r.patch(t, kube.MergePatch, `{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":`+now+`}}}}}`))
	case !isDeployment:
		return nil, fmt.Errorf("only a Deployment can %s, not a %s", action, t.resource.Kind)
	default:
		return wrap(r.patch(t, kube.MergePatch, fmt.Sprintf(`{"spec":{"paused":%t}}`, action == "pause")))
	}
}

func rolloutStatus(res *kube.Resource, obj *kube.Object) starlark.Value {
	paths := []string{"spec.replicas", "status.readyReplicas", "status.updatedReplicas", "status.availableReplicas"}
	if res.Is("apps", "daemonsets") {
		paths = []string{"status.desiredNumberScheduled", "status.numberReady", "status.updatedNumberScheduled", "status.numberAvailable"}
	}
	count := func(i int) int64 { return obj.Get(paths[i]).Int() }
	// Under this strategy a StatefulSet is healthy while its Pods wait to be replaced.
	awaitsDeletions := obj.Get("spec.updateStrategy.type").Str == "OnDelete" && count(2) < count(0)
	return object.DictFromJSON(fmt.Sprintf(`{"replicas":%d,"ready":%d,"updated":%d,"available":%d,"complete":%t}`,
		count(0), count(1), count(2), count(3), res.Health(obj).Ready && !awaitsDeletions))
}
