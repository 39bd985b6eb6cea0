package children

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kite/internal/engine/control/marks"
	"kite/internal/kube"
)

// Finalizer returns the name of the one that holds a parent while it has remote children.
func (k *Keeper) Finalizer() string { return marks.Kinds.Of(k.config.Controller) }

// Holds reports whether a parent has that finalizer.
func (k *Keeper) Holds(parent *kube.Object) bool {
	return slices.Contains(parent.Finalizers(), k.Finalizer())
}

// orphans holds the UIDs of parents that were deleted with orphaning. The garbage
// collector takes the sign of that off the parent at once, often before a pass sees it.
type orphans struct{ uids sync.Map }

// ObserveParent has to be shown each version of a parent.
func (k *Keeper) ObserveParent(change kube.Change) {
	if parent := change.New; parent != nil && parent.Deleting && isOrphaning(parent) && k.Holds(parent) {
		k.orphans.uids.Store(strings.Clone(parent.UID), true)
	}
	if change.Old != nil && change.Old.Deleting && (change.New == nil || !k.Holds(change.New)) {
		k.orphans.uids.Delete(change.Old.UID)
	}
}

func isOrphaning(parent *kube.Object) bool {
	return slices.Contains(parent.Finalizers(), metav1.FinalizerOrphanDependents)
}

// HasRemoteChildren reports whether the caches show any that would go with a parent.
func (k *Keeper) HasRemoteChildren(ctx context.Context, parent *kube.Object) (bool, error) {
	if !k.config.Anywhere {
		return false, nil
	}
	o := k.ownerOf(parent)
	all, err := k.List(ctx, parent, nil)
	return slices.ContainsFunc(all, func(child *kube.Object) bool { return o.isRemoteChild(child) && o.mayDelete(child) && !child.Deleting }), err
}

// Dismiss deletes a parent's remote children or, if it was deleted with orphaning, marks them as kept.
// It asks the server for them: there will be no second chance, and a cache can lag.
func (k *Keeper) Dismiss(ctx context.Context, parent *kube.Object) error {
	o := k.ownerOf(parent)
	kinds, err := k.everyKindOf(ctx, o)
	if err != nil {
		return err
	}
	_, orphaned := k.orphans.uids.Load(parent.UID)
	for _, kind := range kinds {
		res, err := k.config.Client.Resolve(ctx, kind)
		if err == nil {
			err = k.dismissKind(ctx, o, res, orphaned || isOrphaning(parent))
		}
		if err != nil && !isRemoved(err) {
			return fmt.Errorf("cannot delete the children of kind %s: %w", strings.TrimSuffix(kind, "."), err)
		}
	}
	return nil
}

func (k *Keeper) everyKindOf(ctx context.Context, o owner) ([]string, error) {
	if kinds := k.rememberedKinds(o.object); len(kinds) > 0 {
		return kinds, nil
	}
	kinds, err := k.search.kindsOf(ctx, o.id)
	for _, w := range k.Watches() {
		if name := kindName(w.Resource()); !slices.Contains(kinds, name) {
			kinds = append(slices.Clip(kinds), name)
		}
	}
	return kinds, err
}

func (k *Keeper) dismissKind(ctx context.Context, o owner, res *kube.Resource, orphan bool) error {
	client := k.config.Client
	selector := marks.ControllerLabel + "=" + o.controller + "," + marks.ParentUIDLabel + "=" + o.object.UID
	children, err := client.ListMetadata(ctx, kube.Query{Resource: res, Labels: selector})
	if err != nil {
		return kube.IgnoreNotFound(err)
	}
	for _, child := range children {
		if child.Deleting || !o.mayDelete(child) {
			continue
		}
		done := "deleted a child with its parent"
		if orphan {
			done, err = "orphaned a child", k.keep(ctx, res, child)
		} else {
			err = k.delete(ctx, res, child)
		}
		if err != nil {
			return err
		}
		k.config.Log.Info(done, "object", k.config.ParentKind.Describe(o.object.Key), "child", res.Describe(child.Key))
	}
	return nil
}

func (k *Keeper) keep(ctx context.Context, res *kube.Resource, child *kube.Object) error {
	_, err := k.config.Client.Update(ctx, res, child, "", func(current *kube.Object) (string, error) {
		edit := marks.Editing(current)
		edit.Annotate(marks.KeepAnnotation, "true")
		return edit.Patch(), nil
	})
	return kube.IgnoreNotFound(err)
}
