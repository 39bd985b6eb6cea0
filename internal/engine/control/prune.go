package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kite/internal/kube"
)

// prune deletes the parent's children that are not wanted, and then forgets the
// kinds that have none left.
func (p *Pass) prune(ctx context.Context, wanted map[childID]bool, wantedKinds []string) error {
	s := p.session
	emptied := p.removedKinds(ctx)
	watches, err := s.childWatches(p.object)
	if err != nil {
		return err
	}
	for _, w := range watches {
		kind := kindName(w.resource)
		err := p.pruneKind(ctx, w, func(child *kube.Object) bool { return wanted[childID{kind, child.Key}] })
		switch {
		case slices.Contains(wantedKinds, kind):
		case err == nil:
			emptied = append(emptied, kind)
		case s.overlooks(w, err):
			p.unpruned = p.unpruned || apierrors.IsForbidden(err)
			continue
		}
		if err != nil {
			return err
		}
	}
	return p.rememberKinds(ctx, func(kinds []string) []string {
		return slices.DeleteFunc(kinds, func(kind string) bool { return slices.Contains(emptied, kind) })
	})
}

// removedKinds returns the remembered kinds that the server no longer has. It
// asks, since a kind can be newer than this process.
func (p *Pass) removedKinds(ctx context.Context) (removed []string) {
	for _, kind := range p.session.rememberedKinds(p.object) {
		_, err := p.session.client.Resolve(ctx, kind)
		if unknown, ok := errors.AsType[*kube.UnknownKindError](err); ok && unknown.Failing == "" {
			removed = append(removed, kind)
		} else if err != nil {
			p.unpruned = true
		}
	}
	return removed
}

// nextLook shortens a pass's requeue, if it has left a kind unpruned, to a delay that doubles.
func (p *Pass) nextLook(requeue time.Duration) time.Duration {
	e := p.entry
	if !p.unpruned {
		e.pruneDelay = 0
		return requeue
	}
	e.pruneDelay = max(p.session.spec.Backoff, min(2*e.pruneDelay, longestBackoff))
	return min(e.pruneDelay, cmp.Or(requeue, e.pruneDelay))
}

// deleteChild deletes a child, provided that neither it nor its parent has
// changed since the caches showed them: each has its own watch, and either can lag.
func (p *Pass) deleteChild(ctx context.Context, res *kube.Resource, child *kube.Object) error {
	if err := p.verify(ctx); err != nil {
		return err
	}
	if p.outdated {
		return errOutdated
	}
	return kube.IgnoreNotFound(p.session.client.Delete(ctx, res, child.Key, "", metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: new(types.UID(child.UID)), ResourceVersion: &child.ResourceVersion},
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	}))
}

func (p *Pass) pruneKind(ctx context.Context, w *watch, wanted func(*kube.Object) bool) error {
	children, err := p.session.childrenIn(ctx, w, p.object)
	for _, child := range children {
		// Labels and annotations get copied; the owner's UID and the record of the apply do not.
		applied := child.AppliedBy == p.session.spec.FieldManager || child.AppliedBy == kube.DefaultManager
		if wanted(child) || child.Deleting || child.Controller().Get("uid").Str != p.object.UID || !applied {
			continue
		}
		name := w.resource.Describe(child.Key)
		if err := p.deleteChild(ctx, w.resource, child); err != nil {
			return fmt.Errorf("cannot prune %s: %w", name, err)
		}
		p.session.log.Info("pruned a child", "object", p.describe(), "child", name)
	}
	return err
}

// overlooks reports whether an error about a kind that the handler did not
// return is no reason to fail the pass.
func (s *session) overlooks(w *watch, err error) bool {
	if apierrors.IsForbidden(err) {
		s.warnOnce(fmt.Sprintf(`earlier children of kind %s cannot be pruned, since RBAC forbids it; add k8s.requires("%[1]s", ["list", "watch", "delete"]) to the script and deploy it again`, w.resource))
		return true
	}
	return apierrors.IsNotFound(err)
}
