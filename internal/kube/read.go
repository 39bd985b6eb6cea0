package kube

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unsafe"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"kite/internal/base/trim"
)

// A Query selects objects of one resource.
type Query struct {
	Resource *Resource
	// Namespace is "" for all.
	Namespace      string
	Labels, Fields string
	// Keep is what the asker reads of each object, and nil for all of it. The objects may lack all else.
	Keep *trim.Fields
	// Shard, if set, leaves out the objects of other shards.
	Shard Shard
}

// Named narrows the query to objects of one name.
func (q Query) Named(name string) Query {
	q.Fields = strings.TrimSuffix(fields.OneTermEqualSelector("metadata.name", name).String()+","+q.Fields, ",")
	return q
}

func (c *Client) query(q Query) *rest.Request {
	r := c.request(http.MethodGet, q.Resource, q.Resource.Key(q.Namespace, ""), "")
	return withParams(r, "labelSelector", q.Labels, "fieldSelector", q.Fields, "shardSelector", q.Shard.selector())
}

// withParams adds the name and value pairs that have a value.
func withParams(r *rest.Request, pairs ...string) *rest.Request {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			r = r.Param(pair[0], pair[1])
		}
	}
	return r
}

// send returns the body of the reply.
func send(ctx context.Context, r *rest.Request) (string, *Error) {
	result := r.Timeout(patience).Do(ctx)
	if err := result.Error(); err != nil {
		return "", Explain(err)
	}
	body, _ := result.Raw()
	return borrow(body), nil
}

// borrow reads bytes as a string without copying; they must not change while it is in use.
func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

var errNoName = errors.New("the object's name is empty")

// Get reads an object from the server.
func (c *Client) Get(ctx context.Context, res *Resource, key Key) (*Object, error) {
	return c.backend.Get(ctx, res, key)
}

func (s apiServer) Get(ctx context.Context, res *Resource, key Key) (*Object, error) {
	if key.Name == "" {
		return nil, errNoName
	}
	body, err := send(ctx, s.client.request(http.MethodGet, res, key, ""))
	if err != nil {
		return nil, err
	}
	return Parse(body), nil
}

// Open streams the reply to a GET of any API path, such as a Pod's log. It fails if the server stays silent for long.
func (c *Client) Open(ctx context.Context, params url.Values, path ...string) (io.ReadCloser, error) {
	r := c.rest.Get().AbsPath(path...)
	for name := range params {
		r = r.Param(name, params.Get(name))
	}
	body, err := openStream(ctx, r)
	if err != nil {
		return nil, err
	}
	return body, nil
}

// List reads objects from the server, in order of namespace and name.
func (c *Client) List(ctx context.Context, q Query) ([]*Object, error) {
	q.Keep = c.keeping(q)
	objects, _, err := c.backend.List(ctx, q, WholeObjects)
	return objects, err
}

// ListMetadata is List for objects that hold nothing but their metadata.
func (c *Client) ListMetadata(ctx context.Context, q Query) ([]*Object, error) {
	objects, _, err := c.backend.List(ctx, q, MetadataOnly)
	return objects, err
}

// GetCached answers from a running cache that knows the object, else from the server. keep is as in a [Query].
func (c *Client) GetCached(ctx context.Context, res *Resource, key Key, keep *trim.Fields) (*Object, error) {
	for _, cache := range c.serving(res, key.Namespace, keep) {
		if cache.excludes(key.Name) {
			continue
		}
		obj, err := cache.Get(ctx, key)
		if obj != nil || err != nil {
			return obj, err
		}
		if cache.query.Labels == "" && !cache.selectsByFields() {
			return nil, NotFound(res, key)
		}
	}
	return c.Get(ctx, res, key)
}

// ListCached answers from a running cache that covers the query, else from the server.
func (c *Client) ListCached(ctx context.Context, q Query) ([]*Object, error) {
	selector, err := labels.Parse(q.Labels)
	if err != nil {
		return nil, err
	}
	q.Namespace = q.Resource.Key(q.Namespace, "").Namespace
	for _, cache := range c.serving(q.Resource, q.Namespace, q.Keep) {
		if cache.query.Fields == q.Fields && implies(selector, cache.selector) {
			return cache.View(q.Namespace, selector).List(ctx)
		}
	}
	return c.List(ctx, q)
}

// implies reports whether narrow has every requirement of wide.
func implies(narrow, wide labels.Selector) bool {
	has, _ := narrow.Requirements()
	needs, _ := wide.Requirements()
	return !slices.ContainsFunc(needs, func(need labels.Requirement) bool { return !slices.ContainsFunc(has, need.Equal) })
}

// Current reads the version of obj that is on the server now. An object that was
// deleted and remade counts as not found.
func (c *Client) Current(ctx context.Context, res *Resource, obj *Object) (*Object, error) {
	current, err := c.Get(ctx, res, obj.Key)
	if err == nil && obj.UID != "" && current.UID != obj.UID {
		return nil, NotFound(res, obj.Key)
	}
	return current, err
}

// IgnoreNotFound returns nil in place of a NotFound error.
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
