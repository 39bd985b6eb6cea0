package control

import (
	"strings"

	"kite/internal/kube"
)

// An unseenChild is one that a pass knows of and its watch does not. If it is
// deleted while the watch is broken, the next list shows no difference, and no event comes.
type unseenChild struct {
	cache           *kube.Cache
	key, parent     kube.Key
	resourceVersion string
}

// expectEvent keeps track of a child until its watch has shown it.
func (p *Pass) expectEvent(res *kube.Resource, child *kube.Object) {
	s := p.session
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, cache := range s.childKinds[res.GroupResource()].caches {
		if _, shown := cache.Passed(child.ResourceVersion, child.Key); shown != child.UID && cache.Spans(child.Namespace) {
			s.unseen[strings.Clone(child.UID)] = unseenChild{cache, child.Clone(), p.entry.key, strings.Clone(child.ResourceVersion)}
		}
	}
}

// findVanishedChildren runs the parents of children that their watch has gone past.
func (s *session) findVanishedChildren() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for uid, child := range s.unseen {
		if passed, shown := child.cache.Passed(child.resourceVersion, child.key); passed {
			if delete(s.unseen, uid); shown == "" {
				s.triggerKey(child.parent)
			}
		}
	}
}
