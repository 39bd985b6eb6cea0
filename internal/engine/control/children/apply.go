package children

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/engine/control/marks"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// sync returns the child as it is afterwards, or nil if it does not exist.
func (f *family) sync(ctx context.Context, d desired) (*kube.Object, error) {
	w, err := d.site.watches.of(d.Resource, true)
	if err != nil {
		return nil, err
	}
	live, err := w.Get(ctx, d.Key)
	if err = cmp.Or(err, d.site.doubt(w)); err != nil && d.site.isForeign() {
		return nil, fmt.Errorf("cannot read %s: %w", d, err)
	} else if err != nil {
		return nil, err
	}
	if live != nil && apierrors.IsNotFound(w.Problem()) {
		// The watch of a kind that was removed still has the children whose deletion it missed.
		if live, err = d.site.client.Get(ctx, d.Resource, d.Key); kube.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("cannot read %s: %w", d, err)
		}
	}
	after, err := f.converge(ctx, d, live)
	if live == nil && nameMayBeTaken(err) {
		// The watch shows only objects with the label.
		switch unlabelled, getErr := d.site.client.Get(ctx, d.Resource, d.Key); {
		case getErr == nil:
			after, err = f.converge(ctx, d, unlabelled)
		case !apierrors.IsNotFound(getErr):
			err = getErr
		}
	}
	if _, named := errors.AsType[*Obstacle](err); err != nil && !named {
		return nil, fmt.Errorf("cannot apply %s: %w", d, err)
	}
	return after, err
}

func nameMayBeTaken(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}

// converge makes a child what is desired. live is nil if it does not exist.
func (f *family) converge(ctx context.Context, d desired, live *kube.Object) (*kube.Object, error) {
	if live != nil && live.UID != "" && f.present[live.UID] {
		return nil, &Obstacle{ReasonConflict, d.String() + " is returned twice, by two ways into one cluster"}
	}
	for {
		after, err := f.decideAndAct(ctx, d, live)
		item := keylessItem(err)
		if item == "" || live == nil {
			return after, err
		}
		if live, err = f.removeItem(ctx, d, live, item); err != nil {
			return nil, err
		}
	}
}

func (f *family) decideAndAct(ctx context.Context, d desired, live *kube.Object) (*kube.Object, error) {
	action, err := decide(f.owner, d, live, live != nil && f.earlier[live.UID].stillHolds(live))
	switch {
	case err != nil:
		return nil, err
	case action == create:
		return f.create(ctx, d)
	case live == nil || live.Deleting:
		return live, nil
	}
	// 1. The parent is deleted with orphaning. 2. The child's watch shows that it has lost its owner.
	// 3. The parent's watch still shows a live parent, which would own the child again.
	if action != leave && !d.Keep && !live.Controller().Exists() {
		if err := f.parent.ConfirmAlive(ctx); err != nil {
			return nil, err
		}
	}
	before := live
	if live, action, err = f.takeOverFields(ctx, d, live, action); err != nil {
		return nil, err
	}
	if action == check {
		action, err = f.check(ctx, d, live)
	}
	switch {
	case err != nil:
		return nil, err
	case action == leave:
		return live, nil
	case action == mark:
		live, err = f.mark(ctx, d, live)
	default:
		live, err = f.update(ctx, d, live, action == update)
	}
	if err == nil {
		f.noteRetired(before)
	}
	return live, err
}

// noteRetired reports the controller that had a child of this parent before it was taken over.
func (f *family) noteRetired(before *kube.Object) {
	controller := before.Label(marks.ControllerLabel)
	hadParent := before.Controller().Exists() || before.Annotation(marks.ParentAnnotation) == f.owner.id
	if hadParent && controller != "" && controller != f.config.Controller && !slices.Contains(f.report.Retired, controller) {
		f.report.Retired = append(f.report.Retired, controller)
	}
}

func (f *family) applyOf(d desired, manifest, manager string) kube.Write {
	return kube.Write{Verb: kube.Apply, Resource: d.Resource, Key: d.Key, Body: manifest, Manager: manager, Force: true}
}

// create applies a child only if the name is free: the server ignores a resource
// version when it creates, and no existing object has this one.
func (f *family) create(ctx context.Context, d desired) (*kube.Object, error) {
	if f.wasMade(d) {
		return nil, nil
	}
	// The parent's watch may lag: behind its deletion, or behind another replica's record of having made the child.
	if err := f.parent.ConfirmAlive(ctx); err != nil || f.wasMade(d) {
		return nil, err
	}
	f.brake.noteCreation(d.ref())
	manifest := rawjson.Set(f.owner.marked(d, d.JSON), "metadata.resourceVersion", `"1"`)
	created, err := d.site.client.Write(ctx, f.applyOf(d, manifest, f.owner.manager()))
	if kube.NamespaceIsTerminating(err) && d.Key.Namespace == f.owner.object.Namespace && !d.site.isForeign() {
		return nil, ErrParentGone
	}
	return created, err
}

// updateOf returns the apply that updates a live child. ours is false for an adoption.
func (f *family) updateOf(d desired, live *kube.Object, ours bool) kube.Write {
	manifest := f.owner.marked(d, withLiveFields(d.JSON, d.Ignore, live))
	if ours && len(d.Ignore) == 0 {
		manifest = rawjson.Set(manifest, "metadata.uid", rawjson.Quote(live.UID))
	} else {
		// Two parents must not both adopt it, and an ignored field must not get an older value back.
		manifest = rawjson.Set(manifest, "metadata.resourceVersion", rawjson.Quote(live.ResourceVersion))
	}
	return f.applyOf(d, manifest, f.managerFor(live))
}

// update applies the manifest. If the server finds the result invalid, it tries a repair in place, and then a new child.
func (f *family) update(ctx context.Context, d desired, live *kube.Object, ours bool) (*kube.Object, error) {
	applied, refusal := d.site.client.Write(ctx, f.updateOf(d, live, ours))
	if !apierrors.IsInvalid(refusal) {
		return applied, refusal
	}
	if repaired, err := f.repair(ctx, d, live, ours, refusal); repaired != nil || err != nil {
		return repaired, err
	}
	if d.Update == UpdateRecreate && ours {
		return f.recreate(ctx, d, live)
	}
	return nil, refusal
}

// check settles a possible drift by a dry run of the update.
func (f *family) check(ctx context.Context, d desired, live *kube.Object) (action, error) {
	if d.site.client.Previewed(d.Resource, d.Key) {
		return update, nil
	}
	trial := f.updateOf(d, live, true)
	trial.DryRun = true
	result, err := d.site.client.Write(ctx, trial)
	switch {
	case apierrors.IsInvalid(err):
		return update, nil
	case err != nil:
		return leave, err
	case slices.ContainsFunc(kube.Changes(live, result), func(path rawjson.Path) bool { return path[0] != "status" }):
		return update, nil
	}
	return markIfNeeded(f.owner, d, live), nil
}

// mark gives a child its marks and its owner, and changes nothing else.
func (f *family) mark(ctx context.Context, d desired, live *kube.Object) (*kube.Object, error) {
	return d.site.client.Update(ctx, d.Resource, live, "", func(current *kube.Object) (string, error) {
		if _, refusal := f.owner.claim(current); refusal != "" {
			return "", &Obstacle{ReasonConflict, d.String() + " " + refusal}
		}
		// The result goes on record as converged, so it must not carry an edit that nobody has looked at.
		if d.Update.updates() && shapeOf(current) != shapeOf(live) {
			return "", kube.Modified(d.Resource, d.Key)
		}
		return f.owner.markPatch(d, current), nil
	})
}

func (f *family) describeParent() string { return f.config.ParentKind.Describe(f.owner.object.Key) }
