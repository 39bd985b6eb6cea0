package schedule

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"kite/internal/kube"
)

// Config describes a controller to its scheduler. Its functions are called with
// the scheduler's lock held, so they must not block or call the scheduler.
type Config struct {
	Clock clock.Clock
	Meter Meter

	// Handles has the events for which there is a handler.
	Handles map[Event]bool
	// Matters is the filter of updates.
	Matters func(old, obj *kube.Object) bool
	// NeedsWork reports whether a version needs a pass even if no handler wants it.
	NeedsWork func(obj *kube.Object) bool
	// Forget is told when an object has departed.
	Forget func(kube.Key)
	// FollowsDepartures asks for a job for each departure, even with no handler for Deleted.
	FollowsDepartures bool
	// KeepsOld asks for [Job.Old].
	KeepsOld bool

	// Poll, Resync and Debounce are off at zero.
	Poll, Resync, Debounce time.Duration
	// Backoff is the delay after a first failure.
	Backoff time.Duration
	// MaxRetries is negative for no limit.
	MaxRetries int
}

// A Meter takes the queue's metrics.
type Meter interface {
	Queued()
	Depth(waiting int)
	Waited(time.Duration)
	Worked(time.Duration)
	Unfinished(total, longest time.Duration)
	Retry()
}

// A Scheduler collects what happens to objects, and hands out jobs once it is started.
type Scheduler[M any] struct {
	config Config
	// wake tells one waiting worker to look again.
	wake chan struct{}

	// mu guards the rest, and all entries. Exported methods take it; all others need it held.
	mu       sync.Mutex
	phase    phase
	entries  map[kube.Key]*entry[M]
	running  map[kube.Key]*turn
	queue    *queue
	resyncAt time.Time
}

type phase int

const (
	collecting phase = iota
	started
	closed
)

// New returns a scheduler that only collects.
func New[M any](config Config) *Scheduler[M] {
	return &Scheduler[M]{
		config:  config,
		wake:    make(chan struct{}, 1),
		entries: map[kube.Key]*entry[M]{},
		running: map[kube.Key]*turn{},
		queue:   newQueue(config.Meter),
	}
}

// Start queues what has collected so far, as the backlog.
func (s *Scheduler[M]) Start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.phase = started
	s.resyncAt = s.config.Clock.Now().Add(s.config.Resync)
	for _, e := range s.sortedEntries() {
		e.wish.lane = min(e.wish.lane, backlog)
		s.place(e)
	}
}

// Started reports whether jobs are being handed out.
func (s *Scheduler[M]) Started() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.phase == started
}

// Knows reports whether the scheduler has an object, or a departure, under a key.
func (s *Scheduler[M]) Knows(key kube.Key) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries[key] != nil
}

// TakeAll is the alternative to Start: it returns a job for all that has collected,
// and the scheduler takes no more notice of anything. These jobs need no Done.
func (s *Scheduler[M]) TakeAll() (jobs []Job[M]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.phase = closed
	for _, e := range s.sortedEntries() {
		for range e.gone {
			jobs = append(jobs, e.job(s.config.Handles, false))
			e.gone = e.gone[1:]
		}
		if e.holder.present && e.wish.lane != noLane {
			jobs = append(jobs, e.job(s.config.Handles, false))
		}
	}
	return jobs
}

func (s *Scheduler[M]) sortedEntries() []*entry[M] {
	return slices.SortedFunc(maps.Values(s.entries), func(a, b *entry[M]) int { return a.key.Compare(b.key) })
}

// Next waits for a job, which must end with [Scheduler.Done]. It returns false once ctx has ended.
func (s *Scheduler[M]) Next(ctx context.Context) (Job[M], bool) {
	for ctx.Err() == nil {
		job, found, lookAgain := s.TryNext()
		if found {
			return job, true
		}
		s.await(ctx, lookAgain)
	}
	return Job[M]{}, false
}

// await needs no lock.
func (s *Scheduler[M]) await(ctx context.Context, until time.Time) {
	var alarm <-chan time.Time
	if !until.IsZero() {
		timer := s.config.Clock.NewTimer(until.Sub(s.config.Clock.Now()))
		defer timer.Stop()
		alarm = timer.C()
	}
	select {
	case <-s.wake:
	case <-alarm:
	case <-ctx.Done():
	}
}

// TryNext is Next without the wait. If there is no job, lookAgain is when the clock may bring one, or zero.
func (s *Scheduler[M]) TryNext() (job Job[M], found bool, lookAgain time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.config.Clock.Now()
	s.advance(now)
	key, found := s.queue.pop(now)
	if !found {
		return job, false, s.nextAlarm(now)
	}
	// This worker may be the only one that was waiting for the next alarm.
	s.signal()

	e := s.entries[key]
	due := e.next.lane != noLane && !e.next.at.After(now)
	job = e.job(s.config.Handles, due)
	job.RetriesConflicts = e.streak.failures < quietConflicts
	e.running = &turn{began: now, wish: e.wish, due: due}
	e.wish = wish{}
	s.running[key] = e.running
	return job, true, time.Time{}
}

func (s *Scheduler[M]) resyncs() bool { return s.phase == started && s.config.Resync > 0 }

func (s *Scheduler[M]) nextAlarm(now time.Time) time.Time {
	alarm := s.queue.nextAlarm(now)
	if s.resyncs() && (alarm.IsZero() || s.resyncAt.Before(alarm)) {
		return s.resyncAt
	}
	return alarm
}

// advance queues what the clock has brought.
func (s *Scheduler[M]) advance(now time.Time) {
	s.queue.advance(now)
	if !s.resyncs() || s.resyncAt.After(now) {
		return
	}
	s.resyncAt = now.Add(s.config.Resync)
	for _, e := range s.entries {
		inBackoff := e.streak.failures > 0 && e.next.lane != noLane
		if e.holder.present && !inBackoff && e.running == nil {
			e.wish.resync = true
			e.wish.lane = max(e.wish.lane, backlog)
			s.place(e)
		}
	}
}

func (s *Scheduler[M]) entryFor(key kube.Key) *entry[M] {
	e := s.entries[key]
	if e == nil {
		e = &entry[M]{key: key.Clone()}
		e.slot.key = &e.key
		s.entries[e.key] = e
	}
	return e
}

// whenIdle runs judge now or, if the entry is in a pass, at its end.
func (s *Scheduler[M]) whenIdle(e *entry[M], judge func()) {
	switch {
	case s.phase == closed:
	case e.running != nil:
		e.running.deferred = append(e.running.deferred, judge)
	default:
		judge()
		s.place(e)
	}
}

// place puts an idle entry where its next pass belongs, or drops it if its name is unused.
func (s *Scheduler[M]) place(e *entry[M]) {
	switch {
	case e.unused():
		s.queue.remove(&e.slot)
		delete(s.entries, e.key)
	case s.phase == started:
		next := e.nextRun()
		s.queue.put(&e.slot, next, s.config.Clock.Now())
		if next.lane != noLane {
			s.signal()
		}
	}
}

func (s *Scheduler[M]) signal() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}
