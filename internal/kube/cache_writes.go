package kube

import (
	"context"
	"strings"
	"sync"
)

// recentWrites holds this process's writes until the informer has seen them.
type recentWrites struct {
	mu      sync.Mutex
	writes  map[Key]*recentWrite
	sweepAt int
}

// A recentWrite is what a cache will hold for a key once its watch catches up.
type recentWrite struct {
	object *Object // nil if the object will not be in the cache
	// resourceVersion is the point at which the watch has caught up, if known.
	resourceVersion string
	// unsure says that only the server can tell the result: the reply was lost,
	// or was not the object as this cache would get it.
	unsure bool
	// deleted is the UID of an object that the write removed.
	deleted string
}

func (c *Cache) ahead(w *recentWrite) bool {
	return w.resourceVersion == "" || Newer(w.resourceVersion, c.informer.GetIndexer().LastStoreSyncResourceVersion())
}

// wrote notes the reply to a write on res. whole says that it is the object itself.
func (c *Cache) wrote(res *Resource, key Key, reply *Object, whole bool) {
	w := &recentWrite{resourceVersion: strings.Clone(reply.ResourceVersion)}
	switch {
	case !whole || res.Version != c.query.Resource.Version || c.query.Fields != "":
		w.unsure = true
	case reply.Matches(c.selector):
		w.object = reply
	}
	c.recent.mu.Lock()
	defer c.recent.mu.Unlock()
	// Replies to parallel writes can arrive in any order.
	earlier := c.recent.writes[key]
	if earlier != nil && earlier.resourceVersion == "" {
		w = &recentWrite{unsure: true}
	} else if earlier != nil && !Newer(w.resourceVersion, earlier.resourceVersion) {
		return
	}
	c.noteLocked(key, w)
}

// doubt notes a write whose result is unknown.
func (c *Cache) doubt(key Key) {
	c.recent.mu.Lock()
	defer c.recent.mu.Unlock()
	c.noteLocked(key, &recentWrite{unsure: true})
}

// removed notes a deletion, whose reply does not say when the watch will see it.
func (c *Cache) removed(key Key) {
	c.recent.mu.Lock()
	defer c.recent.mu.Unlock()
	if shown := c.peekLocked(key); shown != nil {
		c.noteLocked(key, &recentWrite{unsure: true, deleted: strings.Clone(shown.UID)})
	}
}

func (c *Cache) noteLocked(key Key, w *recentWrite) {
	if !c.ahead(w) {
		delete(c.recent.writes, key)
		return
	}
	if c.recent.writes == nil {
		c.recent.writes = map[Key]*recentWrite{}
	}
	c.recent.writes[key.Clone()] = w
	if len(c.recent.writes) > c.recent.sweepAt {
		c.sweepLocked()
		c.recent.sweepAt = 2*len(c.recent.writes) + 16
	}
}

func (c *Cache) sweepLocked() {
	for key, w := range c.recent.writes {
		if !c.ahead(w) {
			delete(c.recent.writes, key)
		}
	}
}

// caughtUp forgets a write as soon as the watch delivers it.
func (c *Cache) caughtUp(change Change) {
	key := change.Key()
	c.recent.mu.Lock()
	defer c.recent.mu.Unlock()
	if w := c.recent.writes[key]; w != nil && (!c.ahead(w) || change.New == nil && w.deleted == change.Old.UID) {
		delete(c.recent.writes, key)
	}
}

// settle asks the server about the wanted keys that are in doubt. It lists with
// the cache's own selectors, which needs no more rights than watching does.
func (c *Cache) settle(ctx context.Context, wanted func(Key) bool) error {
	var doubts map[Key]*recentWrite
	c.recent.mu.Lock()
	for key, w := range c.recent.writes {
		if w.unsure && wanted(key) && c.ahead(w) {
			if doubts == nil {
				doubts = map[Key]*recentWrite{}
			}
			doubts[key] = w
		}
	}
	c.recent.mu.Unlock()

	for key, doubted := range doubts {
		q := c.query.Named(key.Name)
		q.Namespace = key.Namespace
		found, resourceVersion, err := c.client.backend.List(ctx, q, WholeObjects)
		if err != nil {
			return err
		}
		settled := &recentWrite{resourceVersion: resourceVersion}
		if len(found) > 0 {
			settled.object = found[0]
		}
		c.recent.mu.Lock()
		if c.recent.writes[key] == doubted {
			c.noteLocked(key, settled)
		}
		replaced := c.recent.writes[key] != nil && c.recent.writes[key].unsure
		c.recent.mu.Unlock()
		if replaced {
			return c.settle(ctx, wanted)
		}
	}
	return nil
}
