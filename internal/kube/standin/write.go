package standin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/uuid"

	"kite/internal/crd"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// A Request is a write that a client asked for.
type Request struct {
	kube.Write
	// Err is why it was refused, or nil.
	Err error
}

// Requests returns the writes so far, in order, other than dry runs.
func (c *Cluster) Requests() []Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.requests)
}

// Write implements [kube.Backend].
func (c *Cluster) Write(_ context.Context, w *kube.Write) (reply *kube.Object, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if w.Key.Name == "" {
		w.Key.Name = gjson.Get(w.Body, "metadata.generateName").Str + rand.String(5)
	}
	ref := w.Resource.Ref(w.Key)
	next, gone, err := c.nextLocked(w, c.entries[ref])
	if !w.DryRun {
		c.requests = append(c.requests, Request{*w, err})
	}
	switch {
	case err != nil:
		return nil, err
	case w.DryRun:
		return kube.Parse(next), nil
	case gone:
		delete(c.entries, ref)
		return kube.Parse(next), nil
	}
	reply = c.storeLocked(w.Resource, next)
	if w.Verb == kube.Apply {
		c.entries[ref].applied[w.Manager] = w.Body
	}
	return reply, nil
}

// nextLocked returns the object after a write, and whether that is its last version. e is nil if there is no object.
func (c *Cluster) nextLocked(w *kube.Write, e *entry) (next string, gone bool, err error) {
	creates := w.Subresource == "" && (w.Verb == kube.Create || w.Verb == kube.Apply)
	switch {
	case e == nil && creates:
		next, err = c.createdLocked(w)
		return next, false, err
	case e == nil:
		return "", false, kube.NotFound(w.Resource, w.Key)
	case creates && w.Verb == kube.Create:
		return "", false, kube.Explain(apierrors.NewAlreadyExists(w.Resource.GroupResource(), w.Key.Name))
	case w.Verb == kube.Delete, w.Subresource == "eviction":
		next, err = c.deleted(w, e.object)
	default:
		next, err = c.editedLocked(w, e)
	}
	after := kube.Parse(next)
	return next, after.Deleting && len(after.Finalizers()) == 0, err
}

func (c *Cluster) createdLocked(w *kube.Write) (string, error) {
	text, err := c.fitNewLocked(w.Resource, withKey(w.Body, w.Key))
	if err != nil {
		return "", invalid(w.Resource, w.Key, err)
	}
	return c.born(w.Resource, text), nil
}

// fitNewLocked is fitLocked for an object that is created, which loses its status.
func (c *Cluster) fitNewLocked(res *kube.Resource, text string) (string, error) {
	if res.HasStatus {
		fitted, err := c.fitLocked(res, text, partial)
		if err != nil {
			return "", err
		}
		text = rawjson.Delete(fitted, "status")
	}
	return c.fitLocked(res, text, whole)
}

// identityFields are the fields of metadata that a new object gets.
var identityFields = []string{"uid", "creationTimestamp", "generation"}

// born returns an object with the metadata of one that is created now.
func (c *Cluster) born(res *kube.Resource, text string) string {
	text = rawjson.Set(text, "metadata.uid", rawjson.Quote(string(uuid.NewUUID())))
	text = rawjson.Set(text, "metadata.creationTimestamp", rawjson.Encode(metav1.NewTime(c.Now())))
	if hasGenerations(res, text) {
		text = rawjson.Set(text, "metadata.generation", "1")
	}
	return text
}

func hasGenerations(res *kube.Resource, text string) bool {
	return res.Custom() || res.Is("", "pods") || res.Group != "" && gjson.Get(text, "spec").Exists()
}

func (c *Cluster) deleted(w *kube.Write, current *kube.Object) (string, error) {
	if uid := gjson.Get(w.Body, "preconditions.uid"); uid.Exists() && uid.Str != current.UID {
		return "", conflict(w, "the UID in the precondition is another object's")
	}
	if current.Deleting {
		return current.JSON, nil
	}
	text := rawjson.Set(current.JSON, "metadata.deletionTimestamp", rawjson.Encode(metav1.NewTime(c.Now())))
	if current.Generation > 0 {
		text = rawjson.Set(text, "metadata.generation", strconv.FormatInt(current.Generation+1, 10))
	}
	return rawjson.Set(text, "metadata.deletionGracePeriodSeconds", "0"), nil
}

// storeLocked keeps the resource version if nothing has changed.
func (c *Cluster) storeLocked(res *kube.Resource, text string) *kube.Object {
	obj := kube.Parse(text)
	e := c.entries[res.Ref(obj.Key)]
	if e == nil {
		e = &entry{applied: map[string]string{}}
		c.entries[res.Ref(obj.Key)] = e
	} else if len(kube.Changes(e.object, obj)) == 0 && e.object.Generation == obj.Generation {
		return e.object
	}
	c.version++
	e.resource, e.object = res, kube.Parse(rawjson.Set(text, "metadata.resourceVersion", rawjson.Quote(strconv.Itoa(c.version))))
	if crd.IsDefinitions(res) {
		c.installLocked(e.object)
	}
	return e.object
}

func withKey(text string, key kube.Key) string {
	if key.Namespace != "" {
		text = rawjson.Set(text, "metadata.namespace", rawjson.Quote(key.Namespace))
	}
	return rawjson.Set(text, "metadata.name", rawjson.Quote(key.Name))
}

func copyMetadata(to, from string, fields ...string) string {
	for _, field := range fields {
		to = rawjson.Copy(to, from, "metadata."+field)
	}
	return to
}

func invalid(res *kube.Resource, key kube.Key, cause error) error {
	return kube.Explain(&apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusUnprocessableEntity, Reason: metav1.StatusReasonInvalid,
		Message: fmt.Sprintf("%s is invalid: %v", res.Describe(key), cause),
	}})
}

func conflict(w *kube.Write, cause string) error {
	return kube.Explain(apierrors.NewConflict(w.Resource.GroupResource(), w.Key.Name, errors.New(cause)))
}
