package children

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kite/internal/engine/control/watches"
	"kite/internal/kube"
)

// prune deletes the parent's children that are not desired, and then forgets the kinds
// that have none left. unpruned says that some kind could not be looked at.
func (f family) prune(ctx context.Context, all []desired) (unpruned bool, _ error) {
	wanted := make(map[kube.Ref]bool, len(all))
	for _, d := range all {
		wanted[d.ref()] = true
	}
	wantedKinds := kindsOf(all)
	emptied, unpruned := f.removedKinds(ctx)
	kinds, err := f.watchesFor(f.parent.Latest())
	if err != nil {
		return unpruned, err
	}
	for _, w := range kinds {
		kind := kindName(w.Resource())
		dropped := !slices.Contains(wantedKinds, kind)
		switch err := f.pruneKind(ctx, w, wanted); {
		case err == nil && dropped:
			emptied = append(emptied, kind)
		case err == nil:
		case dropped && f.overlooks(w, err):
			unpruned = unpruned || apierrors.IsForbidden(err)
		default:
			return unpruned, err
		}
	}
	return unpruned, f.forgetKinds(ctx, emptied)
}

func (f family) pruneKind(ctx context.Context, w *watches.Watch, wanted map[kube.Ref]bool) error {
	res := w.Resource()
	children, err := f.listIn(ctx, w, f.owner.object)
	if err != nil {
		return err
	}
	for _, child := range children {
		if wanted[res.Ref(child.Key)] || child.Deleting || !f.owner.mayPrune(child) {
			continue
		}
		if err := f.delete(ctx, res, child); err != nil {
			return fmt.Errorf("cannot prune %s: %w", res.Describe(child.Key), err)
		}
		f.config.Log.Info("pruned a child", "object", f.describeParent(), "child", res.Describe(child.Key))
	}
	return nil
}

// delete removes a child, provided that neither it nor its parent has changed
// since the caches showed them: each has its own watch, and either can lag.
func (f family) delete(ctx context.Context, res *kube.Resource, child *kube.Object) error {
	if err := f.parent.ConfirmUnchanged(ctx); err != nil {
		return err
	}
	return kube.IgnoreNotFound(f.config.Client.Delete(ctx, res, child.Key, "", metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: new(types.UID(child.UID)), ResourceVersion: &child.ResourceVersion},
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	}))
}
