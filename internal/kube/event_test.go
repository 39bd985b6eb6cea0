package kube

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An eventSink notes each write of an event as its method and count.
type eventSink struct {
	mu     sync.Mutex
	writes []string
	// refused holds the status code for a method.
	refused map[string]int
}

func (s *eventSink) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writes = append(s.writes, r.Method+" "+gjson.GetBytes(body, "count").Raw)
	if code := s.refused[r.Method]; code != 0 {
		refuse(w, code, "")
		return
	}
	say(w, string(body))
}

// take returns the writes since the last call, and sets what to refuse from now on.
func (s *eventSink) take(refused map[string]int) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	writes := s.writes
	s.writes, s.refused = nil, refused
	return writes
}

type dryRunSupervisor struct{}

func (dryRunSupervisor) MayWrite(w *Write) error        { w.DryRun = true; return nil }
func (dryRunSupervisor) Wrote(*Write, *Object, *Object) {}

func TestRecordOverTime(t *testing.T) {
	about := Parse(`{"apiVersion":"v1","kind":"Pod","metadata":{"namespace":"ns","name":"web"}}`)
	noPatch := map[string]int{http.MethodPatch: http.StatusForbidden}
	// repeat records one event n times at once, and returns the number of errors.
	type repeater func(ctx context.Context, n int) int
	for name, test := range map[string]func(*testing.T, *eventSink, repeater){
		"repeats that were held back are counted later": func(t *testing.T, sink *eventSink, repeat repeater) {
			expect(t, "errors", repeat(t.Context(), 100), 0)
			writes := sink.take(nil)
			expect(t, "writes", fmt.Sprint(len(writes), writes[:2], writes[len(writes)-1:]), "25 [POST 1 PATCH 2] [PATCH 25]")
			time.Sleep(eventPause + time.Second)
			repeat(t.Context(), 2)
			expect(t, "writes after a pause", sink.take(nil), "[PATCH 101]")
		},
		"without the right to patch, the counts add up": func(t *testing.T, sink *eventSink, repeat repeater) {
			sink.take(noPatch)
			expect(t, "errors", repeat(t.Context(), 100), 0)
			expect(t, "writes", len(sink.take(nil)), 26)
			time.Sleep(eventPause + time.Second)
			repeat(t.Context(), 1)
			expect(t, "writes after a pause", sink.take(nil), "[POST 76]")
			time.Sleep(patchRefusalLifetime)
			repeat(t.Context(), 1)
			expect(t, "writes once the right is noticed", sink.take(nil), "[PATCH 77]")
		},
		"an event that never arrives fails each time": func(t *testing.T, sink *eventSink, repeat repeater) {
			sink.take(map[string]int{http.MethodPost: http.StatusForbidden})
			expect(t, "errors", repeat(t.Context(), 40), 40)
			sink.take(nil)
			expect(t, "errors once it may", repeat(t.Context(), 2), 0)
			expect(t, "writes", sink.take(nil), "[POST 1]")
		},
		"dry runs do not count": func(t *testing.T, sink *eventSink, repeat repeater) {
			repeat(Supervise(t.Context(), dryRunSupervisor{}), 40)
			sink.take(nil)
			repeat(t.Context(), 1)
			expect(t, "writes", sink.take(nil), "[POST 1]")
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				sink := new(eventSink)
				c := clientOf(t, sink.serve)
				test(t, sink, func(ctx context.Context, n int) int {
					var all sync.WaitGroup
					failures := make(chan error, n)
					for range n {
						all.Go(func() {
							if _, err := c.Record(ctx, about, Event{Type: "Normal", Reason: "Checked"}); err != nil {
								failures <- err
							}
						})
					}
					all.Wait()
					return len(failures)
				})
			})
		})
	}
}

func TestEventHistoryIsBounded(t *testing.T) {
	var history eventHistory
	for i := range rememberedEvents + 10 {
		history.count(history.seriesOf(newEvent(Parse("{}"), Event{Message: fmt.Sprint(i)}, metav1.Now())))
	}
	expect(t, "series", history.series.Len(), rememberedEvents)
	total, _ := history.count(history.seriesOf(newEvent(Parse("{}"), Event{Message: "0"}, metav1.Now())))
	expect(t, "count of a forgotten event", total, 1)
}
