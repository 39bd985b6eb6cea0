// Package preview is the dry run. It stands between a client and the API server,
// and sends each write as a server-side dry run. The server forgets the result at
// once, so the preview keeps it. Later reads and writes see those results, and a
// script takes the path that it would take in earnest.
package preview

import (
	"cmp"
	"slices"
	"sync"

	"kite/internal/kube"
)

// A Preview holds the results of a dry run's writes. It can serve many clients.
// The zero value is ready for use.
type Preview struct {
	mu      sync.Mutex
	entries map[collection]map[kube.Key]*entry
	// kinds holds, by host, the resources of the CRDs that only the preview has.
	kinds map[string]kube.Catalog
	// unreported lists the entries that have changed since the last call of Effects.
	unreported []*entry
}

// A collection is one resource, at one version, of one server.
type collection struct{ host, group, version, plural string }

// A backend is the preview of one server.
type backend struct {
	preview *Preview
	host    string
	server  kube.Backend
}

// Wrap implements [kube.Preview].
func (p *Preview) Wrap(host string, server kube.Backend) kube.Backend {
	return &backend{preview: p, host: host, server: server}
}

func (b *backend) collection(res *kube.Resource) collection {
	return collection{b.host, res.Group, res.Version, res.Plural}
}

// An Effect is the sum of a preview's writes to one object.
type Effect struct {
	Resource *kube.Resource
	Key      kube.Key
	// Before is nil for a creation, and After for a deletion.
	Before, After *kube.Object
	// Unchecked, if set, says why After lacks the server's checks and defaults.
	Unchecked string
}

// Effects returns what has changed since the last call, in order of namespace, kind and name.
func (p *Preview) Effects() (effects []Effect) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.unreported {
		effects = append(effects, e.effectsLocked()...)
		e.reported = e.result
		e.unreported = false
	}
	p.unreported = nil
	slices.SortStableFunc(effects, func(a, b Effect) int {
		if a.Resource == kube.Events && b.Resource == kube.Events {
			// Their names are random; the order of writing says more.
			a.Key.Name = b.Key.Name
		}
		return cmp.Or(cmp.Compare(a.Key.Namespace, b.Key.Namespace), cmp.Compare(a.Resource.Kind, b.Resource.Kind), a.Key.Compare(b.Key))
	})
	return effects
}

// Reset forgets all writes, once no client uses the preview any more.
func (p *Preview) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.entries, p.kinds, p.unreported = nil, nil, nil
}

// entry returns the entry of an object, which may be unwritten.
func (b *backend) entry(res *kube.Resource, key kube.Key) *entry {
	if res == kube.Events {
		// Nothing builds on these, and a long run would pile them up.
		return &entry{resource: res, key: key}
	}
	p, at := b.preview, b.collection(res)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.entries == nil {
		p.entries = map[collection]map[kube.Key]*entry{}
		p.kinds = map[string]kube.Catalog{}
	}
	if p.entries[at] == nil {
		p.entries[at] = map[kube.Key]*entry{}
	}
	if p.entries[at][key] == nil {
		p.entries[at][key] = &entry{resource: res, key: key, applied: map[string]string{}}
	}
	return p.entries[at][key]
}
