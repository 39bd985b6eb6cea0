package live

import (
	"context"
	"slices"

	"kite/internal/kube"
)

// owners follows controller references. It lists the metadata of each kind that
// it meets once, rather than ask for each owner.
type owners struct {
	client    *kube.Client
	namespace string
	listed    map[string]bool         // by apiVersion/kind
	objects   map[string]*kube.Object // by UID
}

func newOwners(client *kube.Client, namespace string) *owners {
	return &owners{client, namespace, map[string]bool{}, map[string]*kube.Object{}}
}

// of returns the UIDs of the object's controller, of that one's, and so on. The
// chain ends at an owner that is gone, or with a warning at one that cannot be read.
func (o *owners) of(ctx context.Context, object *kube.Object) (uids []string) {
	for object != nil {
		reference := object.Controller()
		uid := reference.Get("uid").Str
		if uid == "" || slices.Contains(uids, uid) {
			break
		}
		uids = append(uids, uid)
		if kind := reference.Get("apiVersion").Str + "/" + reference.Get("kind").Str; !o.listed[kind] {
			o.listed[kind] = true
			if err := o.list(ctx, kind); err != nil {
				o.client.Options().Log.Warn("cannot follow owner references through "+kind, "error", err)
			}
		}
		object = o.objects[uid]
	}
	return uids
}

func (o *owners) list(ctx context.Context, kind string) error {
	resource, err := o.client.Known(kind)
	if err != nil {
		return err
	}
	objects, err := o.client.ListMetadata(ctx, kube.Query{Resource: resource, Namespace: o.namespace})
	for _, object := range objects {
		o.objects[object.UID] = object
	}
	return err
}
