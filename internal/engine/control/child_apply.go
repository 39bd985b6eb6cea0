package control

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// A conflictError says that a child's name belongs to something else.
type conflictError struct {
	child target
	why   string
}

func (e *conflictError) Error() string { return e.child.String() + " " + e.why }

// syncChild returns the child as it is afterwards, or nil if it does not exist yet.
func (p *Pass) syncChild(ctx context.Context, d desired, earlier map[string]childMemo) (*kube.Object, error) {
	s := p.session
	w, err := s.watchChildren(d.Resource, true)
	if err != nil {
		return nil, err
	}
	live, err := w.get(ctx, d.Key)
	if err != nil || live == nil && d.held {
		return nil, err
	}
	if live == nil {
		if live, err = p.create(ctx, d); !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
			return live, d.failure(err)
		}
		// The name is taken by an object without the label.
		if live, err = s.client.Get(ctx, d.Resource, d.Key); err != nil {
			return nil, d.failure(err)
		}
	}
	ours, err := p.claim(d, live)
	if err == nil && !d.keep && !live.Controller().Exists() {
		// The child may have been orphaned by a deletion of its parent that the watch has yet to show.
		err = p.verify(ctx)
	}
	switch {
	case err != nil:
		return nil, err
	case live.Deleting:
		return live, nil
	case d.policy == UpdateNever:
		live, err = p.mark(ctx, d, live)
		return live, d.failure(err)
	case ours && live.Annotation(hashAnnotation) == d.hash && (earlier[live.UID].resourceVersion == live.ResourceVersion || !drifted(d.JSON, live.Applied)):
		return live, nil
	}
	// An adoption must not succeed for two parents at once.
	precondition, value := "metadata.uid", live.UID
	if !ours {
		precondition, value = "metadata.resourceVersion", live.ResourceVersion
	}
	applied, err := p.apply(ctx, d, rawjson.Set(d.JSON, precondition, rawjson.Quote(value)))
	if d.policy == UpdateRecreate && ours && apierrors.IsInvalid(err) {
		applied, err = p.recreate(ctx, d, live, err)
	}
	return applied, d.failure(err)
}

func (d desired) failure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot apply %s: %w", d.target(), err)
}

func (p *Pass) apply(ctx context.Context, d desired, body string) (*kube.Object, error) {
	return p.session.client.Write(ctx, kube.Write{Verb: kube.Apply, Resource: d.Resource, Key: d.Key, Body: body, Manager: p.session.spec.FieldManager, Force: true})
}

// create applies a child only if the name is free: the server ignores a resource
// version when it creates, and no existing object has this one.
func (p *Pass) create(ctx context.Context, d desired) (*kube.Object, error) {
	// The child may be missing because its parent's deletion is ahead of the watch.
	if err := p.verify(ctx); err != nil {
		return nil, err
	}
	created, err := p.apply(ctx, d, rawjson.Set(d.JSON, "metadata.resourceVersion", `"1"`))
	if kube.NamespaceIsTerminating(err) && d.Key.Namespace == p.object.Namespace {
		return nil, errParentGone
	}
	return created, err
}

// claim reports whether live is this parent's child already. It fails unless it is, or may become so.
func (p *Pass) claim(d desired, live *kube.Object) (ours bool, _ error) {
	s := p.session
	controller, appliedBy, parent := live.Controller(), live.Label(kube.ControllerLabel), live.Annotation(kube.ParentAnnotation)
	refuse := func(format, detail string) (bool, error) {
		return false, &conflictError{d.target(), fmt.Sprintf(format, detail)}
	}
	switch {
	case controller.Exists() && controller.Get("uid").Str != p.object.UID:
		return refuse("is controlled by another owner, %s", controller.Get("kind").Str+" "+controller.Get("name").Str)
	case !controller.Exists() && parent != "" && parent != s.parentID(p.object.Key):
		return refuse("is kept for %s; remove its "+kube.ParentAnnotation+" annotation to free it", parent)
	case (controller.Exists() || parent != "") && (appliedBy == "" || appliedBy == s.spec.Name):
		return true, nil
	case s.spec.Adopt:
		return false, nil
	case controller.Exists() || parent != "":
		return refuse("was applied by the controller named %q; use that name=, or adopt=True to take it over", appliedBy)
	}
	return refuse("already exists and has no controller; %s", "pass adopt=True to take it over")
}

// mark keeps just the label, annotation and owner of a child that is never updated.
func (p *Pass) mark(ctx context.Context, d desired, live *kube.Object) (*kube.Object, error) {
	s := p.session
	return s.client.Update(ctx, d.Resource, live, "", func(current *kube.Object) (string, error) {
		if _, err := p.claim(d, current); err != nil {
			return "", err
		}
		if current.Label(kube.ControllerLabel) == s.spec.Name && current.Annotation(kube.ParentAnnotation) == s.parentID(p.object.Key) && current.Controller().Exists() != d.keep {
			return "", nil
		}
		return rawjson.Set(p.marked("{}"), "metadata.ownerReferences", kube.WithController(current.Meta("ownerReferences"), p.object, !d.keep)), nil
	})
}

// recreate replaces a child that refused an update, provided the new one would be accepted.
func (p *Pass) recreate(ctx context.Context, d desired, live *kube.Object, refusal error) (*kube.Object, error) {
	s := p.session
	_, err := s.client.Write(ctx, kube.Write{Verb: kube.Create, Resource: d.Resource, Key: d.Key, Body: d.JSON, DryRun: true})
	if !apierrors.IsAlreadyExists(err) {
		return nil, refusal
	}
	if d.held {
		return nil, nil
	}
	if err := p.deleteChild(ctx, d.Resource, live); err != nil {
		return nil, err
	}
	s.log.Info("recreating a child, since an immutable field changed", "object", p.describe(), "child", d.target().String())
	created, err := p.create(ctx, d)
	if apierrors.IsConflict(err) {
		// A finalizer holds the old one. Its deletion will run the parent again.
		return nil, nil
	}
	return created, err
}
