package kartamod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.starlark.net/starlark"
	"k8s.io/apimachinery/pkg/util/validation"

	"kite/internal/engine/control"
	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/kube"
	"kite/internal/kube/standin"
	"kite/internal/values/object"
	"kite/internal/values/selector"
	"kite/runtime"
)

const allNamespaces = "*"

var scopeType = runtime.Text("string", func(name string) error {
	if name != "" && name != allNamespaces && len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf(`%q is not a namespace's name, or "*" for all`, name)
	}
	return nil
})

func (m *module) findingBuiltins() []*runtime.Builtin {
	found := runtime.Shape{Form: runtime.InstanceOf, Class: workloadClass, Fields: map[string]runtime.Shape{
		"object": {Form: runtime.Subject}, "live": oneOf(usageClass),
	}}
	lists := slices.Concat(walks("list", ""), resolves(lookupScope{}))
	return []*runtime.Builtin{{
		Name: "list",
		Doc: `Returns the Workloads of all defined and installed kinds that are part of no other one, by namespace, kind and name. ` +
			`namespace="*" lists all namespaces; watch runs the handler again when the result changes.`,
		Effect: runtime.Remote, Needs: runtime.Cluster, Returns: runtime.Shape{Form: runtime.ListOf, Item: &found},
		Keywords: slices.Concat([]runtime.Param{scopeType.Opt("namespace"), selector.Type.Opt("labels"), runtime.Bool.Opt("watch")}, readingKeywords),
		Uses:     slices.Concat([]runtime.Use{readsDefinitions}, lists, watched(lists)),
		Run:      m.list,
	}, {
		Name:   "owner",
		Doc:    "Returns the outermost Workload that controls a pod. A pod that none controls is its own.",
		Effect: runtime.Remote, Needs: runtime.Cluster, Returns: found,
		Params: []runtime.Param{anObject.Arg("pod")}, Keywords: readingKeywords,
		Uses: slices.Concat([]runtime.Use{readsDefinitions}, walks("get", "pod"), resolves(lookupScope{param: "pod"})),
		Run:  m.owner,
	}}
}

func (m *module) list(c *runtime.Call) (starlark.Value, error) {
	pass, watch := control.PassOf(c.Context()), c.Bool("watch")
	if err := m.selectors.Check(c); err != nil {
		return nil, err
	}
	if standin.Of(c.Context()) != nil {
		watch = false // a test's handler is not run again
	}
	if watch && pass == nil {
		return nil, errors.New("watch=True works only in a controller's handler")
	}
	ctx, client, registry, err := m.connect(c)
	if err != nil {
		return nil, withReason(err)
	}
	survey := live.Survey{Client: client, Registry: registry, Options: m.options(c, watch, registry.Entries()...), Labels: c.String("labels"), Undecoded: true}
	if survey.Namespace, err = scopeOf(c, client); err != nil {
		return nil, err
	}
	if watch {
		survey.Cached = watchedLister(pass, client)
		pass.DependOn(installedKinds)
		changing, err := m.registry(c, anyDefinition)
		if err != nil {
			return nil, withReason(err)
		}
		m.followKinds(c, client, changing)
	} else if pass != nil {
		survey.Cached = client.ListCached
	}
	inventory, err := survey.Run(ctx)
	if err != nil {
		return nil, err
	}
	// A list that lacks a kind would pass for a cluster with room to spare.
	if err := cmp.Or(inventory.Missed, inventory.NoPods, errors.Join(slices.Collect(maps.Values(inventory.BrokenLinks))...)); err != nil {
		return nil, withReason(err)
	}
	top := slices.DeleteFunc(slices.Clone(inventory.Workloads), func(found *live.Found) bool { return !found.TopLevel })
	slices.SortStableFunc(top, func(a, b *live.Found) int {
		return cmp.Or(
			cmp.Compare(a.Listed.Namespace, b.Listed.Namespace), cmp.Compare(a.Kind.Definition.Kind.Kind, b.Kind.Definition.Kind.Kind),
			cmp.Compare(a.Listed.Name, b.Listed.Name),
		)
	})
	// Only a watching handler is sure to list again, and its caches hold the objects anyway.
	kept := new(memory)
	if watch {
		kept = &m.memory
	}
	slots := kept.slotsFor(listKey{c.Position().String(), survey.Namespace, survey.Labels}, survey.Options, top)
	return listOf(top, func(found *live.Found) starlark.Value {
		return &workload{cluster: m.cluster, listed: &listed{inventory: inventory, found: found, slot: slots[found.Listed.UID]}}
	}), nil
}

// scopeOf returns "" for all namespaces.
func scopeOf(c *runtime.Call, client *kube.Client) (string, error) {
	handled, inHandler := handledNamespace(c.Context())
	switch given := c.String("namespace"); {
	case given == allNamespaces:
		return "", nil
	case given != "":
		return given, nil
	case inHandler && handled == "":
		return "", errors.New("needs namespace=, because the handled object is in none")
	}
	return defaultNamespace(c.Context(), client), nil
}

func watchedLister(pass *control.Pass, client *kube.Client) func(context.Context, kube.Query) ([]*kube.Object, error) {
	return func(ctx context.Context, q kube.Query) ([]*kube.Object, error) {
		view, err := pass.Watch(ctx, q, "")
		switch {
		case err != nil:
			return nil, err
		case view == nil:
			return client.List(ctx, q)
		}
		return view.List(ctx)
	}
}

// connect returns what a walk over all kinds needs. A calling handler runs again when any definition changes.
func (m *module) connect(c *runtime.Call) (context.Context, *kube.Client, *karta.Registry, error) {
	client, err := m.cluster.Client(c)
	if err != nil {
		return nil, nil, nil, err
	}
	if !c.InCallback() || m.catalogIsOld() {
		if err := m.rediscover(c.Context(), client); err != nil {
			return nil, nil, nil, err
		}
	}
	registry, err := m.registry(c, anyDefinition)
	if err != nil {
		return nil, nil, nil, err
	}
	if pass := control.PassOf(c.Context()); pass != nil {
		pass.NoteRead()
	}
	registry = registry.Snapshot()
	return declared(c.Context(), c, client, registry.Entries()...), client, registry, nil
}

func (m *module) owner(c *runtime.Call) (starlark.Value, error) {
	json, err := object.ToJSON(c.Value("pod"))
	if err != nil {
		return nil, fmt.Errorf("pod: %w", err)
	}
	if kind, _ := karta.KindOf(json); karta.FormatKind(kind) != "v1/Pod" {
		return nil, fmt.Errorf("pod: want a v1 Pod, got the kind %q", kind.Kind)
	}
	ctx, client, registry, err := m.connect(c)
	if err != nil {
		return nil, withReason(err)
	}
	pod := kube.Parse(json)
	// A pod under admission may not name its namespace yet.
	pod.Namespace = cmp.Or(pod.Namespace, defaultNamespace(ctx, client))
	engine, err := live.TopOwner(ctx, client, registry, pod)
	if err != nil {
		return nil, withReason(err)
	}
	engine.SetOptions(m.options(c, false, registry.Entries()...))
	return &workload{cluster: m.cluster, engine: engine}, nil
}

// live is None for a workload that karta.list did not give, whose pods were not read.
func (w *workload) live() (starlark.Value, error) {
	if w.listed == nil {
		return starlark.None, nil
	}
	usage, err := w.listed.usage()
	if err != nil {
		return nil, err
	}
	return usageRecord(usage), nil
}

func usageRecord(usage live.Usage) *object.Record {
	var since starlark.Value = starlark.None
	if !usage.Since.IsZero() {
		since = starlark.String(usage.Since.UTC().Format(time.RFC3339))
	}
	return object.NewRecord("Usage", starlark.StringDict{
		"pods": starlark.MakeInt(len(usage.Pods)), "pod_names": runtime.StringList(usage.Pods), "pending": starlark.MakeInt(usage.Pending),
		"requests": plain(usage.Requests.Strings()), "gpus": starlark.MakeInt64(usage.Devices.GPUs), "accelerators": acceleratorsOf(usage.Devices),
		"since": since, "gaps": runtime.StringList(usage.Devices.Gaps),
	})
}
