package kube

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"
)

// Drafted reports whether a dry run has written to an object, which the cluster will then never act on.
func (c *Client) Drafted(res *Resource, key Key) bool {
	p := c.options.Preview
	if p == nil {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	d := p.drafts[c.shelf(res)][key]
	return d != nil && d.written && (d.real == nil || d.result == nil || len(Changes(d.real, d.result)) > 0)
}

// previewOne returns what a query would find under a key after the dry run's
// writes, given what it has found. Either may be nil.
func (c *Client) previewOne(q Query, key Key, found *Object) *Object {
	p := c.options.Preview
	if p == nil {
		return found
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.drafts[c.shelf(q.Resource)][key].view(q, found)
}

// previewAll is previewOne for a list, which it returns in order. Only wanted objects are added.
func (c *Client) previewAll(q Query, found []*Object, wanted func(*Object) bool) []*Object {
	p := c.options.Preview
	if p == nil {
		return found
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	byKey := make(map[Key]*Object, len(found))
	for _, obj := range found {
		byKey[obj.Key] = obj
	}
	for key, d := range p.drafts[c.shelf(q.Resource)] {
		if byKey[key] != nil || d.result != nil && (wanted == nil || wanted(d.result)) {
			byKey[key] = d.view(q, byKey[key])
		}
	}
	var objects []*Object
	for _, obj := range byKey {
		if obj != nil && (wanted == nil || wanted(obj)) {
			objects = append(objects, obj)
		}
	}
	slices.SortFunc(objects, func(a, b *Object) int { return a.Compare(b.Key) })
	return objects
}

func (d *draft) view(q Query, found *Object) *Object {
	if d == nil || !d.written {
		return found
	}
	// A cache can hold what the preview made up, and a list nothing but metadata.
	if found != nil && found.ResourceVersion != draftVersion && found.Get("kind").Str == d.resource.Kind {
		d.follow(found)
	}
	if d.result == nil || !q.selects(d.result) {
		return nil
	}
	return d.result
}

// selects takes a field selector's names for paths, which nearly all of them are.
func (q Query) selects(obj *Object) bool {
	byLabel, labelErr := labels.Parse(q.Labels)
	byField, fieldErr := fields.ParseSelector(q.Fields)
	if labelErr != nil || fieldErr != nil || q.Resource.Namespaced && q.Namespace != "" && q.Namespace != obj.Namespace {
		return false
	}
	values := fields.Set{}
	for _, term := range byField.Requirements() {
		values[term.Field] = obj.Get(term.Field).String()
	}
	return obj.Matches(byLabel) && byField.Matches(values)
}

// previewGet is a read from the server, after the dry run's writes.
func (c *Client) previewGet(ctx context.Context, res *Resource, key Key) (*Object, error) {
	real, err := c.getReal(ctx, res, key)
	if err != nil {
		return nil, err
	}
	if obj := c.previewOne(Query{Resource: res}, key, real); obj != nil {
		return obj, nil
	}
	return nil, NotFound(res, key)
}

// getReal returns the server's own version of an object, or nil.
func (c *Client) getReal(ctx context.Context, res *Resource, key Key) (*Object, error) {
	if c.draftKind(res) {
		return nil, nil
	}
	obj, err := c.GetSubresource(ctx, res, key, "")
	return obj, IgnoreNotFound(err)
}

// draftKinds returns the resources of the CRDs that only the dry run has created.
func (c *Client) draftKinds() Catalog {
	p := c.options.Preview
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.kinds[c.config.Host]
}

func (c *Client) draftKind(res *Resource) bool { return slices.Contains(c.draftKinds(), res) }

// openWatch is [Client.Stream] for a cache. A kind that only a dry run has installed has no events.
func (c *Client) openWatch(ctx context.Context, q Query, options metav1.ListOptions) (watch.Interface, error) {
	if c.draftKind(q.Resource) {
		return watch.NewProxyWatcher(make(chan watch.Event)), nil
	}
	return c.Stream(ctx, q, options)
}
