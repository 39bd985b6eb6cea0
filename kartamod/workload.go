package kartamod

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"go.starlark.net/starlark"

	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/values/object"
	"kite/runtime"
)

type workload struct {
	opaque
	cluster Cluster
	// listed is nil unless karta.list gave the workload.
	listed *listed

	// mu lets parallel handlers read a frozen workload, whose engine still fills caches.
	mu sync.Mutex
	// engine is nil until a listed workload needs it.
	engine *karta.Workload
	drafts []*draft
	frozen bool
}

// noDeadline serves for attributes, which Starlark reads without a thread. Each
// expression has limits of its own.
var noDeadline = context.Background()

func (w *workload) Type() string        { return workloadClass.Name }
func (w *workload) AttrNames() []string { return workloadFields.names(workloadClass) }

func (w *workload) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.engine == nil {
		return fmt.Sprintf("<Workload %s %s>", w.listed.found.Kind.Definition.Kind.Kind, w.listed.found.Listed.Name)
	}
	return fmt.Sprintf("<Workload %s %s>", w.engine.Definition().Kind.Kind, w.engine.Name())
}

func (w *workload) Attr(name string) (starlark.Value, error) {
	read, ok := workloadFields[name]
	if !ok {
		return workloadClass.Method(w, name), nil
	}
	if value, err := w.recalled(name); value != nil || err != nil {
		return value, err
	}
	return w.use(noDeadline, func() (starlark.Value, error) {
		value, err := read(w)
		if err == nil {
			w.remember(name, value)
		}
		return value, err
	})
}

// These fields are not just data that the engine works out.
const (
	liveField       = "live"
	objectField     = "object"
	componentsField = "components"
	templatesField  = "templates"
)

var workloadFields = fields[func(*workload) (starlark.Value, error)]{
	"status":     from((*karta.Workload).Status, func(s karta.Status) starlark.Value { return starlark.String(s.Canonical) }),
	"statuses":   from((*karta.Workload).Status, func(s karta.Status) starlark.Value { return plain(s.Matched) }),
	"phase":      from((*karta.Workload).Status, func(s karta.Status) starlark.Value { return plain(s.RawPhase) }),
	"conditions": from((*karta.Workload).Status, func(s karta.Status) starlark.Value { return listOf(s.Conditions, plain) }),

	"replicas":       from((*karta.Workload).Totals, func(t karta.Totals) starlark.Value { return starlark.MakeInt64(t.Replicas) }),
	"pods":           from((*karta.Workload).Totals, func(t karta.Totals) starlark.Value { return starlark.MakeInt64(t.Pods) }),
	"requests":       from((*karta.Workload).Totals, func(t karta.Totals) starlark.Value { return plain(t.Requests.Strings()) }),
	"total_requests": from((*karta.Workload).Totals, func(t karta.Totals) starlark.Value { return plain(t.TotalRequests.Strings()) }),

	"suspended": from((*karta.Workload).Suspended, func(is bool) starlark.Value { return starlark.Bool(is) }),
	"suspendable": func(w *workload) (starlark.Value, error) {
		suspendable, _, err := w.engine.Suspendable(noDeadline)
		return starlark.Bool(suspendable), err
	},
	"suspend_frees_pods": func(w *workload) (starlark.Value, error) {
		suspendable, _, err := w.engine.Suspendable(noDeadline)
		return starlark.Bool(suspendable && !w.engine.Definition().LetsPodsFinish()), err
	},
	"unsuspendable_reason": func(w *workload) (starlark.Value, error) {
		_, reason, err := w.engine.Suspendable(noDeadline)
		return textOrNone(reason), err
	},

	"gpus":          from((*karta.Workload).Devices, func(d karta.Devices) starlark.Value { return starlark.MakeInt64(d.GPUs) }),
	"accelerators":  from((*karta.Workload).Devices, acceleratorsOf),
	"shared_claims": from((*karta.Workload).Devices, func(d karta.Devices) starlark.Value { return plain(d.SharedClaims()) }),
	"gaps":          from((*karta.Workload).Gaps, func(gaps []string) starlark.Value { return runtime.StringList(gaps) }),
	liveField:       (*workload).live,
	"error": func(w *workload) (starlark.Value, error) {
		_, ofTotals := w.engine.Totals(noDeadline)
		_, ofStatus := w.engine.Status(noDeadline)
		return errorOrNone(cmp.Or(ofTotals, ofStatus)), nil
	},

	objectField: func(w *workload) (starlark.Value, error) { return w.edit(place{}, w.engine.Object()), nil },
	componentsField: func(w *workload) (starlark.Value, error) {
		all, err := w.engine.Components(noDeadline)
		return listOf(all, w.component), err
	},
	templatesField: func(w *workload) (starlark.Value, error) {
		all, err := w.engine.Templates(noDeadline)
		return listOf(all, w.template), err
	},
}

// from makes a field of one of the engine's readers.
func from[T any](read func(*karta.Workload, context.Context) (T, error), convert func(T) starlark.Value) func(*workload) (starlark.Value, error) {
	return func(w *workload) (starlark.Value, error) {
		value, err := read(w.engine, noDeadline)
		return convert(value), err
	}
}

var workloadClass = &runtime.Class{
	Name: "Workload",
	Doc: "An object seen through its definition: status, statuses, phase, conditions, components, templates, " +
		"replicas, pods, requests, total_requests, gpus, accelerators, shared_claims, gaps, error, live, " +
		"suspendable, suspend_frees_pods, unsuspendable_reason, suspended, object.",
	Methods: []*runtime.Builtin{{
		Name:   "component",
		Doc:    "Returns the Component of that name.",
		Effect: runtime.Local, Returns: oneOf(componentClass),
		Params: []runtime.Param{runtime.String.Arg("name")},
		Run: method((*workload).use, func(w *workload, c *runtime.Call) (starlark.Value, error) {
			found, err := w.engine.Component(c.Context(), c.String("name"))
			if err != nil {
				return nil, err
			}
			return w.component(found), nil
		}),
	}, {
		Name:   "locate",
		Doc:    "Returns the component, instance, replica and gang of one of the workload's pods.",
		Effect: runtime.Local,
		Params: []runtime.Param{anObject.Arg("pod")},
		Run:    method((*workload).use, (*workload).locate),
	}, {
		Name:   "suspend",
		Doc:    "Edits the workload so that it stops once saved.",
		Effect: runtime.Local,
		Run: method((*workload).change, func(w *workload, c *runtime.Call) (starlark.Value, error) {
			return nil, w.engine.Suspend(c.Context())
		}),
	}, {
		Name:   "resume",
		Doc:    "Edits the workload so that it runs once saved.",
		Effect: runtime.Local,
		Run: method((*workload).change, func(w *workload, c *runtime.Call) (starlark.Value, error) {
			return nil, w.engine.Resume(c.Context())
		}),
	}, {
		Name:   "scale",
		Doc:    "Edits the workload's one count: that of its groups, or of its only instance that can be scaled.",
		Effect: runtime.Local,
		Params: []runtime.Param{replicasType.Arg("replicas")},
		Run: method((*workload).change, func(w *workload, c *runtime.Call) (starlark.Value, error) {
			return nil, w.engine.Scale(c.Context(), int32(c.Int("replicas")))
		}),
	}, {
		Name:   "patch",
		Doc:    "Returns the unsaved edits as the operations of a JSON patch.",
		Effect: runtime.Local,
		Run: method((*workload).use, func(w *workload, _ *runtime.Call) (starlark.Value, error) {
			return object.FromJSON(w.engine.Patch()), nil
		}),
	}, {
		Name:   "save",
		Doc:    "Writes the edits in one patch, and returns False if there were none.",
		Effect: runtime.Remote, Returns: runtime.Plain,
		Needs: runtime.Cluster,
		Uses:  []runtime.Use{{Verbs: []string{"get", "patch"}, Param: "object", OfReceiver: true}},
		Run:   method((*workload).changeIfEdited, (*workload).save),
	}},
}

// method runs body under guard, which is use or change.
func method(
	guard func(*workload, context.Context, func() (starlark.Value, error)) (starlark.Value, error),
	body func(*workload, *runtime.Call) (starlark.Value, error),
) func(*runtime.Call) (starlark.Value, error) {
	return func(c *runtime.Call) (starlark.Value, error) {
		w := c.Receiver.(*workload)
		return guard(w, c.Context(), func() (starlark.Value, error) { return body(w, c) })
	}
}

func (w *workload) save(c *runtime.Call) (starlark.Value, error) {
	if w.engine.Patch() == "[]" {
		return starlark.False, nil
	}
	client, err := w.cluster.Client(c)
	if err != nil {
		return nil, err
	}
	handled, _ := handledNamespace(c.Context())
	namespace := cmp.Or(handled, client.Namespace)
	ctx := declared(c.Context(), c, client, karta.Entry{Kind: w.engine.Definition().Kind})
	wrote, err := live.Save(ctx, client, w.engine, namespace)
	return starlark.Bool(wrote), err
}

func (w *workload) locate(c *runtime.Call) (starlark.Value, error) {
	pod, err := object.ToJSON(c.Value("pod"))
	if err != nil {
		return nil, fmt.Errorf("pod: %w", err)
	}
	location, err := w.engine.Locate(c.Context(), pod)
	if err != nil {
		return nil, err
	}
	return object.NewRecord("Location", starlark.StringDict{
		"component": w.component(location.Instance.Component),
		"instance":  w.instance(location.Instance),
		"replica":   textOrNone(location.Replica),
		"gang":      gangOrNone(location.Gang),
	}), nil
}

func gangOrNone(gang *karta.Gang) starlark.Value {
	if gang == nil {
		return starlark.None
	}
	var topology starlark.Value = starlark.None
	if t := gang.Topology; t != (karta.Topology{}) {
		topology = object.NewRecord("Topology", starlark.StringDict{
			"name": starlark.String(t.Name), "preferred_level": textOrNone(t.PreferredLevel), "required_level": textOrNone(t.RequiredLevel),
		})
	}
	return object.NewRecord("Gang", starlark.StringDict{
		"group": starlark.String(gang.Group), "keys": runtime.StringList(gang.Keys), "size": starlark.MakeInt64(gang.Size), "topology": topology,
	})
}
