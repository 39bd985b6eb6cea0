package kube

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kite/internal/base/trim"
	"kite/internal/kube/rawjson"
)

// DefaultManager is the field manager that Starkite's scripts have always used.
const DefaultManager = "starkite"

// A Verb is a way of writing.
type Verb string

// The verbs. Those other than Create and Delete are the content types of patches.
const (
	Create         Verb = "create"
	Delete         Verb = "delete"
	Apply          Verb = Verb(types.ApplyPatchType)
	MergePatch     Verb = Verb(types.MergePatchType)
	StrategicPatch Verb = Verb(types.StrategicMergePatchType)
	JSONPatch      Verb = Verb(types.JSONPatchType)
)

// A Write is one request that changes the cluster.
type Write struct {
	Verb        Verb
	Resource    *Resource
	Key         Key
	Subresource string
	// Body is JSON: an object, a patch or DeleteOptions.
	Body string
	// Manager is the field manager; "" stands for DefaultManager.
	Manager string
	// Force lets an apply take fields from other managers.
	Force  bool
	DryRun bool
}

// A Supervisor sees the writes that are made under a context.
type Supervisor interface {
	// MayWrite is asked before each write, and again before each attempt to send it. An error prevents it.
	MayWrite(w *Write) error
	// Wrote is told of each write that took effect. before is the cached version
	// it started from, or nil.
	Wrote(w *Write, before, reply *Object)
}

type supervisorKey struct{}

// Supervise returns a context whose writes s sees.
func Supervise(ctx context.Context, s Supervisor) context.Context {
	return context.WithValue(ctx, supervisorKey{}, s)
}

// SupervisorOf returns the context's supervisor, or nil.
func SupervisorOf(ctx context.Context) Supervisor {
	s, _ := ctx.Value(supervisorKey{}).(Supervisor)
	return s
}

// Write sends a write and returns the server's reply: the object, or for some
// deletions and subresources a Status.
func (c *Client) Write(ctx context.Context, w Write) (*Object, error) {
	if w.Key.Name == "" && (w.Verb != Create || w.Subresource != "") {
		return nil, errNoName
	}
	if trim.IsTrimmed(w.Body) {
		return nil, errors.New("internal error: a write holds part of a trimmed object; --whole-objects turns trimming off")
	}
	if w.Manager == "" {
		w.Manager = DefaultManager
	}
	supervisor := SupervisorOf(ctx)
	if supervisor != nil {
		if err := supervisor.MayWrite(&w); err != nil {
			return nil, err
		}
	}
	before := c.Peek(w.Resource, w.Key)
	reply, err := c.backend.Write(ctx, &w)
	if supervisor != nil && err == nil && !w.DryRun {
		supervisor.Wrote(&w, before, reply)
	}
	return reply, err
}

// Write sends the write, and tells the caches what became of it. It fills in a generated name.
func (s apiServer) Write(ctx context.Context, w *Write) (*Object, error) {
	reply, err := s.client.transmit(ctx, w)
	if w.DryRun {
		return reply, err
	}
	if reply != nil && w.Key.Name == "" {
		w.Key.Name = reply.Name
	}
	for _, cache := range s.client.cachesOf(w.Resource, w.Key.Namespace) {
		w.inform(cache, reply, err)
	}
	return reply, err
}

// Peek returns the version of an object that some cache holds, or nil. It never
// asks the server, so it may be stale.
func (c *Client) Peek(res *Resource, key Key) *Object {
	for _, cache := range c.cachesOf(res, key.Namespace) {
		if obj := cache.peek(key); obj != nil && cache.query.Resource.Version == res.Version {
			return obj
		}
	}
	return nil
}

func (c *Client) transmit(ctx context.Context, w *Write) (*Object, error) {
	method, contentType, key, body := http.MethodPatch, string(w.Verb), w.Key, w.Body
	switch w.Verb {
	case Create:
		method, contentType = http.MethodPost, "application/json"
		if w.Subresource == "" {
			key.Name = ""
		}
	case Delete:
		method, contentType = http.MethodDelete, "application/json"
	}
	r := c.request(method, w.Resource, key, w.Subresource).SetHeader("Content-Type", contentType)
	if w.Verb != Delete {
		r = r.Param("fieldManager", w.Manager)
	}
	if w.Verb == Apply {
		r = r.Param("force", strconv.FormatBool(w.Force))
		body = rawjson.AsYAML(body)
	}
	if w.DryRun {
		r = r.Param("dryRun", metav1.DryRunAll)
		if w.Verb == Delete {
			// The server ignores the query of a deletion that has a body.
			body = rawjson.Set(body, "dryRun", `["All"]`)
		}
	}
	attempts, supervisor := 0, SupervisorOf(ctx)
	reply, err := send(beforeEachAttempt(ctx, func() error {
		attempts++
		if supervisor == nil {
			return nil
		}
		return supervisor.MayWrite(w)
	}), r.Body([]byte(body)))
	if err != nil {
		err.retried = attempts > 1
		err.message = w.plainRefusal(err.message)
		if w.Resource.Is("", "secrets") {
			err.message = redact(err.message, w.Body)
		}
		return nil, err
	}
	return Parse(reply), nil
}

// inform tells a cache what became of the write.
func (w *Write) inform(cache *Cache, reply *Object, err error) {
	switch {
	case w.Key.Name == "", cache.excludes(w.Key.Name):
	case err != nil:
		// A conflict shows that the cache is behind; the retry should not repeat it.
		if InDoubt(err) || apierrors.IsConflict(err) && cache.peek(w.Key) != nil {
			cache.writes.doubt(w.Key)
		}
	case w.Verb == Delete && !reply.Deleting, reply.Gone():
		cache.writes.removed(w.Key)
	case !w.repliesAsCached(cache):
		cache.writes.wrote(w.Key, note{version: reply.ResourceVersion, unsure: true})
	case reply.Matches(cache.selector) && cache.query.Shard.Has(reply):
		cache.writes.wrote(w.Key, note{version: reply.ResourceVersion, object: reply})
	default:
		cache.writes.wrote(w.Key, note{version: reply.ResourceVersion})
	}
}

// repliesAsCached reports whether the write's reply is the object as a cache gets it, and shows whether the cache selects it.
func (w *Write) repliesAsCached(cache *Cache) bool {
	whole := w.Subresource == "" || w.Subresource == "status"
	return whole && w.Resource.Version == cache.query.Resource.Version && !cache.selectsByFields()
}

// Delete removes an object; with a uid, only that incarnation of it.
func (c *Client) Delete(ctx context.Context, res *Resource, key Key, uid string, options metav1.DeleteOptions) error {
	if uid != "" {
		options.Preconditions = metav1.NewUIDPreconditions(uid)
	}
	_, err := c.Write(ctx, Write{Verb: Delete, Resource: res, Key: key, Body: rawjson.Encode(options)})
	return err
}
