package control

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"kite/internal/kube"
)

// finalizerAnnotation records which controller added a finalizer. Controllers
// with different selectors can share a finalizer's name, and none may release
// the objects of another.
func (s *session) finalizerAnnotation() string { return "kite/finalizer." + s.spec.Name }

func (s *session) holds(obj *kube.Object) bool { return slices.Contains(obj.Finalizers(), s.finalizer) }

// needsFinalizerWork reports whether the finalizer has to be added or run.
func (s *session) needsFinalizerWork(obj *kube.Object) bool {
	return s.spec.Finalize != nil && s.holds(obj) == obj.Deleting
}

// mayStrand reports whether an object that the watch has lost can still exist, held by the finalizer.
func (s *session) mayStrand() bool {
	return s.spec.Finalize != nil && (s.spec.Labels != "" || s.spec.Fields != "")
}

func (s *session) finalizerPatch(obj *kube.Object, present bool) string {
	value := ""
	if present {
		value = s.finalizer
	}
	return annotationPatch(kube.FinalizerPatch(obj, s.finalizer, present), obj, s.finalizerAnnotation(), value)
}

func (p *Pass) addFinalizer(ctx context.Context) error {
	if p.session.spec.Finalize == nil {
		return nil
	}
	return p.update(ctx, func(current *kube.Object) string { return p.session.finalizerPatch(current, true) })
}

// finalize handles a terminating object.
func (p *Pass) finalize(ctx context.Context) outcome {
	if !p.session.holds(p.object) {
		return outcome{}
	}
	p.handed = p.object.ResourceVersion
	return p.letGo(ctx, &p.entry.finalized)
}

// letGo runs finalize unless that is done, and then removes the finalizer.
func (p *Pass) letGo(ctx context.Context, done *bool) outcome {
	s := p.session
	p.finalizing, p.generation = true, p.object.Generation
	if !*done {
		p.inHandler = true
		again, err := s.spec.Finalize(ctx, p.object)
		p.inHandler = false
		if err != nil || again > 0 {
			return outcome{handled: true, requeue: again, err: err}
		}
		*done = true
	}
	_, err := s.client.Update(ctx, s.kinds.primary, p.object, "", func(current *kube.Object) (string, error) {
		return s.finalizerPatch(current, false), nil
	})
	return outcome{handled: true, err: kube.IgnoreNotFound(err)}
}

// departure handles an object that was deleted or has left the selection.
func (p *Pass) departure(ctx context.Context) outcome {
	s, d := p.session, p.job.departed
	p.object = d.last
	if s.mayStrand() {
		if result := p.release(ctx); result.err != nil || result.requeue > 0 {
			return result
		}
	}
	p.object, p.finalizing = d.last, false
	handler := s.spec.On[Deleted]
	if handler == nil || d.stray {
		return outcome{}
	}
	if accepted, err := p.accepts(ctx, Deleted); !accepted {
		return outcome{err: err}
	}
	p.inHandler = true
	_, err := handler(ctx, Deleted, nil, d.last)
	p.inHandler = false
	return outcome{handled: true, err: err}
}

// release takes the finalizer off an object that exists but is no longer selected.
// Only the server can tell that from a deletion.
func (p *Pass) release(ctx context.Context) outcome {
	s, d := p.session, p.job.departed
	p.finalizing = true
	live, err := s.client.Current(ctx, s.kinds.primary, d.last)
	if err != nil || !s.holds(live) {
		return outcome{err: kube.IgnoreNotFound(err)}
	}
	switch selected, err := s.selects(ctx, live); {
	case err != nil, selected && p.job.uid == live.UID:
		return outcome{err: err}
	case selected:
		// Until the watch has shown that it is back, it could leave again with no event.
		return outcome{requeue: time.Second}
	}
	p.object = live
	d.finalized = d.finalized || !s.spec.FinalizeOnRelease
	result := p.letGo(ctx, &d.finalized)
	if result.err == nil && result.requeue == 0 {
		s.log.Info("released an object that left the selection", "object", p.describe())
	}
	return result
}

func (s *session) selects(ctx context.Context, live *kube.Object) (bool, error) {
	selector, err := labels.Parse(s.spec.Labels)
	if err != nil || !live.Matches(selector) {
		return false, err
	}
	if s.spec.Fields == "" {
		return true, nil
	}
	// Only the server knows the fields of a kind.
	found, err := s.client.ListMetadata(ctx, kube.Query{Resource: s.kinds.primary, Namespace: live.Namespace, Fields: s.spec.Fields}.Named(live.Name))
	return len(found) > 0, err
}

// findStrays queues the objects that left the selection while no controller was running.
func (s *session) findStrays(ctx context.Context) {
	for _, cache := range s.primary.caches {
		for s.mayStrand() && ctx.Err() == nil {
			all, err := s.client.ListMetadata(ctx, kube.Query{Resource: s.kinds.primary, Namespace: cache.Query().Namespace})
			if err == nil {
				s.queueStrays(all)
				break
			}
			if ctx.Err() == nil {
				s.log.Warn("cannot look for objects that left the selection; retrying", "error", err)
			}
			select {
			case <-time.After(s.spec.Backoff):
			case <-ctx.Done():
			}
		}
	}
}

func (s *session) queueStrays(all []*kube.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, obj := range all {
		if obj.Annotation(s.finalizerAnnotation()) != s.finalizer {
			continue
		}
		e := s.entryFor(obj.Key)
		s.whenIdle(e, func() {
			if e.uid != obj.UID && !slices.ContainsFunc(e.gone, func(d departure) bool { return d.last.UID == obj.UID }) {
				e.gone, e.fresh = append(e.gone, departure{last: obj, at: time.Now(), stray: true}), true
			}
		})
	}
}
