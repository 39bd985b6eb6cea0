package control

import (
	"context"

	"kite/internal/kube"
)

// ownedChanged runs the owners of an object.
func (s *session) ownedChanged(obj *kube.Object) {
	res := s.kinds.primary
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, owner := range obj.Meta("ownerReferences").Array() {
		key := res.Key(obj.Namespace, owner.Get("name").Str)
		if e := s.entries[key]; e != nil && e.uid == owner.Get("uid").Str {
			s.triggerKey(key)
		}
	}
}

// A mapping is a version of a related object that has yet to be given to its map function.
type mapping struct {
	related int
	obj     *kube.Object
}

func (s *session) relatedChanged(related int, obj *kube.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Until the session is active, every object is still to have its first pass.
	if s.active {
		s.mappings.Add(mapping{related, obj})
	}
}

func (s *session) mapRelated(ctx, passes context.Context) {
	for {
		m, shutDown := s.mappings.Get()
		if shutDown || ctx.Err() != nil {
			return
		}
		keys, err := s.spec.Related[m.related].Map((&Pass{session: s, object: m.obj}).attach(passes), m.obj)
		if err == nil {
			s.triggerMapped(m.obj, keys)
		} else {
			s.log.Error("map function failed", "object", s.kinds.related[m.related].Describe(m.obj.Key), "error", err)
		}
		// Versions pile up behind a function that always fails, so there is a limit.
		const maxRetries = 8
		if err != nil && s.mappings.NumRequeues(m) < maxRetries {
			s.mappings.AddRateLimited(m)
		} else {
			s.mappings.Forget(m)
		}
		s.mappings.Done(m)
	}
}

func (s *session) triggerMapped(from *kube.Object, keys []kube.Key) {
	res := s.kinds.primary
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range keys {
		if key.Namespace == "" {
			key.Namespace = from.Namespace
		}
		if key.Namespace != "" || !res.Namespaced {
			s.triggerKey(res.Key(key.Namespace, key.Name))
			continue
		}
		// A cluster-scoped object gave a bare name, which counts in every namespace.
		for candidate := range s.entries {
			if candidate.Name == key.Name {
				s.triggerKey(candidate)
			}
		}
	}
}
