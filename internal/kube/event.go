package kube

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"kite/internal/kube/rawjson"
)

// Events is the resource that [Client.Record] writes.
var Events = &Resource{Version: "v1", Kind: "Event", Plural: "events", Namespaced: true}

// An Event is a note about an object that kubectl describe shows.
type Event struct {
	Type, Reason, Message string
	// Source names who reports it.
	Source string
	// Namespace overrides the object's. Events about cluster-scoped objects go to "default".
	Namespace string
}

// maxEventMessage is the limit of the events.k8s.io API, which shows the same objects.
const maxEventMessage = 1024

// Record creates an event. It needs no right but create. A terminating namespace
// takes none, and that is no error: it must not hold up a finalizer.
func (c *Client) Record(ctx context.Context, about *Object, e Event) (*Object, error) {
	// Some kinds allow names that an event cannot have.
	prefix := about.Name
	if len(prefix) > 200 || len(validation.IsDNS1123Subdomain(prefix)) > 0 {
		prefix = strings.ToLower(about.Get("kind").Str)
	}
	key := Key{cmp.Or(e.Namespace, about.Namespace, metav1.NamespaceDefault), prefix + "." + strings.ToLower(rand.Text()[:16])}
	now := metav1.Now()
	body := rawjson.Encode(corev1.Event{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: about.Get("apiVersion").Str, Kind: about.Get("kind").Str,
			Namespace: about.Namespace, Name: about.Name, UID: types.UID(about.UID), ResourceVersion: about.ResourceVersion,
		},
		Type: e.Type, Reason: e.Reason, Message: Truncate(e.Message, maxEventMessage),
		Source: corev1.EventSource{Component: e.Source}, Count: 1, FirstTimestamp: now, LastTimestamp: now,
	})
	event, err := c.Write(ctx, Write{Verb: Create, Resource: Events, Key: key, Body: body})
	if NamespaceIsTerminating(err) {
		return Parse(body), nil
	}
	return event, err
}

// Truncate cuts text to at most limit bytes, at a character boundary.
func Truncate(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-3], "") + "..."
}
