package children

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kite/internal/engine/control/marks"
	"kite/internal/kube"
)

// A pruning says how far prune got.
type pruning struct {
	// finished says that no child that it could see is left over, and held that the limit stopped it.
	finished, held bool
	// emptiedKinds need not be remembered any longer.
	emptiedKinds []string
}

// A leftover is a child that is no longer returned.
type leftover struct {
	resource *kube.Resource
	*kube.Object
}

func (l leftover) ref() kube.Ref { return l.resource.Ref(l.Key) }

// prune deletes the parent's children that are not desired.
func (f *family) prune(ctx context.Context, all []desired) (pruning, error) {
	leftovers, emptied, err := f.findLeftovers(ctx, all)
	if err != nil {
		return pruning{}, err
	}
	if len(leftovers) == 0 {
		f.brake.lift(f.owner.object.Key)
		return pruning{finished: true, emptiedKinds: emptied}, nil
	}
	// The parent and each child have watches of their own, and either can lag.
	if err := f.parent.ConfirmUnchanged(ctx); err != nil {
		return pruning{}, err
	}

	mark := f.parent.Latest().Annotation(marks.Prune.Of(f.config.Controller))
	switch verdict := f.brake.admit(f.owner.object.Key, leftovers, mark); verdict {
	case clashing:
		return pruning{}, f.errNameClash()
	case held:
		return pruning{held: true}, f.errPruneHeld(len(leftovers))
	case massive:
		f.config.Log.Warn("many children are being pruned at once; if the handler dropped them by mistake, stop kite now, and set prune_limit=",
			"object", f.describeParent())
	}
	for _, child := range leftovers {
		name := child.resource.Describe(child.Key)
		if err := f.delete(ctx, child.resource, child.Object); err != nil {
			return pruning{}, fmt.Errorf("cannot prune %s: %w", name, err)
		}
		f.config.Meter.Pruned()
		f.config.Log.Info("pruned a child", "object", f.describeParent(), "child", name)
	}
	return pruning{finished: true, emptiedKinds: emptied}, nil
}

// findLeftovers also returns the kinds that will have no children left.
func (f *family) findLeftovers(ctx context.Context, all []desired) (leftovers []leftover, emptied []string, _ error) {
	wanted := make(map[kube.Ref]bool, len(all))
	for _, d := range all {
		wanted[d.ref()] = true
	}
	wantedKinds := kindsOf(all)
	emptied, unsure := f.removedKinds(ctx)
	f.report.Incomplete = f.report.Incomplete || unsure
	kinds, err := f.watchesFor(f.parent.Latest())
	if err != nil {
		return nil, nil, err
	}
	for _, w := range kinds {
		res := w.Resource()
		dropped := !slices.Contains(wantedKinds, kindName(res))
		children, err := f.listIn(ctx, w, f.owner.object)
		switch {
		case err == nil && dropped:
			emptied = append(emptied, kindName(res))
		case err == nil:
		case dropped && f.overlooks(res, err):
			f.report.Incomplete = f.report.Incomplete || apierrors.IsForbidden(err)
		default:
			return nil, nil, err
		}
		for _, child := range children {
			if !wanted[res.Ref(child.Key)] && !child.Deleting && f.owner.mayDelete(child) {
				leftovers = append(leftovers, leftover{res, child})
			}
		}
	}
	return leftovers, emptied, nil
}

// delete removes a child, provided that it is still the given version.
func (k *Keeper) delete(ctx context.Context, res *kube.Resource, child *kube.Object) error {
	return kube.IgnoreNotFound(k.config.Client.Delete(ctx, res, child.Key, "", metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: new(types.UID(child.UID)), ResourceVersion: &child.ResourceVersion},
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	}))
}

func (f *family) errPruneHeld(leftovers int) error {
	parent := f.owner.object
	command := fmt.Sprintf("kubectl annotate %s %s", f.config.ParentKind, parent.Name)
	if parent.Namespace != "" {
		command += " -n " + parent.Namespace
	}
	return &Obstacle{ReasonPruneHeld, fmt.Sprintf(
		"pruning is held, since more children would go within a minute than prune_limit=%s allows (%d of this parent); "+
			"if they should stay, correct the script; if they should go, raise the limit or run: %s --overwrite %s=%s",
		f.config.PruneLimit, leftovers, command, marks.Prune.Of(f.config.Controller), allowed)}
}

// errNameClash says the same in both scripts, so that they do not fight over Ready.
func (f *family) errNameClash() error {
	return &Obstacle{ReasonNameClash, fmt.Sprintf(
		"pruning has stopped, since a pruned child came back: another script seems to control %s under the name %q too; "+
			"give one of them its own name= in k8s.control, and restart the other", f.config.ParentKind, f.config.Controller)}
}
