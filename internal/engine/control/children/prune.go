package children

import (
	"cmp"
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
	emptiedKinds []whereabouts
}

// A leftover is a child that is no longer returned.
type leftover struct {
	site     *site
	resource *kube.Resource
	*kube.Object
}

func (l leftover) ref() kube.Ref { return l.resource.Ref(l.Key) }

// prune deletes the parent's children that are not desired.
func (f *family) prune(ctx context.Context, all []desired) (pruning, error) {
	found, unreached, err := f.surveyAll(ctx, all)
	if err != nil {
		return pruning{}, err
	}
	leftovers, done := found.leftovers, pruning{finished: unreached == nil, emptiedKinds: found.emptied}
	if len(f.refused) > 0 {
		leftovers, done = slices.DeleteFunc(leftovers, f.mayAwaitSuccessor), pruning{}
	}
	if len(leftovers) == 0 {
		f.brake.lift(f.owner.object.Key)
		return done, unreached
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
		step := func() error { return f.pruneOne(ctx, child) }
		if child.site.isForeign() {
			_, err = f.cleanUpAt(ctx, f.parent.Latest(), child.site, child.site.place, step)
		} else {
			err = step()
		}
		if err != nil {
			return pruning{}, err
		}
	}
	return done, unreached
}

// mayAwaitSuccessor reports whether a refused child could be meant to take a leftover's place.
func (f *family) mayAwaitSuccessor(child leftover) bool {
	return slices.ContainsFunc(f.refused, func(d desired) bool {
		apart := d.Key.Namespace != child.Namespace && d.Key.Namespace != "" && child.Namespace != ""
		return d.site.server == child.site.server && !apart
	})
}

func (f *family) pruneOne(ctx context.Context, child leftover) error {
	name := child.resource.Describe(child.Key)
	if err := child.site.delete(ctx, child.resource, child.Object); err != nil {
		return fmt.Errorf("cannot prune %s: %w", name, err)
	}
	f.config.Meter.Pruned()
	f.config.Log.Info("pruned a child", "object", f.describeParent(), "child", name)
	return nil
}

// A survey is what the caches show of a parent's children that are not desired.
type survey struct {
	leftovers []leftover
	// emptied has the kinds that will have no children left.
	emptied []whereabouts
}

// surveyAll goes on after another cluster that it cannot look into, and reports the first of those in unreached.
func (f *family) surveyAll(ctx context.Context, all []desired) (found survey, unreached, err error) {
	if found, err = f.surveySite(ctx, f.home, all); err != nil {
		return found, nil, err
	}
	parent := f.parent.Latest()
	for _, at := range f.foreignPlaces(parent) {
		var more survey
		s := f.siteFor(at)
		abandoned, err := f.cleanUpAt(ctx, parent, s, at, func() (err error) {
			more, err = f.surveySite(ctx, s, all)
			return err
		})
		if abandoned {
			more.emptied = f.droppedAt(at, all)
		}
		found.leftovers, found.emptied = append(found.leftovers, more.leftovers...), append(found.emptied, more.emptied...)
		unreached = cmp.Or(unreached, err)
	}
	return found, unreached, nil
}

// droppedAt returns the entries of the record for a place that no desired child needs.
func (f *family) droppedAt(at place, all []desired) []whereabouts {
	wanted := whereaboutsOf(all)
	return slices.DeleteFunc(f.recordOf(f.parent.Latest()), func(entry whereabouts) bool {
		return entry.place != at || slices.Contains(wanted, entry)
	})
}

func (f *family) surveySite(ctx context.Context, s *site, all []desired) (found survey, _ error) {
	removed, doubt := f.removedKinds(ctx, s)
	if doubt != nil && s.isForeign() {
		return survey{}, doubt
	}
	found.emptied, f.report.Incomplete = kindsAt(s.place, removed), f.report.Incomplete || doubt != nil
	kinds, err := f.watchesFor(s, f.parent.Latest())
	if err != nil {
		return survey{}, err
	}
	wantedKinds := whereaboutsOf(all)
	for _, w := range kinds {
		res := w.Resource()
		kind := whereabouts{kindName(res), s.place}
		dropped := !slices.Contains(wantedKinds, kind)
		children, err := f.listIn(ctx, s, w, f.owner.object)
		switch {
		case err == nil && dropped:
			found.emptied = append(found.emptied, kind)
		case err == nil:
		case dropped && f.overlooks(s, res, err):
			f.report.Incomplete = f.report.Incomplete || apierrors.IsForbidden(err)
		default:
			return survey{}, err
		}
		for _, child := range children {
			if !f.wants(res, child) && !child.Deleting && f.owner.mayDelete(child) {
				found.leftovers = append(found.leftovers, leftover{s, res, child})
			}
		}
	}
	return found, nil
}

// wants reports whether a live child is a desired one. A cluster can have several
// addresses, so a child that is wanted at one must be known by its UID at the others.
func (f *family) wants(res *kube.Resource, child *kube.Object) bool {
	return f.returned[res.Ref(child.Key)] || child.UID != "" && f.present[child.UID]
}

// delete removes a child, provided that it is still the given version.
func (s *site) delete(ctx context.Context, res *kube.Resource, child *kube.Object) error {
	return kube.IgnoreNotFound(s.client.Delete(ctx, res, child.Key, "", metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: new(types.UID(child.UID)), ResourceVersion: &child.ResourceVersion},
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	}))
}

// annotateCommand returns the command by which a person sets a mark on a parent.
func (k *Keeper) annotateCommand(parent *kube.Object, mark marks.Prefix, value string) string {
	command := fmt.Sprintf("kubectl annotate %s %s", k.config.ParentKind, parent.Name)
	if parent.Namespace != "" {
		command += " -n " + parent.Namespace
	}
	return command + " --overwrite " + mark.Of(k.config.Controller) + "=" + value
}

func (f *family) errPruneHeld(leftovers int) error {
	return &Obstacle{ReasonPruneHeld, fmt.Sprintf(
		"pruning is held, since more children would go within a minute than prune_limit=%s allows (%d of this parent); "+
			"if they should stay, correct the script; if they should go, raise the limit or run: %s",
		f.config.PruneLimit, leftovers, f.annotateCommand(f.owner.object, marks.Prune, allowed))}
}

// errNameClash says the same in both scripts, so that they do not fight over Ready.
func (f *family) errNameClash() error {
	return &Obstacle{ReasonNameClash, fmt.Sprintf(
		"pruning has stopped, since a pruned child came back: another script seems to control %s under the name %q too; "+
			"give one of them its own name= in k8s.control, and restart the other", f.config.ParentKind, f.config.Controller)}
}
