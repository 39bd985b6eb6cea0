package kube

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/lru"
)

const (
	// rememberedEvents is how many different events are told from new ones. The least recent is forgotten.
	rememberedEvents = 4096
	// An identical event is written eventBurst times, and then once in each eventPause.
	eventBurst = 25
	eventPause = 5 * time.Minute
	// patchRefusalLifetime is how long it takes to notice a newly granted right to patch events.
	patchRefusalLifetime = time.Hour
)

// An eventHistory recognizes the events that a client has recorded before. The zero value is ready for use.
type eventHistory struct {
	// mu guards the rest.
	mu         sync.Mutex
	correlator *record.EventCorrelator
	series     *lru.Cache // identity -> *eventSeries
	refusals   *lru.Cache // namespace -> time.Time at which a patch was forbidden
}

// An eventSeries is the occurrences of one event.
type eventSeries struct {
	// identity is a digest, which keeps the memory small and the event's fields apart.
	identity string
	// turn is held through a write, and guards the rest.
	turn chan struct{}
	// name is that of the latest Event object, or "" if none was made.
	name string
	// written is how many occurrences the server was told of, and earlier how many of those are in other objects.
	written, earlier int32
}

// newCorrelator returns a correlator that paces only identical events. By default it would
// merge those that share a reason, and drop whatever comes after the 25th about an object.
func newCorrelator() *record.EventCorrelator {
	return record.NewEventCorrelatorWithOptions(record.CorrelatorOptions{
		LRUCacheSize: rememberedEvents,
		BurstSize:    eventBurst,
		QPS:          float32(1 / eventPause.Seconds()),
		SpamKeyFunc:  func(e *corev1.Event) string { return e.Message },
		// A group that seems to have one member is never merged.
		KeyFunc: func(*corev1.Event) (group, member string) { return "", "" },
	})
}

// seriesOf returns the series that an event belongs to.
func (h *eventHistory) seriesOf(e *corev1.Event) *eventSeries {
	about := e.InvolvedObject
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", []string{
		e.Namespace, e.Source.Component, e.Type, e.Reason, e.Message,
		about.APIVersion, about.Kind, about.Namespace, about.Name, string(about.UID),
	}))
	identity := string(digest[:])
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.correlator == nil {
		h.correlator = newCorrelator()
		h.series = lru.New(rememberedEvents)
		h.refusals = lru.New(rememberedEvents)
	}
	if known, ok := h.series.Get(identity); ok {
		return known.(*eventSeries)
	}
	s := &eventSeries{identity: identity, turn: make(chan struct{}, 1)}
	h.series.Add(identity, s)
	return s
}

// count adds an occurrence to a series, whose turn the caller holds. It returns
// how many there have been, or due = false if this one is to be held back.
func (h *eventHistory) count(s *eventSeries) (total int32, due bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	// This fails only for a nil event, or one that cannot be JSON.
	result, _ := h.correlator.EventCorrelate(&corev1.Event{Message: s.identity, Count: 1})
	if result.Skip {
		// An event that never reached the server is not a repeat, and its caller needs the error.
		return s.written + 1, s.name == ""
	}
	// The correlator may have forgotten the series a moment before this history does.
	return max(result.Event.Count, s.written+1), true
}

func (h *eventHistory) mayPatch(namespace string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	refused, ok := h.refusals.Get(namespace)
	return !ok || time.Since(refused.(time.Time)) >= patchRefusalLifetime
}

func (h *eventHistory) patchRefused(namespace string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.refusals.Add(strings.Clone(namespace), time.Now())
}
