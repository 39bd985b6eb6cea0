package control

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kite/internal/kube"
)

// prune deletes the parent's children that are not wanted, and then forgets the
// kinds that have none left.
func (p *Pass) prune(ctx context.Context, wanted map[childID]bool, wantedKinds []string) error {
	s := p.session
	watches, err := s.childWatches(p.object)
	if err != nil {
		return err
	}
	var emptied []string
	for _, w := range watches {
		kind := kindName(w.resource)
		err := p.pruneKind(ctx, w, func(child *kube.Object) bool { return wanted[childID{kind, child.Key}] })
		switch {
		case slices.Contains(wantedKinds, kind):
		case err == nil:
			emptied = append(emptied, kind)
		case s.overlooks(w, err):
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

func (p *Pass) pruneKind(ctx context.Context, w *watch, wanted func(*kube.Object) bool) error {
	children, err := p.session.childrenIn(ctx, w, p.object)
	for _, child := range children {
		// Labels and annotations get copied; the owner's UID and the record of the apply do not.
		applied := child.AppliedBy == p.session.spec.FieldManager || child.AppliedBy == kube.DefaultManager
		if wanted(child) || child.Deleting || child.Controller().Get("uid").Str != p.object.UID || !applied {
			continue
		}
		name := w.resource.Describe(child.Key)
		if err := p.session.client.Delete(ctx, w.resource, child.Key, child.UID, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}); kube.IgnoreNotFound(err) != nil {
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
