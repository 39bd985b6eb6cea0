package children

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"kite/internal/engine/control/watches"
	"kite/internal/kube"
)

// A Cluster is a way to children outside their parent's cluster. The zero value stands for the parent's own.
type Cluster struct {
	Client *kube.Client
	// Namespace, if set, is the only one that kite looks into.
	Namespace string
}

// A place is a [Cluster] without its credentials, as a parent's record has it. The zero value is the parent's own cluster.
type place struct{ server, namespace string }

func (c Cluster) place() place {
	if c.Client == nil {
		return place{}
	}
	return place{c.Client.Cluster(), c.Namespace}
}

// A site is where children are, and what it takes to watch and write them there.
type site struct {
	place
	client  *kube.Client
	watches *kindWatches
}

func (s *site) isForeign() bool { return s.server != "" }

// doubt returns why the cache of a watch must not be used, or nil. A watch in the parents'
// own cluster is used whatever its state, since that shows in the readiness probe.
func (s *site) doubt(w *watches.Watch) error {
	if !s.isForeign() {
		return nil
	}
	return cmp.Or(s.client.Unreachable(), w.Problem())
}

// troubles counts what is wrong with a foreign site.
func (s *site) troubles() (n int) {
	if s.client.Unreachable() != nil {
		n++
	}
	for _, w := range s.watches.needed() {
		if w.Problem() != nil {
			n++
		}
	}
	return n
}

// foreignSites keeps the watches in another cluster running for as long as a parent uses them.
// Parents share a site only if they have the same credentials for it.
type foreignSites struct {
	config Config

	// mu guards the rest.
	mu   sync.Mutex
	open map[Cluster]*openSite
	// used has each parent's sites, with the one that it has used last at the end.
	used map[kube.Key][]*openSite
}

type openSite struct {
	*site
	via     Cluster
	parents map[kube.Key]struct{}
	// knownTroubles is the count at the last look.
	knownTroubles int
}

func newForeignSites(config Config) *foreignSites {
	return &foreignSites{config: config, open: map[Cluster]*openSite{}, used: map[kube.Key][]*openSite{}}
}

// use returns the site behind a cluster, which stays open until the parent leaves it.
func (f *foreignSites) use(parent kube.Key, via Cluster) *site {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.open[via]
	if s == nil {
		via.Namespace = strings.Clone(via.Namespace)
		watched := newKindWatches(f.config, via.Client, []string{via.Namespace})
		s = &openSite{site: &site{via.place(), via.Client, watched}, via: via, parents: map[kube.Key]struct{}{}}
		f.open[via] = s
	}
	if used := f.used[parent]; len(used) == 0 || used[len(used)-1] != s {
		parent = parent.Clone()
		s.parents[parent] = struct{}{}
		f.used[parent] = append(slices.DeleteFunc(used, func(other *openSite) bool { return other == s }), s)
	}
	return s.site
}

// of returns the sites that a parent uses, the last used first.
func (f *foreignSites) of(parent kube.Key) (sites []*site) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range slices.Backward(f.used[parent]) {
		sites = append(sites, s.site)
	}
	return sites
}

// leave ends a parent's use of all sites but some.
func (f *foreignSites) leave(parent kube.Key, except []*site) {
	f.mu.Lock()
	defer f.mu.Unlock()
	kept := slices.DeleteFunc(f.used[parent], func(s *openSite) bool {
		if slices.Contains(except, s.site) {
			return false
		}
		if delete(s.parents, parent); len(s.parents) == 0 {
			s.watches.stop()
			delete(f.open, s.via)
		}
		return true
	})
	if len(kept) == 0 {
		delete(f.used, parent)
	} else {
		f.used[parent.Clone()] = kept
	}
}

func (f *foreignSites) all() (sites []*site) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.open {
		sites = append(sites, s.site)
	}
	return sites
}

// takeAffected returns the parents of the sites that have been lost or have come back since the last call.
func (f *foreignSites) takeAffected() (parents []kube.Key) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.open {
		if troubles := s.troubles(); troubles != s.knownTroubles {
			s.knownTroubles = troubles
			parents = slices.AppendSeq(parents, maps.Keys(s.parents))
		}
	}
	return parents
}
