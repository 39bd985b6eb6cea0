package kube

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"

	"kite/internal/kube/rawjson"
)

// draftVersion is the resource version of an object that only a dry run has created.
const draftVersion = "0"

// A rehearsal is one write of a dry run, and the state of its object.
type rehearsal struct {
	client *Client
	Write
	draftState
	// earlier is the last apply of the write's manager, if any.
	earlier string
}

// rehearse sends a write as a server-side dry run, and adds its result to the preview.
func (c *Client) rehearse(ctx context.Context, w Write) (*Object, error) {
	p := c.options.Preview
	if w.Key.Name == "" {
		w.Key.Name = gjson.Get(w.Body, "metadata.generateName").Str + strings.ToLower(rand.Text()[:5])
		w.Body = rawjson.Set(w.Body, "metadata.name", rawjson.Quote(w.Key.Name))
	}
	d := c.draft(w.Resource, w.Key)
	d.writing.Lock()
	defer d.writing.Unlock()
	real, err := c.rehearsalBase(ctx, &w)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	if !d.written || w.Verb != Create || w.Subresource != "" {
		d.follow(real)
	}
	r := &rehearsal{c, w, d.draftState, d.applied[w.Manager]}
	p.mu.Unlock()

	reply, err := r.run(ctx)
	if err != nil {
		return nil, err
	}
	if r.result != nil && r.result.gone() {
		r.result = nil
	}
	if w.Verb == Apply && w.Subresource == "" {
		d.applied[w.Manager] = w.Body
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if d.draftState, d.written = r.draftState, true; !d.unseen {
		d.unseen, p.unseen = true, append(p.unseen, d)
	}
	if r.real == nil && r.result != nil && w.Resource.Is("apiextensions.k8s.io", "customresourcedefinitions") {
		p.kinds[c.config.Host] = append(p.kinds[c.config.Host], ResourcesOf(r.result)...)
	}
	return reply, nil
}

// rehearsalBase returns the server's version of the object that a write is to change.
func (c *Client) rehearsalBase(ctx context.Context, w *Write) (*Object, error) {
	if w.Verb == Create && w.Subresource == "" {
		return nil, nil
	}
	real, err := c.getReal(ctx, w.Resource, w.Key)
	if apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("a dry run has to read what it would change: %w", err)
	}
	return real, err
}

// run leaves the object's next version in result, and returns the reply that the server would give.
func (r *rehearsal) run(ctx context.Context) (*Object, error) {
	switch {
	case r.Verb == Create && r.Subresource == "" && r.written && r.result != nil:
		return nil, Explain(apierrors.NewAlreadyExists(r.Resource.GroupResource(), r.Key.Name))
	case r.result == nil && r.Subresource == "" && (r.Verb == Create || r.Verb == Apply):
		return r.create(ctx)
	case r.result == nil:
		return nil, NotFound(r.Resource, r.Key)
	case r.Verb == Delete, r.Subresource == "eviction":
		return r.remove(ctx)
	case r.Subresource == "scale":
		return r.scale(ctx)
	case r.Verb == Create:
		return r.client.transmit(ctx, &r.Write)
	}
	next, err := r.edit(ctx)
	if err == nil {
		r.result = next
	}
	return next, err
}

// invented reports whether the result is not the object that the server has under its name.
func (r *rehearsal) invented() bool { return r.result.UID != uidOf(r.real) }

func (r *rehearsal) create(ctx context.Context) (_ *Object, err error) {
	if r.result, err = r.tryAsNew(ctx, r.Write); err != nil {
		return nil, err
	}
	text := rawjson.Set(r.result.JSON, "metadata.uid", rawjson.Quote(string(uuid.NewUUID())))
	r.result = r.result.with(rawjson.Set(text, "metadata.resourceVersion", rawjson.Quote(draftVersion)))
	return r.result, nil
}

// tryAsNew has the server make an object of the write's body. Where the server
// lacks what the dry run has done before, the body has to stand for its answer.
func (r *rehearsal) tryAsNew(ctx context.Context, w Write) (*Object, error) {
	if w.Body = rawjson.Delete(w.Body, "metadata.uid"); r.real != nil || w.Verb == Create {
		w.Verb, w.Body = Create, rawjson.Delete(w.Body, "metadata.resourceVersion")
	}
	if r.client.draftKind(w.Resource) {
		r.unchecked = "its CRD is not installed yet"
	} else if reply, err := r.client.transmit(ctx, &w); err == nil {
		return reply, nil
	} else if r.real != nil && apierrors.IsAlreadyExists(err) {
		r.unchecked = "the object that it replaces still exists"
	} else if missing := r.client.missedByServer(err); missing != "" {
		r.unchecked = missing + " does not exist yet"
	} else {
		return nil, err
	}
	if w.Key.Namespace != "" {
		w.Body = rawjson.Set(w.Body, "metadata.namespace", rawjson.Quote(w.Key.Namespace))
	}
	return Parse(rawjson.Set(w.Body, "metadata.generation", "1")), nil
}

func (r *rehearsal) remove(ctx context.Context) (reply *Object, err error) {
	if reply = r.result; !r.invented() {
		if reply, err = r.client.transmit(ctx, &r.Write); err != nil {
			return nil, err
		}
	}
	if len(r.result.Finalizers()) == 0 {
		r.result = nil
	} else if !r.result.Deleting {
		since := cmp.Or(reply.Meta("deletionTimestamp").Raw, rawjson.Encode(metav1.Now()))
		r.result = r.result.with(merged(r.result.JSON, `{"metadata":{"deletionGracePeriodSeconds":0,"deletionTimestamp":`+since+`}}`))
	}
	return reply, nil
}

// scale takes the replicas to be in spec.replicas, as for all built-in kinds.
func (r *rehearsal) scale(ctx context.Context) (reply *Object, err error) {
	if reply = Parse(r.Body); !r.invented() {
		if reply, err = r.client.transmit(ctx, &r.Write); err != nil {
			return nil, err
		}
	}
	r.result = r.result.with(rawjson.Set(r.result.JSON, "spec.replicas", cmp.Or(reply.Get("spec.replicas").Raw, "0")))
	return reply, nil
}

// edit returns the result of a patch or an apply.
func (r *rehearsal) edit(ctx context.Context) (*Object, error) {
	if !r.written {
		return r.client.transmit(ctx, &r.Write)
	}
	if version := gjson.Get(r.Body, "metadata.resourceVersion").Str; version != "" && version != r.result.ResourceVersion {
		return nil, Explain(apierrors.NewConflict(r.Resource.GroupResource(), r.Key.Name, errors.New("the object has been modified")))
	}
	if r.Verb == Apply {
		return r.reapply(ctx)
	}
	text, err := r.patchLocally()
	if err != nil {
		return nil, Explain(apierrors.NewGenericServerResponse(422, "patch", r.Resource.GroupResource(), r.Key.Name, err.Error(), 0, true))
	}
	// The server is asked for the sum of the writes so far.
	w, next := r.Write, r.result.with(text)
	switch {
	case !r.invented():
		w.Verb, w.Body = MergePatch, mergeDiff(r.real.JSON, rawjson.Set(text, "metadata.resourceVersion", rawjson.Quote(r.real.ResourceVersion)))
		next, err = r.client.transmit(ctx, &w)
	case r.Subresource == "":
		w.Verb, w.Body = Create, text
		next, err = r.tryAsNew(ctx, w)
	}
	if err != nil {
		return nil, err
	}
	return r.within(next.JSON), nil
}

// within returns the result with as much of text as the write's endpoint can change.
func (r *rehearsal) within(text string) *Object {
	switch {
	case r.Subresource == "status":
		text = copyPath(r.result.JSON, text, "status")
	case r.Resource.HasStatus:
		text = copyPath(text, r.result.JSON, "status")
	}
	for _, path := range []string{"metadata.uid", "metadata.resourceVersion", "metadata.deletionTimestamp", "metadata.deletionGracePeriodSeconds"} {
		text = copyPath(text, r.result.JSON, path)
	}
	return r.result.with(text)
}

func copyPath(to, from, path string) string {
	if value := gjson.Get(from, path); value.Exists() {
		return rawjson.Set(to, path, value.Raw)
	}
	return rawjson.Delete(to, path)
}

func (r *rehearsal) patchLocally() (string, error) {
	current, patch := []byte(r.result.JSON), []byte(r.Body)
	var next []byte
	var err error
	switch r.Verb {
	case JSONPatch:
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(patch); err == nil {
			next, err = operations.Apply(current)
		}
	case StrategicPatch:
		shape, unknown := scheme.Scheme.New(schema.GroupVersionKind{Group: r.Resource.Group, Version: r.Resource.Version, Kind: r.Resource.Kind})
		if unknown != nil {
			return "", errors.New("only built-in kinds take a strategic merge patch")
		}
		next, err = strategicpatch.StrategicMergePatch(current, patch, shape)
	default:
		next, err = jsonpatch.MergePatch(current, patch)
	}
	if err != nil && r.Resource.Is("", "secrets") {
		err = errors.New("the patch does not fit the Secret")
	}
	return string(next), err
}

// reapply lays an apply over earlier writes. Only the server knows who owns
// which field, so its answer decides those that this manager names or named.
func (r *rehearsal) reapply(ctx context.Context) (reply *Object, err error) {
	text := r.result.JSON
	switch {
	case !r.invented():
		if reply, err = r.client.transmit(ctx, &r.Write); err == nil {
			text = merged(text, mergeDiff(r.real.JSON, reply.JSON))
		}
	case r.Subresource == "" && r.earlier != "":
		reply, err = r.tryAsNew(ctx, r.Write)
	default:
		reply = Parse(merged(text, r.Body))
	}
	if err != nil {
		return nil, err
	}
	for _, body := range []string{r.earlier, r.Body} {
		text = copyNamed(text, reply.JSON, gjson.Parse(body), "")
	}
	next := r.within(text)
	next.Applied, next.AppliedBy = cmp.Or(reply.Applied, next.Applied), cmp.Or(reply.AppliedBy, next.AppliedBy)
	return next, nil
}

// copyNamed copies the values at the paths of a mapping's leaves.
func copyNamed(to, from string, names gjson.Result, prefix string) string {
	for key, value := range names.Map() {
		if path := prefix + gjson.Escape(key); value.IsObject() {
			to = copyNamed(to, from, value, path+".")
		} else {
			to = copyPath(to, from, path)
		}
	}
	return to
}
