package schedule

import (
	"slices"
	"time"

	"kite/internal/kube"
)

// Stats count what a scheduler holds.
type Stats struct {
	Objects, Queued, Running int
	// Failing lists, in order of key, the objects whose last pass failed.
	Failing []Failing
}

// Failing is an object whose last pass failed.
type Failing struct {
	Key      kube.Key
	Error    string
	Attempts int
	// Retries says whether a pass is planned, and RetryIn when at the earliest.
	Retries bool
	RetryIn time.Duration
}

// Stats looks at every entry.
func (s *Scheduler[M]) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.config.Clock.Now()
	stats := Stats{Queued: s.queue.waiting(), Running: len(s.running)}
	for _, e := range s.entries {
		if e.holder.present {
			stats.Objects++
		}
		if e.streak.lastError != "" {
			next := e.nextRun()
			stats.Failing = append(stats.Failing, Failing{
				Key: e.key, Error: e.streak.lastError, Attempts: e.streak.failures,
				Retries: next.lane != noLane, RetryIn: max(0, next.at.Sub(now)),
			})
		}
	}
	slices.SortFunc(stats.Failing, func(a, b Failing) int { return a.Key.Compare(b.Key) })
	return stats
}

// Departures returns, in order, the names of the objects whose departure from the watch is yet to be handled.
func (s *Scheduler[M]) Departures() (keys []kube.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.entries {
		if slices.ContainsFunc(e.gone, func(d departure[M]) bool { return !d.stray }) {
			keys = append(keys, e.key)
		}
	}
	slices.SortFunc(keys, kube.Key.Compare)
	return keys
}

// Measure updates the metrics that time alone changes, as it does while all workers are busy.
func (s *Scheduler[M]) Measure() {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.config.Clock.Now()
	s.advance(now)
	if s.queue.waiting() > 0 {
		s.signal()
	}
	var total, longest time.Duration
	for _, t := range s.running {
		total += now.Sub(t.began)
		longest = max(longest, now.Sub(t.began))
	}
	s.config.Meter.Unfinished(total, longest)
}
