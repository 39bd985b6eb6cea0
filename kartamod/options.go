package kartamod

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"go.starlark.net/starlark"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/base/spell"
	"kite/internal/engine/admission"
	"kite/internal/engine/control"
	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/kube"
	"kite/internal/kube/standin"
	"kite/runtime"
)

// readingKeywords are those of each builtin that returns workloads.
var readingKeywords = []runtime.Param{runtime.Bool.Opt("experimental"), runtime.Bool.Opt("scale_to_zero"), deviceNamesType.Opt("devices")}

var deviceNamesType = &runtime.Type{Name: "dict", Check: func(v starlark.Value) error {
	_, err := deviceNames(v)
	return err
}}

func deviceNames(v starlark.Value) (names karta.DeviceNames, _ error) {
	dict, ok := v.(starlark.IterableMapping)
	if !ok {
		return names, runtime.WrongType(v, "dict")
	}
	lists := map[string]*[]string{"gpus": &names.GPUs, "accelerators": &names.Accelerators, "ignored": &names.Ignored}
	for _, item := range dict.Items() {
		key, _ := starlark.AsString(item[0])
		if lists[key] == nil {
			return names, fmt.Errorf("unknown key %s; want gpus, accelerators or ignored%s", item[0], spell.Hint(key, []string{"gpus", "accelerators", "ignored"}))
		}
		list, ok := item[1].(starlark.Sequence)
		if !ok {
			return names, fmt.Errorf("%s: %w", key, runtime.WrongType(item[1], "list of names"))
		}
		for entry := range starlark.Elements(list) {
			name, ok := starlark.AsString(entry)
			if !ok {
				return names, fmt.Errorf("%s: %w", key, runtime.WrongType(entry, "string"))
			}
			*lists[key] = append(*lists[key], name)
		}
	}
	return names, nil
}

// options says how the workloads of a call are read. entries are the definitions that they may have.
func (m *module) options(c *runtime.Call, watch bool, entries ...karta.Entry) karta.Options {
	options := karta.Options{ScaleToZero: c.Bool("scale_to_zero")}
	if c.Has("devices") {
		options.DeviceNames, _ = deviceNames(c.Value("devices")) // its type has checked it
	}
	ctx := c.Context()
	options.Resolver = resolver(sync.OnceValues(func() (connection, error) {
		client, err := m.cluster.Client(c)
		if err != nil {
			return connection{}, err
		}
		found := connection{declared(ctx, c, client, entries...), &live.Resolver{Client: client, Namespace: defaultNamespace(ctx, client)}}
		if pass := control.PassOf(ctx); pass != nil && watch {
			found.Watch = pass.Watch
		}
		return found, nil
	}))
	return options
}

// handledNamespace is that of the object for which a controller, or a test, has called a handler.
func handledNamespace(ctx context.Context) (namespace string, inHandler bool) {
	if pass := control.PassOf(ctx); pass != nil {
		return pass.Namespace(), true
	}
	return standin.Of(ctx).HandledNamespace()
}

// defaultNamespace is that of the handled object or the admission request, else the client's.
func defaultNamespace(ctx context.Context, client *kube.Client) string {
	if handled, inHandler := handledNamespace(ctx); inHandler {
		return cmp.Or(handled, client.Namespace)
	}
	if review, ok := admission.RequestOf(ctx); ok {
		return cmp.Or(review.Namespace, client.Namespace)
	}
	return client.Namespace
}

// A resolver connects only when a workload turns out to refer to something. Starlark reads
// attributes with no context, so it works under that of the call that made the workload.
type resolver func() (connection, error)

type connection struct {
	ctx context.Context
	*live.Resolver
}

func (r resolver) open() (connection, error) {
	c, err := r()
	if err != nil {
		return c, err
	}
	if err := context.Cause(c.ctx); err != nil {
		return c, err
	}
	if pass := control.PassOf(c.ctx); pass != nil {
		pass.NoteRead()
	}
	return c, nil
}

func (r resolver) Get(_ context.Context, kind schema.GroupVersionKind, namespace, name string) (string, error) {
	c, err := r.open()
	if err != nil {
		return "", err
	}
	return c.Get(c.ctx, kind, namespace, name)
}

func (r resolver) List(_ context.Context, kind schema.GroupVersionKind, namespace string) ([]string, error) {
	c, err := r.open()
	if err != nil {
		return nil, err
	}
	return c.List(c.ctx, kind, namespace)
}
