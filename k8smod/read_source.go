package k8smod

import (
	"errors"

	"go.starlark.net/starlark"

	"kite/internal/kube"
	"kite/internal/values/object"
)

func get(r *request) (starlark.Value, error) {
	t, err := r.named(r.String("kind"), r.String("name"))
	if err != nil {
		return nil, r.unresolved(err)
	}
	if t.key.Name == "" && r.Bool("watch") && r.reader != nil {
		// No object will ever have that name, and a watch without one takes the right to see all.
		return orMissing(r, nil, kube.NotFound(t.resource, t.key))
	}
	from, err := r.sourceOf(kube.Query{Resource: t.resource, Namespace: t.key.Namespace, Keep: r.keep(t.resource)}, t.key.Name)
	if err != nil {
		return nil, err
	}
	obj, err := from.get(t)
	return orMissing(r, obj, err)
}

func orMissing(r *request, obj *kube.Object, err error) (starlark.Value, error) {
	if r.Bool("missing_ok") {
		err = kube.IgnoreNotFound(err)
	}
	return wrap(obj, err)
}

func list(r *request) (starlark.Value, error) {
	q, err := r.query(r.String("kind"))
	if err != nil {
		return nil, r.unresolved(err)
	}
	q.Labels, q.Fields, q.Keep = r.String("labels"), r.String("fields"), r.keep(q.Resource)
	from, err := r.sourceOf(q, "")
	if err != nil {
		return nil, err
	}
	objects, err := from.list(q)
	if err != nil || q.Resource.Is("", "secrets") {
		return wrapAll(objects, err)
	}
	// No text has to be looked at, which matters when many handlers list the same objects.
	return object.ListFromJSON(len(objects), func(i int) string { return objects[i].JSON }), nil
}

// unresolved lets a watched read of a missing kind run again when the kind arrives.
func (r *request) unresolved(err error) error {
	if r.Bool("watch") {
		r.reader.AwaitKindWith(r.client, err)
	}
	return err
}

// A source answers a read.
type source interface {
	get(target) (*kube.Object, error)
	list(kube.Query) ([]*kube.Object, error)
}

// sourceOf starts the watch that the call asks for, and returns who is to answer.
func (r *request) sourceOf(q kube.Query, name string) (source, error) {
	watches := r.Bool("watch")
	switch {
	case r.reader == nil && watches && r.standIn() == nil:
		return nil, errors.New("watch=True works only in a controller's handler")
	case r.reader == nil:
		return fromServer{r}, nil
	}
	r.reader.NoteRead()
	var cache *kube.View
	if watches {
		var err error
		if cache, err = r.reader.WatchWith(r.ctx, r.client, q, name); err != nil {
			return nil, err
		}
	}
	switch {
	case r.Bool("live"), watches && cache == nil:
		return fromServer{r}, nil
	case watches:
		return fromWatch{r, cache}, nil
	case r.pass == nil:
		return fromServer{r}, nil
	}
	return fromAnyCache{r}, nil
}

type fromServer struct{ *request }

func (s fromServer) get(t target) (*kube.Object, error) {
	return s.client.Get(s.ctx, t.resource, t.key)
}
func (s fromServer) list(q kube.Query) ([]*kube.Object, error) { return s.client.List(s.ctx, q) }

// fromAnyCache asks the server if no running cache covers the read.
type fromAnyCache struct{ *request }

func (s fromAnyCache) get(t target) (*kube.Object, error) {
	return s.client.GetCached(s.ctx, t.resource, t.key, s.keep(t.resource))
}

func (s fromAnyCache) list(q kube.Query) ([]*kube.Object, error) {
	return s.client.ListCached(s.ctx, q)
}

// fromWatch is what the read asks for, of the cache that will run the handler again.
type fromWatch struct {
	*request
	cache *kube.View
}

func (s fromWatch) get(t target) (*kube.Object, error) {
	obj, err := s.cache.Get(s.ctx, t.key)
	if obj == nil && err == nil {
		return nil, kube.NotFound(t.resource, t.key)
	}
	return obj, err
}

func (s fromWatch) list(kube.Query) ([]*kube.Object, error) { return s.cache.List(s.ctx) }
