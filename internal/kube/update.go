package kube

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/kube/rawjson"
)

// maxConflicts is how often Update starts again before it gives up.
const maxConflicts = 8

// Update sends the merge patch that edit makes for obj, on condition that obj
// is still current. If it is not, Update reads it again and repeats. An empty
// patch sends nothing. It returns the latest version of the object.
func (c *Client) Update(ctx context.Context, res *Resource, obj *Object, subresource string, edit func(current *Object) (string, error)) (*Object, error) {
	for conflicts := 0; ; conflicts++ {
		patch, err := edit(obj)
		if patch == "" || err != nil {
			return obj, err
		}
		patch = rawjson.Set(patch, "metadata.resourceVersion", rawjson.Quote(obj.serverVersion()))
		reply, err := c.Write(ctx, Write{Verb: MergePatch, Resource: res, Key: obj.Key, Subresource: subresource, Body: patch})
		if !apierrors.IsConflict(err) || conflicts == maxConflicts {
			return reply, err
		}
		obj, err = c.Current(ctx, res, obj)
		if err != nil {
			return nil, err
		}
	}
}

// FinalizerPatch returns the merge patch that adds or removes one finalizer, or
// "" if there is nothing to do. It replaces the list, so it is for [Client.Update].
func FinalizerPatch(obj *Object, name string, present bool) string {
	finalizers := obj.Finalizers()
	switch {
	case slices.Contains(finalizers, name) == present:
		return ""
	case present:
		finalizers = append(finalizers, name)
	default:
		finalizers = slices.DeleteFunc(finalizers, func(other string) bool { return other == name })
	}
	return rawjson.Set("{}", "metadata.finalizers", rawjson.Encode(finalizers))
}
