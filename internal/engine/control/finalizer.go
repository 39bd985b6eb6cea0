package control

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"

	"kite/internal/engine/control/children"
	"kite/internal/kube"
)

// A finalizer is the one that a controller puts on its objects. It never changes.
type finalizer struct {
	// name is "" if the controller has no finalize.
	name       string
	annotation string
	// mayStrand says that an object that the watch has lost can still exist, held by the finalizer.
	mayStrand bool
}

func newFinalizer(spec *Spec, res *kube.Resource) finalizer {
	if spec.Finalize == nil {
		return finalizer{}
	}
	return finalizer{
		name:       cmp.Or(spec.Finalizer, res.String()+"/finalizer"),
		annotation: children.FinalizerAnnotation(spec.Name),
		mayStrand:  spec.Labels != "" || spec.Fields != "",
	}
}

func (f finalizer) holds(obj *kube.Object) bool {
	return f.name != "" && slices.Contains(obj.Finalizers(), f.name)
}

// needsWork reports whether the finalizer has to be added or run.
func (f finalizer) needsWork(obj *kube.Object) bool {
	return f.name != "" && f.holds(obj) == obj.Deleting
}

// add returns the merge patch that obj needs, or "".
func (f finalizer) add(obj *kube.Object) string {
	return children.AnnotationPatch(kube.FinalizerPatch(obj, f.name, true), obj, f.annotation, f.name)
}

// remove returns the merge patch that obj needs, or "".
func (f finalizer) remove(obj *kube.Object) string {
	return children.AnnotationPatch(kube.FinalizerPatch(obj, f.name, false), obj, f.annotation, "")
}

// selects reports whether the controller's selectors match a version from the server.
func (l *loop) selects(ctx context.Context, live *kube.Object) (bool, error) {
	selector, err := labels.Parse(l.spec.Labels)
	if err != nil || !live.Matches(selector) {
		return false, err
	}
	if l.spec.Fields == "" {
		return true, nil
	}
	// Only the server knows the fields of a kind.
	q := kube.Query{Resource: l.kinds.primary, Namespace: live.Namespace, Fields: l.spec.Fields}
	found, err := l.client.ListMetadata(ctx, q.Named(live.Name))
	return len(found) > 0, err
}

// findStrays queues the objects that left the selection while no controller was running.
func (l *loop) findStrays(ctx context.Context) {
	if !l.finalizer.mayStrand {
		return
	}
	for _, cache := range l.primary.Caches() {
		pause := max(l.spec.Backoff, 100*time.Millisecond)
		_ = wait.PollUntilContextCancel(ctx, pause, true, func(ctx context.Context) (bool, error) {
			err := l.queueStrays(ctx, cache.Query().Namespace)
			if err != nil && ctx.Err() == nil {
				l.log.Warn("cannot look for objects that left the selection; retrying", "error", err)
			}
			return err == nil, nil
		})
	}
}

func (l *loop) queueStrays(ctx context.Context, namespace string) error {
	all, err := l.client.ListMetadata(ctx, kube.Query{Resource: l.kinds.primary, Namespace: namespace})
	for _, obj := range all {
		if obj.Annotation(l.finalizer.annotation) == l.finalizer.name {
			l.scheduler.Stray(obj)
		}
	}
	return err
}
