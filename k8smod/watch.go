package k8smod

import (
	"context"
	"errors"

	"go.starlark.net/starlark"

	"kite/internal/engine/control"
	"kite/internal/kube"
	"kite/internal/values/object"
	"kite/runtime"
)

func (k *K8s) watchBuiltin() *runtime.Builtin {
	return k.remote(runtime.Builtin{
		Name:   "watch",
		Doc:    "Calls handler for the existing objects and each change, until it returns False or timeout passes, and returns the count. With no handler it returns a list of {type, object} at the timeout.",
		Params: []runtime.Param{kindType.Arg("kind")},
		Keywords: []runtime.Param{
			labelsType.Opt("labels"), fieldsType.Opt("fields"), runtime.Func("fn(type, obj)", 2).Opt("handler"), scopeType.Opt("namespace"),
		},
		Uses:    uses("kind", "list", "watch"),
		Passes:  map[string][]runtime.Shape{"handler": {runtime.Plain, subject}},
		Returns: listOf(dictOf(map[string]runtime.Shape{"type": runtime.Plain, "object": subject})),
	}, watch)
}

func watch(r *request) (starlark.Value, error) {
	if handler := r.Callable("handler"); handler != nil {
		count := 0
		err := r.eachEvent(func(e watchEvent) (bool, error) {
			count++
			result, err := starlark.Call(r.Thread, handler, starlark.Tuple{starlark.String(e.event), view(e.object)}, nil)
			return result != starlark.False, err
		})
		return starlark.MakeInt(count), err
	}
	if r.timeout == 0 {
		return nil, errors.New("needs handler= or timeout=, or it would never return")
	}
	var events []starlark.Value
	err := r.eachEvent(func(e watchEvent) (bool, error) {
		noteIfSecret(e.object.JSON)
		events = append(events, object.DictFromJSON(`{"type":"`+string(e.event)+`","object":`+e.object.JSON+`}`))
		return true, nil
	})
	return starlark.NewList(events), err
}

type watchEvent struct {
	event  control.Event
	object *kube.Object
}

func eventsOf(change kube.Change) []watchEvent {
	switch {
	case change.Old == nil:
		return []watchEvent{{control.Added, change.New}}
	case change.New == nil:
		return []watchEvent{{control.Deleted, change.Old}}
	case change.Old.UID != change.New.UID:
		return []watchEvent{{control.Deleted, change.Old}, {control.Added, change.New}}
	case change.Old.ResourceVersion == change.New.ResourceVersion:
		return nil // listed again after a broken connection
	}
	return []watchEvent{{control.Modified, change.New}}
}

// eachEvent calls visit on the script's thread until it declines more, or the call's own timeout passes.
func (r *request) eachEvent(visit func(watchEvent) (more bool, _ error)) error {
	q, err := r.query(r.String("kind"))
	if err != nil {
		return err
	}
	q.Labels, q.Fields = r.String("labels"), r.String("fields")
	cache, err := r.client.Watch(q)
	if err != nil {
		return err
	}
	defer cache.Release()
	events, done := make(chan watchEvent), make(chan struct{})
	defer cache.Subscribe(func(change kube.Change) {
		for _, e := range eventsOf(change) {
			select {
			case events <- e:
			case <-done:
			}
		}
	}).Cancel()
	defer close(done)
	if err := r.Block(func() error { return cache.WaitSynced(r.ctx) }); err != nil {
		return err
	}
	for {
		var next watchEvent
		if err := r.Block(func() error {
			select {
			case next = <-events:
			case <-r.ctx.Done():
			}
			return context.Cause(r.Context())
		}); err != nil {
			return err
		}
		if next.object == nil {
			return cache.Problem()
		}
		if more, err := visit(next); !more || err != nil {
			return err
		}
	}
}
