package children

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/engine/control/marks"
	"kite/internal/engine/control/watches"
	"kite/internal/kube"
)

// Sees reports whether an object is a parent whose children the keeper can list.
func (k *Keeper) Sees(res *kube.Resource, parent *kube.Object) bool {
	watched := len(k.config.Namespaces) == 0 || slices.Contains(k.config.Namespaces, parent.Namespace)
	return watched && res.GroupResource() == k.config.ParentKind.GroupResource()
}

// List returns the children that a parent has now in its own cluster: those of one resource, or all for nil.
func (k *Keeper) List(ctx context.Context, parent *kube.Object, res *kube.Resource) ([]*kube.Object, error) {
	if !k.config.Shard.Has(parent) {
		return k.listFromServer(ctx, parent, res)
	}
	if res != nil {
		w, err := k.home.watches.of(res, true)
		if err != nil {
			return nil, err
		}
		return k.listIn(ctx, k.home, w, parent)
	}
	return k.listAt(ctx, k.home, parent)
}

// listFromServer is for a parent in another range, whose children the watches leave out.
func (k *Keeper) listFromServer(ctx context.Context, parent *kube.Object, only *kube.Resource) (children []*kube.Object, _ error) {
	kinds := []*kube.Resource{only}
	if only == nil {
		kinds = nil
		for _, name := range slices.Sorted(slices.Values(k.rememberedKinds(parent, k.home.place))) {
			if res, err := k.config.Client.Known(name); err == nil { // a kind that is gone has no objects
				kinds = append(kinds, res)
			}
		}
	}
	for _, res := range kinds {
		granted := k.config.Client.Declare(ctx, "the search for children", []kube.Right{{Kind: res.String(), Verbs: []string{"list"}}})
		found, err := Find(granted, k.config.Client, parent, res)
		if err != nil {
			return nil, err
		}
		children = append(children, found...)
	}
	return slices.DeleteFunc(children, func(child *kube.Object) bool { return child.Label(marks.ControllerLabel) != k.config.Controller }), nil
}

func (k *Keeper) listAt(ctx context.Context, s *site, parent *kube.Object) ([]*kube.Object, error) {
	all, err := k.watchesFor(s, parent)
	if err != nil {
		return nil, err
	}
	var children []*kube.Object
	for _, w := range all {
		found, err := k.listIn(ctx, s, w, parent)
		if err != nil && !k.overlooks(s, w.Resource(), err) {
			return nil, err
		}
		children = append(children, found...)
	}
	return children, nil
}

func (k *Keeper) listIn(ctx context.Context, s *site, w *watches.Watch, parent *kube.Object) ([]*kube.Object, error) {
	if err := s.doubt(w); err != nil {
		return nil, err
	}
	cache, err := w.Filled(ctx, cmp.Or(s.namespace, parent.Namespace))
	if cache == nil {
		return nil, err
	}
	found, err := cache.Owned(ctx, marks.ParentID(k.config.ParentKind, parent.Key))
	return slices.DeleteFunc(found, func(child *kube.Object) bool {
		controller := child.Controller()
		return controller.Exists() && controller.Get("uid").Str != parent.UID
	}), err
}

// overlooks reports whether an error about a kind that the handler did not
// return is no reason to fail the pass.
func (k *Keeper) overlooks(s *site, res *kube.Resource, err error) bool {
	if apierrors.IsForbidden(err) && !s.isForeign() {
		k.config.WarnOnce(fmt.Sprintf(`earlier children of kind %s cannot be pruned, since RBAC forbids it; `+
			`add k8s.requires("%[1]s", ["list", "watch", "delete"]) to the script and deploy it again`, res))
		return true
	}
	return apierrors.IsNotFound(err)
}
