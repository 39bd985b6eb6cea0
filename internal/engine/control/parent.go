package control

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/engine/control/children"
	"kite/internal/engine/control/schedule"
	"kite/internal/kube"
)

// errOutdated ends a pass that was about to delete a child on the word of an old version.
var errOutdated = errors.New("the object has changed")

// A parent is the object of one pass, in all the versions that the pass meets.
// Only its own methods change it. It implements [children.Parent].
type parent struct {
	client   *kube.Client
	resource *kube.Resource
	matters  func(old, obj *kube.Object) bool

	// seen is the version that the handler was given. It never changes after that.
	seen *kube.Object
	// generation is that of seen, or a later one that only the pass's own writes have made.
	generation int64
	// latest is the newest version known, own writes included.
	latest *kube.Object
	// outdated says that someone else has made a change since seen that calls for another pass.
	outdated  bool
	confirmed confirmation

	own []schedule.OwnWrite
	// inDoubt says that a write of the status failed, and may land all the same.
	inDoubt bool
}

// A confirmation says when the server last showed latest to be current.
type confirmation int

const (
	never confirmation = iota
	duringPass
	sinceHandler
)

func (p *parent) Latest() *kube.Object { return p.latest }

// show returns the version to give to the handler.
func (p *parent) show() *kube.Object {
	p.seen, p.generation, p.outdated = p.latest, p.latest.Generation, false
	return p.seen
}

// handlerReturned ages what the server has confirmed so far, since a handler can take long.
func (p *parent) handlerReturned() { p.confirmed = min(p.confirmed, duringPass) }

// read takes in a version that the server has just shown.
func (p *parent) read(current *kube.Object) {
	if current.ResourceVersion != p.latest.ResourceVersion && p.matters(p.latest, current) {
		p.outdated = true
	}
	p.latest, p.confirmed = current, sinceHandler
}

// wrote takes in the reply to a write to the object. A reply is a read too:
//  1. The handler is given version 2, which drops a child.
//  2. Someone stores version 3, which wants it.
//  3. The handler sets an annotation. The reply is version 4, with both changes.
func (p *parent) wrote(w *kube.Write, reply *kube.Object, changed bool) {
	if w.Verb == kube.Delete || reply.UID != p.latest.UID {
		return
	}
	known := slices.ContainsFunc(p.own, func(own schedule.OwnWrite) bool { return own.ResourceVersion == reply.ResourceVersion })
	if changed && !known {
		p.own = append(p.own, schedule.OwnWrite{Verb: w.Verb, Body: w.Body, ResourceVersion: strings.Clone(reply.ResourceVersion)})
	}
	switch {
	case w.Resource.Version != p.resource.Version, w.Subresource != "" && w.Subresource != "status":
		// The reply has another shape, so it shows nothing.
		p.confirmed = min(p.confirmed, duringPass)
	case aloneTurned(w, p.latest, reply):
		if p.generation == p.latest.Generation {
			p.generation = reply.Generation
		}
		p.latest, p.confirmed = reply, sinceHandler
	default:
		p.read(reply)
	}
}

// aloneTurned reports whether the write, and nobody else's, turned before into after.
func aloneTurned(w *kube.Write, before, after *kube.Object) bool {
	if gjson.Get(w.Body, "metadata.resourceVersion").Str == before.ResourceVersion {
		return true
	}
	return after.Generation <= before.Generation+1 && w.AccountsFor(before, after)
}

func (p *parent) ownWrites() (_ []schedule.OwnWrite, inDoubt bool) { return p.own, p.inDoubt }

func (p *parent) Update(ctx context.Context, edit func(current *kube.Object) string) error {
	err := p.update(ctx, func(current *kube.Object) (string, error) {
		if current.Deleting {
			return "", children.ErrParentGone
		}
		return edit(current), nil
	})
	return goneIfNotFound(err)
}

// updateEvenIfDeleting is Update for the end of an object's life, so its absence is no error.
func (p *parent) updateEvenIfDeleting(ctx context.Context, edit func(current *kube.Object) string) error {
	return kube.IgnoreNotFound(p.update(ctx, func(current *kube.Object) (string, error) { return edit(current), nil }))
}

func (p *parent) update(ctx context.Context, edit func(current *kube.Object) (string, error)) error {
	_, err := p.client.Update(ctx, p.resource, p.latest, "", func(current *kube.Object) (string, error) {
		if afterConflict := current != p.latest; afterConflict {
			p.read(current)
		}
		return edit(current)
	})
	return err
}

// setStatus returns the object as it is afterwards.
func (p *parent) setStatus(ctx context.Context, change func(current *kube.Object) kube.StatusChange) (*kube.Object, error) {
	stored, err := p.client.EditStatus(ctx, p.resource, p.latest, change)
	if err != nil && kube.InDoubt(err) {
		p.inDoubt = true
	}
	return stored, goneIfNotFound(err)
}

func (p *parent) ConfirmAlive(ctx context.Context) error { return p.confirm(ctx, duringPass) }

func (p *parent) ConfirmUnchanged(ctx context.Context) error {
	if err := p.confirm(ctx, sinceHandler); err != nil {
		return err
	}
	if p.outdated {
		return errOutdated
	}
	return nil
}

// confirm asks the server whether the object is alive, unless it has said so lately enough.
func (p *parent) confirm(ctx context.Context, needed confirmation) error {
	if p.confirmed < needed {
		current, err := p.client.Current(ctx, p.resource, p.latest)
		if err != nil {
			return goneIfNotFound(err)
		}
		p.read(current)
	}
	if p.latest.Deleting {
		return children.ErrParentGone
	}
	return nil
}

func goneIfNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return children.ErrParentGone
	}
	return err
}
