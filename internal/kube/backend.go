package kube

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"
)

// A Backend is where a client's objects are kept: the API server, or a [Preview] in front of it.
type Backend interface {
	Get(ctx context.Context, res *Resource, key Key) (*Object, error)
	// List also returns the resource version of the list.
	List(ctx context.Context, q Query, form Form) ([]*Object, string, error)
	// Watch opens one watch. Its events hold an [*Object], or a Status for an error.
	Watch(ctx context.Context, q Query, options metav1.ListOptions) (watch.Interface, error)
	Write(ctx context.Context, w *Write) (*Object, error)

	// The other methods tell of writes that the server has not stored, and that no watch will show.

	// Amend returns what a query finds under a key, given what a cache holds. Either may be nil.
	Amend(q Query, key Key, cached *Object) *Object
	// AmendAll is Amend for the objects of a scope, which are in order of their keys.
	AmendAll(q Query, scope Scope, cached []*Object) []*Object
	// Previewed reports whether such writes have changed an object.
	Previewed(res *Resource, key Key) bool
	// PreviewedKinds returns the resources of the CRDs that such writes have created.
	PreviewedKinds() Catalog
}

// A Preview keeps a client's writes from taking effect. Package preview has the implementation.
type Preview interface {
	// Wrap returns the backend to use in place of the server at host.
	Wrap(host string, server Backend) Backend
}

// A Form says how much of each object a list has. It is the request's Accept header.
type Form string

// The forms of a list.
const (
	WholeObjects Form = "application/json"
	MetadataOnly Form = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

// A Scope is a part of a cache. Owner goes with no other field. The zero value is the whole cache.
type Scope struct {
	Namespace string
	// Labels is nil for any.
	Labels labels.Selector
	// Owner is the UID of an owner, or the value of a [ParentAnnotation].
	Owner string
}

// Includes reports whether the object is in the scope.
func (s Scope) Includes(obj *Object) bool {
	if s.Owner != "" {
		return slices.Contains(owners(obj), s.Owner)
	}
	return (s.Namespace == "" || s.Namespace == obj.Namespace) && (s.Labels == nil || obj.Matches(s.Labels))
}

// Previewed reports whether a preview has changed an object, which the cluster will then never act on.
func (c *Client) Previewed(res *Resource, key Key) bool { return c.backend.Previewed(res, key) }

// apiServer is the real backend. Its requests are in read.go, list.go, stream.go and write.go.
type apiServer struct{ client *Client }

// The server stores every write, so there is nothing to amend.

func (apiServer) Amend(_ Query, _ Key, cached *Object) *Object          { return cached }
func (apiServer) AmendAll(_ Query, _ Scope, cached []*Object) []*Object { return cached }
func (apiServer) Previewed(*Resource, Key) bool                         { return false }
func (apiServer) PreviewedKinds() Catalog                               { return nil }
