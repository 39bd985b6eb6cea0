package k8smod

import (
	"errors"

	"go.starlark.net/starlark"

	"kite/internal/kube"
)

func get(r *request) (starlark.Value, error) {
	t, err := r.named(r.String("kind"), r.String("name"))
	if err != nil {
		return nil, err
	}
	cached, err := r.prepareRead(kube.Query{Resource: t.resource, Namespace: t.key.Namespace}, t.key.Name)
	if err != nil {
		return nil, err
	}
	read := r.client.Get
	if cached {
		read = r.client.GetCached
	}
	obj, err := read(r.ctx, t.resource, t.key)
	if r.Bool("missing_ok") {
		err = kube.IgnoreNotFound(err)
	}
	return wrap(obj, err)
}

func list(r *request) (starlark.Value, error) {
	q, err := r.query(r.String("kind"))
	if err != nil {
		return nil, err
	}
	q.Labels, q.Fields = r.String("labels"), r.String("fields")
	cached, err := r.prepareRead(q, "")
	if err != nil {
		return nil, err
	}
	if cached {
		return wrapAll(r.client.ListCached(r.ctx, q))
	}
	return wrapAll(r.client.List(r.ctx, q))
}

// prepareRead starts the watch that the call asks for, and says whether a cache may answer.
func (r *request) prepareRead(q kube.Query, name string) (cached bool, err error) {
	if r.pass == nil {
		if r.Bool("watch") {
			return false, errors.New("watch=True works only in a controller's handler, on its own cluster")
		}
		return false, nil
	}
	r.pass.NoteRead()
	if r.Bool("watch") {
		_, err = r.pass.Watch(r.ctx, q, name)
	}
	return !r.Bool("live"), err
}
