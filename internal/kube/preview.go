package kube

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"kite/internal/kube/rawjson"
)

// A Preview remembers what the writes of a dry run would have done, since the
// server forgets each at once. Later reads and writes see those results, so a
// script takes the path that it would take in earnest. It can serve many clients.
type Preview struct {
	mu     sync.Mutex
	drafts map[shelf]map[Key]*draft
	// kinds holds, by server, the resources of the CRDs that only the preview has.
	kinds map[string]Catalog
	// unseen lists the drafts that have changed since the last call of Effects.
	unseen []*draft
}

// A shelf is one resource, at one version, of one server.
type shelf struct{ server, prefix, plural string }

// A draft is an object as the dry run has left it. The preview's lock guards it.
type draft struct {
	// writing is held through a write, which builds on the one before.
	writing  sync.Mutex
	resource *Resource
	key      Key
	draftState
	// shown is the version that the last Effect ended with.
	shown  *Object
	unseen bool
	// applied holds each manager's last apply; writing guards it.
	applied map[string]string
}

type draftState struct {
	// written is false until a write has succeeded.
	written bool
	// real is the server's version and result the dry run's; nil stands for none.
	real, result *Object
	// unchecked, if set, says why the server could not try a write.
	unchecked string
}

// An Effect is the sum of a dry run's writes to one object.
type Effect struct {
	Resource *Resource
	Key      Key
	// Before is nil for a creation, and After for a deletion.
	Before, After *Object
	// Unchecked, if set, says why After lacks the server's checks and defaults.
	Unchecked string
}

// Effects returns what has changed since the last call, in order of namespace, kind and name.
func (p *Preview) Effects() (effects []Effect) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, d := range p.unseen {
		before, after := d.shown, d.result
		if before != nil && after != nil && after.Deleting && !before.Deleting {
			after = nil
		}
		if before != nil && after != nil && before.UID != after.UID {
			effects, before = append(effects, Effect{Resource: d.resource, Key: d.key, Before: before}), nil
		}
		if before != nil || after != nil {
			effects = append(effects, Effect{d.resource, d.key, before, after, d.unchecked})
		}
		d.shown, d.unseen = d.result, false
	}
	p.unseen = nil
	slices.SortStableFunc(effects, func(a, b Effect) int {
		if a.Resource == Events && b.Resource == Events {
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
	p.drafts, p.kinds, p.unseen = nil, nil, nil
}

func (c *Client) shelf(res *Resource) shelf { return shelf{c.config.Host, res.prefix(), res.Plural} }

// draft returns the draft of an object, which may be unwritten.
func (c *Client) draft(res *Resource, key Key) *draft {
	p, at := c.options.Preview, c.shelf(res)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.drafts == nil {
		p.drafts, p.kinds = map[shelf]map[Key]*draft{}, map[string]Catalog{}
	}
	if res == Events {
		// Nothing builds on these, and a long run would pile them up.
		return &draft{resource: res, key: key}
	}
	if p.drafts[at] == nil {
		p.drafts[at] = map[Key]*draft{}
	}
	if p.drafts[at][key] == nil {
		p.drafts[at][key] = &draft{resource: res, key: key, applied: map[string]string{}}
	}
	return p.drafts[at][key]
}

// follow takes in the server's latest version, as a change that came after the dry run's.
func (d *draft) follow(real *Object) {
	switch {
	case !d.written, uidOf(real) != uidOf(d.real):
		d.draftState, d.shown = draftState{real: real, result: real}, real
	case real != nil && Newer(real.ResourceVersion, d.real.ResourceVersion):
		theirs := mergeDiff(d.real.JSON, real.JSON)
		for _, version := range []**Object{&d.result, &d.shown} {
			if uidOf(*version) == real.UID {
				*version = (*version).with(merged((*version).JSON, theirs))
			}
		}
		d.real = real
	}
}

func uidOf(obj *Object) string {
	if obj == nil {
		return ""
	}
	return obj.UID
}

// with returns another version of the object, whose fields have the same owners.
func (o *Object) with(text string) *Object {
	next := Parse(text)
	next.Applied, next.AppliedBy = o.Applied, o.AppliedBy
	return next
}

// mergeDiff and merged take only JSON mappings, for which they cannot fail.
func mergeDiff(before, after string) string {
	patch, _ := jsonpatch.CreateMergePatch([]byte(before), []byte(after))
	return string(patch)
}

func merged(text, patch string) string {
	result, _ := jsonpatch.MergePatch([]byte(text), []byte(patch))
	return string(result)
}

// missedByServer returns the object that an error calls missing, if the dry run has created it.
func (c *Client) missedByServer(err error) string {
	p := c.options.Preview
	p.mu.Lock()
	defer p.mu.Unlock()
	for at, drafts := range p.drafts {
		for key, d := range drafts {
			if at.server != c.config.Host || d.real != nil || d.result == nil {
				continue
			}
			for _, kind := range []string{d.resource.String(), d.resource.Plural, strings.ToLower(d.resource.Kind)} {
				if strings.Contains(err.Error(), kind+" "+rawjson.Quote(key.Name)+" not found") {
					return d.resource.Describe(key)
				}
			}
		}
	}
	return ""
}
