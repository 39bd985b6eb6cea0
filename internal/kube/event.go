package kube

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

// Record creates an event, or raises the count of an identical one. After 25
// repeats it writes one every five minutes, which counts those in between.
// It needs no right but create: where it may not patch, a repeat is a new object.
// Of the result, rely only on what names the event.
// A terminating namespace takes no event, and that is no error: it must not hold up a finalizer.
func (c *Client) Record(ctx context.Context, about *Object, e Event) (*Object, error) {
	event := newEvent(about, e, metav1.NewTime(c.now()))
	if supervisor := SupervisorOf(ctx); supervisor != nil {
		// A write that is refused, or made a dry run, must not count as an occurrence.
		w := eventCreation(event)
		if err := supervisor.MayWrite(&w); err != nil {
			return nil, err
		}
		if w.DryRun {
			return c.createEvent(ctx, event)
		}
	}
	series := c.events.seriesOf(event)
	select {
	case series.turn <- struct{}{}:
		defer func() { <-series.turn }()
		return c.recordInSeries(ctx, series, event)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// recordInSeries records one occurrence. The caller holds the series' turn.
func (c *Client) recordInSeries(ctx context.Context, series *eventSeries, event *corev1.Event) (*Object, error) {
	total, due := c.events.count(series)
	if !due {
		event.Name = series.name
		return Parse(rawjson.Encode(event)), nil
	}
	if series.name != "" && c.events.mayPatch(event.Namespace) {
		patch := fmt.Sprintf(`{"count":%d,"lastTimestamp":%s}`, total-series.earlier, rawjson.Encode(event.LastTimestamp))
		_, err := c.Write(ctx, Write{Verb: MergePatch, Resource: Events, Key: Key{event.Namespace, series.name}, Body: patch})
		switch {
		case err == nil:
			series.written = total
			event.Name = series.name
			return Parse(rawjson.Encode(event)), nil
		case apierrors.IsForbidden(err):
			c.events.patchRefused(event.Namespace)
		case apierrors.IsNotFound(err):
			// The server drops an event after an hour.
		default:
			return nil, err
		}
	}
	event.Count = total - series.written
	created, err := c.createEvent(ctx, event)
	if err == nil {
		series.name = event.Name
		series.earlier = series.written
		series.written = total
	}
	return created, err
}

func (c *Client) createEvent(ctx context.Context, event *corev1.Event) (*Object, error) {
	w := eventCreation(event)
	created, err := c.Write(ctx, w)
	if NamespaceIsTerminating(err) {
		return Parse(w.Body), nil
	}
	return created, err
}

func eventCreation(event *corev1.Event) Write {
	return Write{Verb: Create, Resource: Events, Key: Key{event.Namespace, event.Name}, Body: rawjson.Encode(event)}
}

// newEvent returns the first occurrence of an event, under a new name.
func newEvent(about *Object, e Event, now metav1.Time) *corev1.Event {
	// Some kinds allow names that an event cannot have.
	prefix := about.Name
	if len(prefix) > 200 || len(validation.IsDNS1123Subdomain(prefix)) > 0 {
		prefix = strings.ToLower(about.Get("kind").Str)
	}
	event := &corev1.Event{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cmp.Or(e.Namespace, about.Namespace, metav1.NamespaceDefault),
			Name:      prefix + "." + strings.ToLower(rand.Text()[:16]),
		},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: about.Get("apiVersion").Str, Kind: about.Get("kind").Str,
			Namespace: about.Namespace, Name: about.Name, UID: types.UID(about.UID), ResourceVersion: about.serverVersion(),
		},
		Type: e.Type, Reason: e.Reason, Message: Truncate(e.Message, maxEventMessage),
		Source: corev1.EventSource{Component: e.Source}, Count: 1, FirstTimestamp: now, LastTimestamp: now,
	}
	if event.Namespace != cmp.Or(about.Namespace, metav1.NamespaceDefault) {
		allowElsewhere(event)
	}
	return event
}

// allowElsewhere makes the server accept an event that is not in its object's namespace.
func allowElsewhere(event *corev1.Event) {
	if event.InvolvedObject.Namespace == "" {
		// A reference with no namespace confines its event to default and kube-system.
		event.InvolvedObject.Namespace = event.Namespace
		return
	}
	// The two namespaces may differ only in an event that has the fields of events.k8s.io.
	event.EventTime = metav1.NewMicroTime(event.FirstTimestamp.Time)
	event.ReportingController, event.ReportingInstance, event.Action = event.Source.Component, event.Source.Component, event.Reason
}

// Truncate cuts text to at most limit bytes, at a character boundary.
func Truncate(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-3], "") + "..."
}
