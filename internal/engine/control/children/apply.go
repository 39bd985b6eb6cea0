package children

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// sync returns the child as it is afterwards, or nil if it does not exist yet.
func (f family) sync(ctx context.Context, d desired, earlier map[string]version) (*kube.Object, error) {
	w, err := f.watches.of(d.Resource, true)
	if err != nil {
		return nil, err
	}
	live, err := w.Get(ctx, d.Key)
	if err != nil {
		return nil, err
	}
	converged := live != nil && earlier[live.UID].resourceVersion == live.ResourceVersion
	after, err := f.converge(ctx, d, live, converged)
	if live == nil && nameIsTaken(err) {
		// The watch shows only objects with the label.
		if live, err = f.config.Client.Get(ctx, d.Resource, d.Key); err == nil {
			after, err = f.converge(ctx, d, live, false)
		}
	}
	if _, named := errors.AsType[*ConflictError](err); err != nil && !named {
		return nil, fmt.Errorf("cannot apply %s: %w", d, err)
	}
	return after, err
}

func nameIsTaken(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

func (f family) converge(ctx context.Context, d desired, live *kube.Object, converged bool) (*kube.Object, error) {
	action, err := decide(f.owner, d, live, converged)
	switch {
	case err != nil:
		return nil, err
	case action == leave:
		return live, nil
	case action == create:
		return f.create(ctx, d)
	}
	// 1. The parent is deleted with orphaning. 2. The child's watch shows that it has lost its owner.
	// 3. The parent's watch still shows a live parent, which would own the child again.
	if !d.keep && !live.Controller().Exists() {
		if err := f.parent.ConfirmAlive(ctx); err != nil {
			return nil, err
		}
	}
	switch action {
	case mark:
		return f.mark(ctx, d, live)
	case adopt:
		// The precondition keeps two parents from both succeeding.
		return f.apply(ctx, d, "metadata.resourceVersion", live.ResourceVersion)
	}
	applied, err := f.apply(ctx, d, "metadata.uid", live.UID)
	if d.policy == UpdateRecreate && apierrors.IsInvalid(err) {
		return f.recreate(ctx, d, live, err)
	}
	return applied, err
}

// apply sends the manifest, on condition that a field of the live object has a value.
func (f family) apply(ctx context.Context, d desired, field, value string) (*kube.Object, error) {
	return f.config.Client.Write(ctx, kube.Write{
		Verb: kube.Apply, Resource: d.Resource, Key: d.Key, Body: rawjson.Set(d.JSON, field, rawjson.Quote(value)),
		Manager: f.config.FieldManager, Force: true,
	})
}

// create applies a child only if the name is free: the server ignores a resource
// version when it creates, and no existing object has this one.
func (f family) create(ctx context.Context, d desired) (*kube.Object, error) {
	// The child may be missing because its parent's deletion is ahead of the parent's watch.
	if err := f.parent.ConfirmAlive(ctx); err != nil {
		return nil, err
	}
	created, err := f.apply(ctx, d, "metadata.resourceVersion", "1")
	if kube.NamespaceIsTerminating(err) && d.Key.Namespace == f.owner.object.Namespace {
		return nil, ErrParentGone
	}
	return created, err
}

func (f family) mark(ctx context.Context, d desired, live *kube.Object) (*kube.Object, error) {
	return f.config.Client.Update(ctx, d.Resource, live, "", func(current *kube.Object) (string, error) {
		if action, err := decide(f.owner, d, current, false); action != mark {
			return "", err
		}
		return f.owner.refer(f.owner.mark("{}"), current.Meta("ownerReferences"), !d.keep), nil
	})
}

// recreate replaces a child that refused an update, provided the new one would be accepted.
func (f family) recreate(ctx context.Context, d desired, live *kube.Object, refusal error) (*kube.Object, error) {
	_, err := f.config.Client.Write(ctx, kube.Write{Verb: kube.Create, Resource: d.Resource, Key: d.Key, Body: d.JSON, DryRun: true})
	if !apierrors.IsAlreadyExists(err) {
		return nil, refusal
	}
	if d.held {
		return nil, nil
	}
	if err := f.delete(ctx, d.Resource, live); err != nil {
		return nil, err
	}
	f.config.Log.Info("recreating a child, since an immutable field changed", "object", f.describeParent(), "child", d.String())
	created, err := f.create(ctx, d)
	if apierrors.IsConflict(err) {
		// A finalizer holds the old one. Its deletion will run the parent again.
		return nil, nil
	}
	return created, err
}

func (f family) describeParent() string { return f.config.ParentKind.Describe(f.owner.object.Key) }
