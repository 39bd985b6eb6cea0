package children

import (
	"context"
	"slices"

	"kite/internal/engine/control/marks"
	"kite/internal/kube"
)

// StillReady is for a pass whose handler has returned no children, so that nothing is repaired.
// It reports whether the children that were all ready at the last Sync may still be called so.
func (k *Keeper) StillReady(ctx context.Context, parent *kube.Object, last Memo) bool {
	type located struct {
		site *site
		kind *kube.Resource
		*kube.Object
	}
	live, kinds := map[string]located{}, map[whereabouts]bool{}
	for _, s := range append(k.foreign.of(parent.Key), k.home) {
		all, err := k.watchesFor(s, parent)
		if err != nil {
			return false
		}
		for _, w := range all {
			found, err := k.listIn(ctx, s, w, parent)
			if err != nil && s.isForeign() {
				return false
			}
			kinds[whereabouts{kindName(w.Resource()), s.place}] = len(found) > 0 || err != nil
			for _, child := range found {
				live[child.UID] = located{s, w.Resource(), child}
			}
		}
	}

	if !last.synced {
		// After a restart only the parent's record says what there should be.
		mayBeGone := parent.Annotation(marks.Once.Of(k.config.Controller)) != ""
		return mayBeGone || !slices.ContainsFunc(k.recordOf(parent), func(kind whereabouts) bool {
			hasChildren, watched := kinds[kind]
			return watched && !hasChildren
		})
	}
	return !slices.ContainsFunc(last.versions, func(known version) bool {
		child, exists := live[known.uid]
		switch {
		case !exists:
			return !known.once
		case known.resourceVersion == child.ResourceVersion:
			return false
		case known.enforced && !known.ignores && known.owned != ownedDigest(child.Object):
			return true
		}
		health, _ := child.site.client.Health(ctx, child.kind, child.Object) // what cannot be judged is not ready
		return known.health.Ready && !health.Ready
	})
}
