package live

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/karta"
	"kite/internal/kube"
)

// An Owner is a controller reference.
type Owner struct {
	Kind      schema.GroupVersionKind
	Name, UID string
	// object is nil if the owner is gone, or was not read.
	object *kube.Object
}

// An ownerFinder reads the owner of an object. It returns nil if that is gone, or not to be read.
type ownerFinder func(ctx context.Context, owner Owner, namespace string) (*kube.Object, error)

// chain returns the object's controller, that one's, and so on, as far as they can be read.
func (find ownerFinder) chain(ctx context.Context, object *kube.Object) (owners []Owner, err error) {
	for start := object; object != nil; {
		reference := object.Controller()
		owner := Owner{
			Kind: schema.FromAPIVersionAndKind(reference.Get("apiVersion").Str, reference.Get("kind").Str),
			Name: reference.Get("name").Str, UID: reference.Get("uid").Str,
		}
		if owner.UID == "" {
			break
		}
		if owner.UID == start.UID || slices.ContainsFunc(owners, func(seen Owner) bool { return seen.UID == owner.UID }) {
			// Nothing is at the top of a circle, so each object stands for itself.
			return nil, nil
		}
		if owner.object, err = find(ctx, owner, start.Namespace); err != nil {
			return append(owners, owner), fmt.Errorf("cannot follow owner references through %s: %w", karta.FormatKind(owner.Kind), err)
		}
		owners, object = append(owners, owner), owner.object
	}
	return owners, nil
}

// A kindIndex says how the objects of a kind are read.
type kindIndex struct {
	client  *kube.Client
	defined map[schema.GroupKind]Kind
	links   []schema.GroupVersionKind
}

func newKindIndex(client *kube.Client, registry *karta.Registry) kindIndex {
	index := kindIndex{client, map[schema.GroupKind]Kind{}, Links(registry)}
	for _, kind := range Installed(client, registry) {
		index.defined[groupKindOf(kind.Resource)] = kind
	}
	return index
}

// isKnown reports whether some definition names the kind.
func (k kindIndex) isKnown(kind schema.GroupKind) bool {
	_, defined := k.defined[kind]
	return defined || slices.ContainsFunc(k.links, func(link schema.GroupVersionKind) bool { return link.GroupKind() == kind })
}

// resource returns nil if the cluster has no such kind. A reference may name a version that is no longer served.
func (k kindIndex) resource(kind schema.GroupKind) *kube.Resource {
	if defined, ok := k.defined[kind]; ok {
		return defined.Resource
	}
	catalog := k.client.Catalog()
	if i := slices.IndexFunc(catalog, func(r *kube.Resource) bool { return groupKindOf(r) == kind }); i >= 0 {
		return catalog[i]
	}
	return nil
}

// TopOwner returns the outermost workload that controls a pod, or the pod if none does.
// It reads only kinds that a definition names.
func TopOwner(ctx context.Context, client *kube.Client, registry *karta.Registry, pod *kube.Object) (*karta.Workload, error) {
	kinds := newKindIndex(client, registry)
	owners, err := ownerFinder(kinds.get).chain(ctx, pod)
	if err != nil {
		return nil, err
	}
	kind, top := kinds.defined[podKind], pod
	for _, owner := range owners {
		if defined, ok := kinds.defined[owner.Kind.GroupKind()]; ok && owner.object != nil {
			kind, top = defined, owner.object
		}
	}
	if kind.Err != nil {
		return nil, kind.Err
	}
	return karta.NewWorkload(kind.Definition, top.JSON)
}

var podKind = schema.GroupKind{Kind: "Pod"}

// get is an [ownerFinder]. Only the server can say that an owner is gone, since a cache may lag.
func (k kindIndex) get(ctx context.Context, owner Owner, namespace string) (*kube.Object, error) {
	resource := k.resource(owner.Kind.GroupKind())
	if resource == nil || !k.isKnown(owner.Kind.GroupKind()) {
		return nil, nil
	}
	key := resource.Key(namespace, owner.Name)
	if cached := k.client.Peek(resource, key); cached != nil && cached.UID == owner.UID {
		return k.client.GetCached(ctx, resource, key, nil)
	}
	object, err := k.client.Get(ctx, resource, key)
	if apierrors.IsNotFound(err) || err == nil && object.UID != owner.UID {
		return nil, nil
	}
	return object, err
}
