package telemetry

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestLastMinuteSlides(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := NewRegistry().Meter("a", 1)
		for _, step := range []struct {
			wait   time.Duration
			result Result
			want   int64
		}{{0, Success, 1}, {0, Skipped, 1}, {59 * time.Second, Error, 2}, {time.Second, Success, 2}, {time.Hour, Skipped, 0}} {
			time.Sleep(step.wait)
			m.End(m.Begin(), step.result)
			if got := m.LastMinute(); got != step.want {
				t.Errorf("%+v: got %d", step, got)
			}
		}
	})
}

// Dashboards name these bounds, and a sum over several programs needs the same in each.
func TestReconcileBucketsAreServed(t *testing.T) {
	registry := NewRegistry()
	registry.Meter("a", 1)
	served := httptest.NewRecorder()
	registry.Handler().ServeHTTP(served, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, bound := range []string{"0.001", "0.15", "0.45", "0.9", "1.75", "4.5", "9", "25", "60"} {
		if want := `controller_runtime_reconcile_time_seconds_bucket{controller="a",le="` + bound + `"}`; !strings.Contains(served.Body.String(), want) {
			t.Errorf("%s is not served", want)
		}
	}
}

// BenchmarkPass is what metrics add to a pass, apart from the queue's own.
func BenchmarkPass(b *testing.B) {
	m := NewRegistry().Meter("a", 1)
	b.ReportAllocs()
	for b.Loop() {
		m.End(m.Begin(), Success)
	}
}
