package preview

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"kite/internal/kube"
)

func (b *backend) Get(ctx context.Context, res *kube.Resource, key kube.Key) (*kube.Object, error) {
	real, err := b.getReal(ctx, res, key)
	if err != nil {
		return nil, err
	}
	if obj := b.Amend(kube.Query{Resource: res}, key, real); obj != nil {
		return obj, nil
	}
	return nil, kube.NotFound(res, key)
}

// getReal returns the server's own version of an object, or nil.
func (b *backend) getReal(ctx context.Context, res *kube.Resource, key kube.Key) (*kube.Object, error) {
	if b.inventedKind(res) {
		return nil, nil
	}
	obj, err := b.server.Get(ctx, res, key)
	return obj, kube.IgnoreNotFound(err)
}

func (b *backend) List(ctx context.Context, q kube.Query, form kube.Form) ([]*kube.Object, string, error) {
	if b.inventedKind(q.Resource) {
		return b.AmendAll(q, kube.Scope{}, nil), inventedVersion, nil
	}
	real, resourceVersion, err := b.server.List(ctx, q, form)
	if err != nil {
		return nil, "", err
	}
	return b.AmendAll(q, kube.Scope{}, real), resourceVersion, nil
}

// Watch gives no events for a kind that only the preview has.
func (b *backend) Watch(ctx context.Context, q kube.Query, options metav1.ListOptions) (watch.Interface, error) {
	if b.inventedKind(q.Resource) {
		return watch.NewProxyWatcher(make(chan watch.Event)), nil
	}
	return b.server.Watch(ctx, q, options)
}

func (b *backend) Amend(q kube.Query, key kube.Key, found *kube.Object) *kube.Object {
	b.preview.mu.Lock()
	defer b.preview.mu.Unlock()
	return b.preview.entries[b.collection(q.Resource)][key].amendLocked(q, found)
}

func (b *backend) AmendAll(q kube.Query, scope kube.Scope, found []*kube.Object) []*kube.Object {
	b.preview.mu.Lock()
	defer b.preview.mu.Unlock()
	byKey := make(map[kube.Key]*kube.Object, len(found))
	for _, obj := range found {
		byKey[obj.Key] = obj
	}
	for key, e := range b.preview.entries[b.collection(q.Resource)] {
		if byKey[key] != nil || e.result != nil && scope.Includes(e.result) {
			byKey[key] = e.amendLocked(q, byKey[key])
		}
	}
	var objects []*kube.Object
	for _, obj := range byKey {
		if obj != nil && scope.Includes(obj) {
			objects = append(objects, obj)
		}
	}
	slices.SortFunc(objects, func(a, b *kube.Object) int { return a.Compare(b.Key) })
	return objects
}

func (b *backend) Previewed(res *kube.Resource, key kube.Key) bool {
	b.preview.mu.Lock()
	defer b.preview.mu.Unlock()
	e := b.preview.entries[b.collection(res)][key]
	return e != nil && e.written && (e.real == nil || e.result == nil || len(kube.Changes(e.real, e.result)) > 0)
}

func (b *backend) PreviewedKinds() kube.Catalog {
	b.preview.mu.Lock()
	defer b.preview.mu.Unlock()
	return b.preview.kinds[b.host]
}

// inventedKind reports whether only the preview has the resource's CRD.
func (b *backend) inventedKind(res *kube.Resource) bool {
	return slices.Contains(b.PreviewedKinds(), res)
}
