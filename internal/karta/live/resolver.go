package live

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/karta"
	"kite/internal/kube"
)

// A Resolver is a [karta.Resolver] for a cluster. It asks for each thing once, so it suits
// one command or one call of a script.
type Resolver struct {
	Client *kube.Client
	// Namespace serves for a workload that names none.
	Namespace string
	// Watch, if set, is told of each read beforehand: of one object, or of all for "".
	// It returns the cache to read from, or nil for the server.
	Watch func(ctx context.Context, q kube.Query, name string) (*kube.View, error)

	mu      sync.Mutex
	answers map[question]answer
}

type question struct {
	kind            schema.GroupVersionKind
	namespace, name string
}

type answer struct {
	objects []*kube.Object
	err     error
}

// Get implements [karta.Resolver].
func (r *Resolver) Get(ctx context.Context, kind schema.GroupVersionKind, namespace, name string) (string, error) {
	objects, err := r.ask(ctx, question{kind, namespace, name})
	if len(objects) == 0 {
		return "", err
	}
	return objects[0].JSON, err
}

// List implements [karta.Resolver].
func (r *Resolver) List(ctx context.Context, kind schema.GroupVersionKind, namespace string) ([]string, error) {
	objects, err := r.ask(ctx, question{kind, namespace, ""})
	return texts(objects), err
}

func (r *Resolver) ask(ctx context.Context, q question) ([]*kube.Object, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known, ok := r.answers[q]; ok {
		return known.objects, known.err
	}
	objects, err := r.read(ctx, q)
	err = kube.IgnoreNotFound(err)
	if r.answers == nil {
		r.answers = map[question]answer{}
	}
	r.answers[q] = answer{objects, err}
	return objects, err
}

func (r *Resolver) read(ctx context.Context, q question) ([]*kube.Object, error) {
	resource, err := r.resource(ctx, q.kind)
	if resource == nil {
		return nil, err
	}
	key := resource.Key(cmp.Or(q.namespace, r.Namespace), q.name)
	query := kube.Query{Resource: resource, Namespace: key.Namespace}
	var cache *kube.View
	if r.Watch != nil {
		if cache, err = r.Watch(ctx, query, q.name); err != nil {
			return nil, err
		}
	}
	var object *kube.Object
	switch {
	case q.name == "" && cache != nil:
		return cache.List(ctx)
	case q.name == "":
		return r.Client.List(ctx, query)
	case cache != nil:
		object, err = cache.Get(ctx, key)
	default:
		object, err = r.Client.Get(ctx, resource, key)
	}
	if object == nil {
		return nil, err
	}
	return []*kube.Object{object}, err
}

// resource takes any version of a kind if the one asked for is not served. It returns nil if none is.
func (r *Resolver) resource(ctx context.Context, kind schema.GroupVersionKind) (*kube.Resource, error) {
	if resource, err := r.Client.Known(Spell(kind)); err == nil {
		return resource, nil
	}
	resource, err := r.Client.Resolve(ctx, cmp.Or(kind.Group, "core")+"/"+kind.Kind)
	if unknown, ok := errors.AsType[*kube.UnknownKindError](err); ok && unknown.Failing == "" {
		return nil, nil
	}
	return resource, err
}

// Resources returns kinds as plural.group, sorted and each once.
func Resources(kinds ...karta.ReferencedKind) (resources []string) {
	for _, kind := range kinds {
		resources = append(resources, schema.GroupResource{Group: kind.Kind.Group, Resource: kind.Resource}.String())
	}
	slices.Sort(resources)
	return slices.Compact(resources)
}
