package control

import (
	"cmp"
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// errParentGone ends a pass whose object was deleted, or began to be, meanwhile.
var errParentGone = errors.New("the object is being deleted")

// errOutdated ends a pass that was about to delete a child on the word of an old version.
var errOutdated = errors.New("the object has changed")

func (p *Pass) run(ctx context.Context) outcome {
	if p.job.departed != nil {
		return p.departure(ctx)
	}
	obj, err := p.session.primary.get(ctx, p.entry.key)
	if err != nil || obj == nil || obj.UID != p.job.uid {
		return outcome{absent: true, err: err}
	}
	p.object = obj
	if obj.Deleting && p.session.spec.Finalize != nil {
		return p.finalize(ctx)
	}
	result := p.reconcile(ctx)
	if errors.Is(result.err, errParentGone) || errors.Is(result.err, errOutdated) {
		return outcome{absent: true}
	}
	return result
}

// event returns what to tell the handler, or "" if none is to run.
func (p *Pass) event() Event {
	on, j := p.session.spec.On, p.job
	switch {
	case j.event != "":
		return j.event
	case j.triggered && on[Modified] != nil:
		return Modified
	case j.resync && on[Added] != nil:
		return Added
	case j.triggered, j.due, j.resync:
		return p.entry.last
	}
	return ""
}

func (p *Pass) reconcile(ctx context.Context) outcome {
	spec, e := &p.session.spec, p.entry
	event := p.event()
	if accepted, err := p.accepts(ctx, cmp.Or(event, Added)); !accepted {
		return outcome{err: err}
	}
	if err := p.addFinalizer(ctx); err != nil || event == "" {
		return outcome{err: err}
	}

	obj := p.object
	if p.job.event != "" {
		p.handed = obj.ResourceVersion
	}
	e.last, p.generation = event, obj.Generation
	p.inHandler = true
	result, err := spec.On[event](ctx, event, cmp.Or(e.seen, obj), obj)
	p.inHandler = false
	if err == nil {
		err = p.carryOut(ctx, result)
	}
	if err == nil && spec.NeedsOld {
		e.seen = obj
	}
	return outcome{handled: true, requeue: p.nextLook(cmp.Or(result.Requeue, spec.Poll)), err: err}
}

func (p *Pass) accepts(ctx context.Context, event Event) (bool, error) {
	predicate := p.session.spec.Predicate
	if predicate == nil {
		return true, nil
	}
	accepted, err := predicate(ctx, event, p.object)
	return accepted && err == nil, err
}

func (p *Pass) carryOut(ctx context.Context, result Result) error {
	var ready *kube.Condition
	if result.Children != nil && !p.object.Deleting {
		p.session.operator.Store(true)
		verdict, err := p.syncChildren(ctx, result.Children)
		if err != nil {
			return err
		}
		ready = &verdict
	} else if p.showsFailure() {
		ready = &kube.Condition{Status: "Unknown", Reason: "ChildrenNotReturned", Message: "the handler succeeded, but returned no children"}
	}
	return p.writeStatus(ctx, result.Status, ready)
}

// update patches the handled object's metadata; see [kube.Client.Update].
// It fails with errParentGone unless the object is alive.
func (p *Pass) update(ctx context.Context, edit func(current *kube.Object) string) error {
	s := p.session
	latest, err := s.client.Update(ctx, s.kinds.primary, p.object, "", func(current *kube.Object) (string, error) {
		if err := p.notice(current); err != nil {
			return "", err
		}
		return edit(current), nil
	})
	if apierrors.IsNotFound(err) {
		return errParentGone
	}
	if err == nil {
		p.object = latest
	}
	return err
}

// notice compares the server's version of the handled object with the pass's.
func (p *Pass) notice(current *kube.Object) error {
	if current.Deleting {
		return errParentGone
	}
	p.outdated = p.outdated || current.ResourceVersion != p.object.ResourceVersion && p.session.passesFilter(p.object, current)
	return nil
}

// verify asks the server whether the handled object is alive, unless this pass has found that out.
func (p *Pass) verify(ctx context.Context) error {
	if p.verified {
		return nil
	}
	current, err := p.session.client.Current(ctx, p.session.kinds.primary, p.object)
	if apierrors.IsNotFound(err) {
		return errParentGone
	} else if err != nil {
		return err
	}
	err = p.notice(current)
	p.verified = err == nil
	return err
}

// annotationPatch adds to a merge patch what it takes to give obj an annotation;
// "" removes it.
func annotationPatch(patch string, obj *kube.Object, key, value string) string {
	if obj.Annotation(key) == value {
		return patch
	}
	change := map[string]*string{key: nil}
	if value != "" {
		change[key] = &value
	}
	return rawjson.Set(cmp.Or(patch, "{}"), "metadata.annotations", rawjson.Encode(change))
}
