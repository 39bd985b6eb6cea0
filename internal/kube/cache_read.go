package kube

import (
	"context"
	"slices"

	toolscache "k8s.io/client-go/tools/cache"
)

// Get returns the object, or nil if the cache does not hold it. It asks the
// server only when the result of one of this process's writes is unknown.
func (c *Cache) Get(ctx context.Context, key Key) (*Object, error) {
	if err := c.settle(ctx, func(k Key) bool { return k == key }); err != nil {
		return nil, err
	}
	return c.peek(key), nil
}

func (c *Cache) peek(key Key) *Object {
	c.recent.mu.Lock()
	defer c.recent.mu.Unlock()
	return c.client.backend.Amend(c.query, key, c.peekLocked(key))
}

func (c *Cache) peekLocked(key Key) *Object {
	if w, ok := c.recent.writes[key]; ok && !w.unsure && c.ahead(w) {
		return w.object
	}
	stored, _, _ := c.informer.GetIndexer().GetByKey(key.String())
	obj, _ := stored.(*Object)
	return obj
}

// Passed reports whether the watch has got as far as a resource version and the
// UID, if any, that it holds under the key. This process's writes do not count.
func (c *Cache) Passed(resourceVersion string, key Key) (passed bool, uid string) {
	store := c.informer.GetIndexer()
	passed = !Newer(resourceVersion, store.LastStoreSyncResourceVersion())
	if stored, ok, _ := store.GetByKey(key.String()); ok {
		uid = stored.(*Object).UID
	}
	return passed, uid
}

// List returns the objects of a namespace, or all for "", in order of their keys.
func (c *Cache) List(ctx context.Context, namespace string) ([]*Object, error) {
	return c.collect(ctx, Scope{Namespace: namespace})
}

const ownerIndex = "owner"

func owners(o *Object) []string {
	var ids []string
	for _, uid := range o.Meta("ownerReferences.#.uid").Array() {
		ids = append(ids, uid.Str)
	}
	if parent := o.Annotation(ParentAnnotation); parent != "" {
		ids = append(ids, parent)
	}
	return ids
}

// Owned returns the objects that have owner as an owner's UID or as their
// [ParentAnnotation], in order of their keys.
func (c *Cache) Owned(ctx context.Context, owner string) ([]*Object, error) {
	if owner == "" {
		return nil, nil
	}
	c.indexOwners.Do(func() {
		_ = c.informer.AddIndexers(toolscache.Indexers{ownerIndex: func(obj any) ([]string, error) { return owners(obj.(*Object)), nil }})
	})
	return c.collect(ctx, Scope{Owner: owner})
}

func (c *Cache) storedIn(scope Scope) (found []any) {
	store := c.informer.GetIndexer()
	switch {
	case scope.Owner != "":
		found, _ = store.ByIndex(ownerIndex, scope.Owner)
	case scope.Namespace != "":
		found, _ = store.ByIndex(toolscache.NamespaceIndex, scope.Namespace)
	default:
		found = store.List()
	}
	return found
}

// collect lays the writes that the informer has not seen over what it has stored.
func (c *Cache) collect(ctx context.Context, scope Scope) ([]*Object, error) {
	if err := c.settle(ctx, func(Key) bool { return true }); err != nil {
		return nil, err
	}
	var objects []*Object
	c.recent.mu.Lock()
	c.sweepLocked()
	for _, item := range c.storedIn(scope) {
		obj := item.(*Object)
		if w, ok := c.recent.writes[obj.Key]; !ok || w.unsure {
			objects = append(objects, obj)
		}
	}
	for _, w := range c.recent.writes {
		if w.object != nil && scope.Includes(w.object) {
			objects = append(objects, w.object)
		}
	}
	c.recent.mu.Unlock()
	slices.SortFunc(objects, func(a, b *Object) int { return a.Compare(b.Key) })
	return c.client.backend.AmendAll(c.query, scope, objects), nil
}
