package kube

import (
	"context"

	toolscache "k8s.io/client-go/tools/cache"
)

// Get returns the object, or nil if the cache does not hold it. It asks the
// server only when the result of one of this process's writes is unknown.
func (c *Cache) Get(ctx context.Context, key Key) (*Object, error) {
	obj, err := c.writes.get(ctx, key)
	if err != nil {
		return nil, err
	}
	return c.client.backend.Amend(c.query, key, obj), nil
}

func (c *Cache) peek(key Key) *Object {
	return c.client.backend.Amend(c.query, key, c.writes.peek(key))
}

// Passed reports whether the watch has got as far as a resource version and the
// UID, if any, that it holds under the key. This process's writes do not count.
// Where versions have no order, it reports whether the watch has shown all of
// this process's writes to the key, or has had five minutes to do so.
func (c *Cache) Passed(resourceVersion string, key Key) (passed bool, uid string) {
	passed = c.writes.passed(resourceVersion, key)
	if stored := c.stored(key); stored != nil {
		uid = stored.UID
	}
	return passed, uid
}

// Len counts the objects that the watch has shown.
func (c *Cache) Len() int { return len(c.informer.GetIndexer().ListKeys()) }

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
		index := func(obj any) ([]string, error) { return owners(obj.(*Object)), nil }
		_ = c.informer.AddIndexers(toolscache.Indexers{ownerIndex: index})
	})
	return c.collect(ctx, Scope{Owner: owner})
}

func (c *Cache) collect(ctx context.Context, scope Scope) ([]*Object, error) {
	objects, err := c.writes.list(ctx, scope)
	if err != nil {
		return nil, err
	}
	return c.client.backend.AmendAll(c.query, scope, objects), nil
}
