package preview

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"kite/internal/crd"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// A write is one write in progress, with a copy of its entry's state. It needs no lock.
type write struct {
	backend *backend
	kube.Write
	state
	// earlier is the last apply of the write's manager, if any.
	earlier string
}

// Write sends a write as a server-side dry run, and keeps its result.
func (b *backend) Write(ctx context.Context, request *kube.Write) (*kube.Object, error) {
	if request.DryRun {
		return b.server.Write(ctx, request)
	}
	if request.Resource == kube.Events && request.Verb == kube.MergePatch {
		// This counts a repeat of an event that the preview has shown, and has not kept.
		return kube.Parse(request.Body), nil
	}
	w := &write{backend: b, Write: *request}
	if w.Key.Name == "" {
		w.Key.Name = gjson.Get(w.Body, "metadata.generateName").Str + strings.ToLower(rand.Text()[:5])
		w.Body = rawjson.Set(w.Body, "metadata.name", rawjson.Quote(w.Key.Name))
	}
	e := b.entry(w.Resource, w.Key)
	e.writing.Lock()
	defer e.writing.Unlock()
	if err := w.begin(ctx, e); err != nil {
		return nil, err
	}
	reply, err := w.run(ctx)
	if err != nil {
		return nil, err
	}
	w.commit(e)
	return reply, nil
}

// dryRun is the only way in which a preview's own writes reach the server.
func (b *backend) dryRun(ctx context.Context, w kube.Write) (*kube.Object, error) {
	w.DryRun = true
	return b.server.Write(ctx, &w)
}

func (w *write) createsObject() bool { return w.Verb == kube.Create && w.Subresource == "" }

// begin brings the entry up to date with the server, and copies its state. The caller holds e.writing.
func (w *write) begin(ctx context.Context, e *entry) (err error) {
	var real *kube.Object
	if !w.createsObject() {
		real, err = w.backend.getReal(ctx, w.Resource, w.Key)
	}
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("a dry run has to read what it would change: %w", err)
	}
	if err != nil {
		return err
	}
	p := w.backend.preview
	p.mu.Lock()
	defer p.mu.Unlock()
	if !e.written || !w.createsObject() {
		e.followLocked(real)
	}
	w.state = e.state
	w.earlier = e.applied[w.Manager]
	return nil
}

// commit puts the write's result in the entry. The caller holds e.writing.
func (w *write) commit(e *entry) {
	if w.result != nil && w.result.Gone() {
		w.result = nil
	}
	if w.Verb == kube.Apply && w.Subresource == "" {
		e.applied[w.Manager] = w.Body
	}
	p, host := w.backend.preview, w.backend.host
	p.mu.Lock()
	defer p.mu.Unlock()
	e.state = w.state
	e.written = true
	if !e.unreported {
		e.unreported = true
		p.unreported = append(p.unreported, e)
	}
	if w.real == nil && w.result != nil && crd.IsDefinitions(w.Resource) {
		p.kinds[host] = append(p.kinds[host], kube.ResourcesOf(w.result)...)
	}
}

// run leaves the object's next version in result, and returns the reply that the server would give.
func (w *write) run(ctx context.Context) (*kube.Object, error) {
	switch {
	case w.createsObject() && w.written && w.result != nil:
		return nil, kube.Explain(apierrors.NewAlreadyExists(w.Resource.GroupResource(), w.Key.Name))
	case w.result == nil && w.Subresource == "" && (w.Verb == kube.Create || w.Verb == kube.Apply):
		return w.create(ctx)
	case w.result == nil:
		return nil, kube.NotFound(w.Resource, w.Key)
	case w.Verb == kube.Delete, w.Subresource == "eviction":
		return w.remove(ctx)
	case w.Subresource == "scale":
		return w.scale(ctx)
	case w.Verb == kube.Create:
		return w.backend.dryRun(ctx, w.Write)
	}
	next, err := w.edit(ctx)
	if err == nil {
		w.result = next
	}
	return next, err
}

// invented reports whether the result is not the object that the server has under its name.
func (w *write) invented() bool { return w.result.UID != uidOf(w.real) }

// replyOr returns the server's reply to the write, or standIn if the server lacks the object.
func (w *write) replyOr(ctx context.Context, standIn *kube.Object) (*kube.Object, error) {
	if w.invented() {
		return standIn, nil
	}
	return w.backend.dryRun(ctx, w.Write)
}

func (w *write) create(ctx context.Context) (*kube.Object, error) {
	created, err := w.tryAsNew(ctx, w.Write)
	if err != nil {
		return nil, err
	}
	text := rawjson.Set(created.JSON, "metadata.uid", rawjson.Quote(string(uuid.NewUUID())))
	w.result = edited(created, rawjson.Set(text, "metadata.resourceVersion", rawjson.Quote(inventedVersion)))
	return w.result, nil
}

// tryAsNew has the server make an object of the request's body. Where the server
// lacks what the preview has done before, the body has to stand for its answer.
func (w *write) tryAsNew(ctx context.Context, request kube.Write) (*kube.Object, error) {
	request.Body = rawjson.Delete(request.Body, "metadata.uid")
	if w.real != nil || request.Verb == kube.Create {
		request.Verb = kube.Create
		request.Body = rawjson.Delete(request.Body, "metadata.resourceVersion")
	}
	if w.backend.inventedKind(w.Resource) {
		w.unchecked = "its CRD is not installed yet"
	} else if reply, err := w.backend.dryRun(ctx, request); err == nil {
		return reply, nil
	} else if w.real != nil && apierrors.IsAlreadyExists(err) {
		w.unchecked = "the object that it replaces still exists"
	} else if missing := w.backend.missedByServer(err); missing != "" {
		w.unchecked = missing + " does not exist yet"
	} else {
		return nil, err
	}
	if w.Key.Namespace != "" {
		request.Body = rawjson.Set(request.Body, "metadata.namespace", rawjson.Quote(w.Key.Namespace))
	}
	return kube.Parse(rawjson.Set(request.Body, "metadata.generation", "1")), nil
}

// missedByServer returns the object that an error calls missing, if the preview has created it.
func (b *backend) missedByServer(err error) string {
	b.preview.mu.Lock()
	defer b.preview.mu.Unlock()
	for at, entries := range b.preview.entries {
		for key, e := range entries {
			if at.host != b.host || e.real != nil || e.result == nil {
				continue
			}
			for _, kind := range []string{e.resource.String(), e.resource.Plural, strings.ToLower(e.resource.Kind)} {
				if strings.Contains(err.Error(), kind+" "+rawjson.Quote(key.Name)+" not found") {
					return e.resource.Describe(key)
				}
			}
		}
	}
	return ""
}

func (w *write) remove(ctx context.Context) (*kube.Object, error) {
	reply, err := w.replyOr(ctx, w.result)
	if err != nil {
		return nil, err
	}
	if len(w.result.Finalizers()) == 0 {
		w.result = nil
	} else if !w.result.Deleting {
		since := cmp.Or(reply.Meta("deletionTimestamp").Raw, rawjson.Encode(metav1.Now()))
		marks := `{"metadata":{"deletionGracePeriodSeconds":0,"deletionTimestamp":` + since + `}}`
		w.result = edited(w.result, merged(w.result.JSON, marks))
	}
	return reply, nil
}

// scale takes the replicas to be in spec.replicas, as for all built-in kinds.
func (w *write) scale(ctx context.Context) (*kube.Object, error) {
	reply, err := w.replyOr(ctx, kube.Parse(w.Body))
	if err != nil {
		return nil, err
	}
	w.result = edited(w.result, rawjson.Set(w.result.JSON, "spec.replicas", cmp.Or(reply.Get("spec.replicas").Raw, "0")))
	return reply, nil
}
