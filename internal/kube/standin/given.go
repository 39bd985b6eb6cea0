package standin

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"kite/internal/engine/control/marks"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// controllerName is in the label of the children that a test gives.
const controllerName = "test"

// Manifest finds the resource and the key of an object that a test or a handler has written down.
func (c *Cluster) Manifest(ctx context.Context, text, namespace string) (kube.Manifest, error) {
	if apiVersion, kind := gjson.Get(text, "apiVersion").Str, gjson.Get(text, "kind").Str; apiVersion != "" && kind != "" {
		_ = c.Offer(ctx, apiVersion+"/"+kind) // the next line reports a kind that is still unknown
	}
	m, err := c.Client.Manifest(ctx, text, namespace)
	switch {
	case err != nil:
		return m, err
	case m.Key.Name == "":
		return m, fmt.Errorf("%s has no metadata.name", m.Resource.Kind)
	case m.Resource.Namespaced && m.Key.Namespace == "":
		return m, fmt.Errorf("%s needs a metadata.namespace, since its parent has none", m.Resource.Describe(m.Key))
	}
	m.JSON = withKey(m.JSON, m.Key)
	return m, nil
}

// Check returns why the cluster would refuse to create an object, or nil.
func (c *Cluster) Check(m kube.Manifest) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := c.fitNewLocked(m.Resource, m.JSON); err != nil {
		return invalid(m.Resource, m.Key, err)
	}
	return nil
}

// CheckStatus returns why the cluster would refuse a status that a handler returns for an object, or nil.
// A controller adds to such a status, so it may lack required fields.
func (c *Cluster) CheckStatus(m kube.Manifest, status string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := c.fitLocked(m.Resource, rawjson.Set(m.JSON, "status", status), partial); err != nil {
		return invalid(m.Resource, m.Key, err)
	}
	return nil
}

// Put stores an object as it is given, with its status and its times, in the place of any other of
// its name. It keeps that one's identity unless it has its own, so that children stay its children.
func (c *Cluster) Put(ctx context.Context, m kube.Manifest) (*kube.Object, error) {
	obj, err := c.put(m)
	if err != nil {
		return nil, err
	}
	return obj, c.Client.Rediscover(ctx) // it may be a CRD
}

func (c *Cluster) put(m kube.Manifest) (*kube.Object, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	text, err := c.fitLocked(m.Resource, m.JSON, partial) // a test gives only what its handler reads
	if err != nil {
		return nil, invalid(m.Resource, m.Key, err)
	}
	identity := c.born(m.Resource, text)
	if earlier := c.entries[m.Resource.Ref(m.Key)]; earlier != nil {
		identity = withGeneration(m.Resource, earlier.object, copyMetadata(text, earlier.object.JSON, identityFields...))
		if kube.Parse(text).Generation == earlier.object.Generation {
			text = copyMetadata(text, identity, "generation") // it is an edited copy of that one
		}
	}
	for _, field := range identityFields {
		if gjson.Get(text, "metadata."+field).Type == gjson.Null {
			text = copyMetadata(text, identity, field)
		}
	}
	return c.storeLocked(m.Resource, text), nil
}

// Remove takes an object away, whatever its finalizers.
func (c *Cluster) Remove(m kube.Manifest) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, m.Resource.Ref(m.Key))
}

// AsChild returns an object with the marks that a controller gives a child of parent.
func (c *Cluster) AsChild(ctx context.Context, m kube.Manifest, parent *kube.Object) (kube.Manifest, error) {
	id, err := c.parentID(ctx, parent)
	if err != nil {
		return m, err
	}
	if m.CanBeOwnedBy(parent) == nil {
		m = m.OwnedBy(parent)
	}
	m.JSON = rawjson.Set(m.JSON, "metadata.labels."+gjson.Escape(marks.ControllerLabel), rawjson.Quote(controllerName))
	m.JSON = rawjson.Set(m.JSON, "metadata.annotations."+gjson.Escape(marks.ParentAnnotation), rawjson.Quote(id))
	return m, nil
}

func (c *Cluster) parentID(ctx context.Context, parent *kube.Object) (string, error) {
	m, err := c.Manifest(ctx, parent.JSON, c.Client.Namespace)
	if err != nil {
		return "", fmt.Errorf("the parent: %w", err)
	}
	return marks.ParentID(m.Resource, m.Key), nil
}

// Children returns the children of a parent: those of one resource, or all for nil.
func (c *Cluster) Children(ctx context.Context, parent *kube.Object, res *kube.Resource) ([]*kube.Object, error) {
	id, err := c.parentID(ctx, parent)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var found []*kube.Object
	for _, e := range c.entries {
		if e.object.Annotation(marks.ParentAnnotation) == id && (res == nil || e.resource.Is(res.Group, res.Plural)) {
			found = append(found, e.object)
		}
	}
	slices.SortFunc(found, func(a, b *kube.Object) int {
		return cmp.Or(cmp.Compare(a.Get("kind").Str, b.Get("kind").Str), a.Compare(b.Key))
	})
	return found, nil
}
