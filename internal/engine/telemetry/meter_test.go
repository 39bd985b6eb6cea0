package telemetry

import (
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

// BenchmarkPass is what metrics add to a pass, apart from the queue's own.
func BenchmarkPass(b *testing.B) {
	m := NewRegistry().Meter("a", 1)
	b.ReportAllocs()
	for b.Loop() {
		m.End(m.Begin(), Success)
	}
}
