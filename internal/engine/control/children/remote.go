package children

import (
	"cmp"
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

// isBlindToSome reports, and warns, if a parent may have remote children outside the namespaces that are watched now.
func (k *Keeper) isBlindToSome(parent *kube.Object) bool {
	blind := len(k.config.Namespaces) > 0 && k.Holds(parent)
	if blind {
		k.config.WarnOnce("some parents have children in other namespaces from a time with children_anywhere=True; " +
			"these cannot be pruned without that keyword, and go only with their parent")
	}
	return blind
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
	for _, s := range k.foreign.of(parent.Key) {
		found, _ := k.listAt(ctx, s, parent) // nothing can be done in a cluster that cannot be read
		all = append(all, found...)
	}
	return slices.ContainsFunc(all, func(child *kube.Object) bool { return o.isRemoteChild(child) && o.mayDelete(child) && !child.Deleting }), err
}

// Dismiss deletes a parent's remote children or, if it was deleted with orphaning, marks them as kept.
// It asks the servers for them: there will be no second chance, and a cache can lag.
// An [*Obstacle] says that only some in other clusters are left.
func (k *Keeper) Dismiss(ctx context.Context, parent *kube.Object) error {
	o := k.ownerOf(parent)
	kinds, err := k.everyKindOf(ctx, o)
	if err != nil {
		return err
	}
	if err := k.dismissAt(ctx, o, k.home, kinds); err != nil {
		return err
	}
	var unreached error
	for _, at := range k.foreignPlaces(parent) {
		s := k.siteAt(parent.Key, at)
		_, err := k.cleanUpAt(ctx, parent, s, at, func() error { return k.dismissAt(ctx, o, s, k.rememberedKinds(parent, at)) })
		unreached = cmp.Or(unreached, err)
	}
	return unreached
}

func (k *Keeper) dismissAt(ctx context.Context, o owner, s *site, kinds []string) error {
	_, orphaned := k.orphans.uids.Load(o.object.UID)
	for _, kind := range kinds {
		res, err := s.client.Resolve(ctx, kind)
		if err == nil {
			err = k.dismissKind(ctx, o, s, res, orphaned || isOrphaning(o.object))
		}
		if err != nil && !isRemoved(err) {
			return fmt.Errorf("cannot delete the children of kind %s: %w", strings.TrimSuffix(kind, "."), err)
		}
	}
	return nil
}

func (k *Keeper) everyKindOf(ctx context.Context, o owner) ([]string, error) {
	if k.HasHadChildren(o.object) {
		return k.rememberedKinds(o.object, place{}), nil
	}
	kinds, err := k.search.kindsOf(ctx, o.id)
	for _, w := range k.Watches() {
		if name := kindName(w.Resource()); !slices.Contains(kinds, name) {
			kinds = append(slices.Clip(kinds), name)
		}
	}
	return kinds, err
}

func (k *Keeper) dismissKind(ctx context.Context, o owner, s *site, res *kube.Resource, orphan bool) error {
	selector := marks.ControllerLabel + "=" + o.controller + "," + marks.ParentUIDLabel + "=" + o.object.UID
	children, err := s.client.ListMetadata(ctx, kube.Query{Resource: res, Namespace: s.namespace, Labels: selector})
	if err != nil {
		return kube.IgnoreNotFound(err)
	}
	for _, child := range children {
		if child.Deleting || !o.mayDelete(child) {
			continue
		}
		done := "deleted a child with its parent"
		if orphan {
			done, err = "orphaned a child", s.keep(ctx, res, child)
		} else {
			err = s.delete(ctx, res, child)
		}
		if err != nil {
			return err
		}
		k.config.Log.Info(done, "object", k.config.ParentKind.Describe(o.object.Key), "child", res.Describe(child.Key))
	}
	return nil
}

func (s *site) keep(ctx context.Context, res *kube.Resource, child *kube.Object) error {
	_, err := s.client.Update(ctx, res, child, "", func(current *kube.Object) (string, error) {
		edit := marks.Editing(current)
		edit.Annotate(marks.KeepAnnotation, "true")
		return edit.Patch(), nil
	})
	return kube.IgnoreNotFound(err)
}
