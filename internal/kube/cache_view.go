package kube

import (
	"context"

	"k8s.io/apimachinery/pkg/labels"
)

// A View is the part of a cache that one reader asks for.
type View struct {
	cache *Cache
	scope Scope
}

// View narrows the cache to the objects that a selector matches in a namespace, or in all for "".
func (c *Cache) View(namespace string, selector labels.Selector) *View {
	view := &View{cache: c}
	if c.query.Namespace == "" {
		view.scope.Namespace = namespace
	}
	if !implies(c.selector, selector) {
		view.scope.Labels = selector
	}
	return view
}

// Get returns the object, or nil if the view does not have it.
func (v *View) Get(ctx context.Context, key Key) (*Object, error) {
	obj, err := v.cache.Get(ctx, key)
	if obj == nil || !v.scope.Includes(obj) {
		return nil, err
	}
	return obj, nil
}

// List returns the objects in order of their keys.
func (v *View) List(ctx context.Context) ([]*Object, error) { return v.cache.collect(ctx, v.scope) }
