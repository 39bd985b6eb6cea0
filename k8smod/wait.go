package k8smod

import (
	"context"
	"fmt"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/internal/values/object"
	"kite/runtime"
)

func (k *K8s) waitBuiltins() []*runtime.Builtin {
	return []*runtime.Builtin{k.remote(runtime.Builtin{
		Name:   "wait_for",
		Doc:    `Waits for a condition type to be True, or for "running", "succeeded" or "deleted", and returns {ready, resource, message}. A timeout gives ready=False.`,
		Params: []runtime.Param{kindType.Arg("kind"), runtime.String.Arg("name")},
		Keywords: []runtime.Param{
			runtime.String.Default("condition", starlark.String("ready")), runtime.Duration.Default("timeout", starlark.String("3m")),
		},
		Uses:    uses("kind", "get", "list", "watch"),
		Returns: dictOf(map[string]runtime.Shape{"ready": runtime.Plain, "message": runtime.Plain, "resource": subject}),
	}, waitFor)}
}

// A waiter follows one object until it meets a condition, or never can.
type waiter struct {
	target
	condition string

	last    *kube.Object
	met     bool
	message string
}

func waitFor(r *request) (starlark.Value, error) {
	t, err := r.named(r.String("kind"), r.String("name"))
	if err != nil {
		return nil, err
	}
	w := &waiter{target: t, condition: strings.ToLower(r.String("condition"))}
	// However short the timeout, the object is looked at once.
	obj, err := r.client.Get(declareCall(r.Context(), r.client, r.Call), t.resource, t.key)
	if kube.IgnoreNotFound(err) != nil || err != nil && w.condition != "deleted" {
		return nil, err
	}
	if over := w.judge(obj); !over && r.client.Previewed(t.resource, t.key) {
		r.Host().Log().Info("dry run: not waiting", "object", t.resource.Describe(t.key), "condition", w.condition)
		w.met, w.message = true, "assumed in a dry run"
	} else if !over && r.standIn() != nil {
		w.message = w.timedOut(r.Duration("timeout")) // nothing there changes by itself
	} else if !over {
		err = r.Block(func() error { return w.follow(r.ctx, r.client) })
		if err != nil && (r.ctx.Err() == nil || r.Context().Err() != nil) {
			return nil, err
		}
		if err != nil {
			w.message = w.timedOut(r.Duration("timeout"))
		}
	}
	resource := "null"
	if w.last != nil {
		resource = w.last.JSON
		noteIfSecret(resource)
	}
	return object.DictFromJSON(fmt.Sprintf(`{"ready":%t,"resource":%s,"message":%s}`, w.met, resource, rawjson.Quote(w.message))), nil
}

func (w *waiter) timedOut(after time.Duration) string {
	return fmt.Sprintf("timed out after %s waiting for %s to be %s", after, w.resource.Describe(w.key), w.condition)
}

func (w *waiter) follow(ctx context.Context, client *kube.Client) error {
	cache, err := client.Watch(kube.Query{Resource: w.resource, Namespace: w.key.Namespace}.Named(w.key.Name))
	if err != nil {
		return err
	}
	defer cache.Release()
	changed := make(chan struct{}, 1)
	defer cache.Subscribe(func(kube.Change) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}).Cancel()
	if err := cache.WaitSynced(ctx); err != nil {
		return err
	}
	for {
		obj, err := cache.Get(ctx, w.key)
		if obj == nil && err == nil {
			// The cache may have been filled from before the object was made.
			obj, err = client.Get(ctx, w.resource, w.key)
		}
		if err = kube.IgnoreNotFound(err); err != nil {
			return err
		}
		if stale := obj != nil && kube.Older(obj.ResourceVersion, w.last.ResourceVersion); !stale && w.judge(obj) {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// judge takes the next version, or nil if there is none, and reports whether the wait is over.
func (w *waiter) judge(obj *kube.Object) (over bool) {
	gone := obj == nil || w.last != nil && obj.UID != w.last.UID
	switch w.last = obj; {
	case gone && w.condition == "deleted":
		w.last, w.met, w.message = nil, true, "deleted"
	case obj == nil:
		w.message = "the object was deleted"
	case w.condition == "deleted":
	case w.meets(obj):
		w.met, w.message = true, "condition met"
	case w.resource.Is("", "pods") && obj.Get("status.phase").Str == "Failed", w.resource.Is("batch", "jobs") && w.resource.Holds(obj, "Failed"):
		w.message = w.resource.Describe(w.key) + " has failed"
	}
	return w.message != ""
}

func (w *waiter) meets(obj *kube.Object) bool {
	phase := strings.ToLower(obj.Get("status.phase").Str)
	holds := func(conditionType string) bool { return w.resource.Holds(obj, conditionType) }
	switch w.condition {
	case "running":
		return phase == "running" || holds("Running")
	case "succeeded", "complete":
		return phase == "succeeded" || holds("Succeeded") || holds("Complete")
	case "ready":
		// Most built-in kinds have no Ready condition. With the others, nothing but that condition ends the wait.
		needsCondition := w.resource.Custom() || w.resource.Is("", "pods")
		return w.resource.Health(obj).Ready && (!needsCondition || holds("Ready"))
	}
	return holds(w.condition)
}
