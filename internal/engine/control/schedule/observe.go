package schedule

import (
	"slices"
	"strings"
	"time"

	"kite/internal/kube"
)

// Observe takes a change of the controller's own kind.
func (s *Scheduler[M]) Observe(change kube.Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase == closed {
		return
	}
	e := s.entryFor(change.Key())
	s.whenIdle(e, func() { s.judge(e, change.Old, change.New) })
}

func (s *Scheduler[M]) judge(e *entry[M], old, obj *kube.Object) {
	replaced := old != nil && obj != nil && obj.UID != old.UID
	if obj == nil || replaced {
		s.depart(e, old)
	}
	switch {
	case obj == nil:
	case old == nil || replaced:
		e.holder = holder[M]{present: true, uid: strings.Clone(obj.UID)}
		if s.config.KeepsOld {
			e.holder.old = obj
		}
		s.noteChange(e, Added, obj)
	case e.holder.echoes.isNews(old, obj, e.streak.failures > 0, s.config.Matters):
		s.noteChange(e, Modified, obj)
	}
}

func (s *Scheduler[M]) noteChange(e *entry[M], event Event, obj *kube.Object) {
	handled := s.config.Handles[event]
	if handled && e.holder.change == "" {
		e.holder.change = event
	}
	if handled || s.config.NeedsWork(obj) {
		s.ask(e, own, itself)
	}
}

func (s *Scheduler[M]) depart(e *entry[M], last *kube.Object) {
	// The streak and the appointment belong to the oldest departure, if there is one.
	if len(e.gone) == 0 {
		e.streak, e.next = streak{}, appointment{}
	}
	if s.config.Handles[Deleted] || s.config.FollowsDepartures {
		e.gone = append(e.gone, departure[M]{last: last, at: s.config.Clock.Now(), memory: e.holder.memory})
		s.ask(e, own, itself)
	}
	e.holder = holder[M]{}
	s.config.Forget(e.key)
}

// maxDebounces is how many times its length the debounce may put a pass off.
const maxDebounces = 10

// ask wishes for a pass because something has changed. Each further change starts the debounce again.
func (s *Scheduler[M]) ask(e *entry[M], in lane, cause fingerprint) {
	w := &e.wish
	if debounce := s.config.Debounce; debounce > 0 && s.phase == started {
		now := s.config.Clock.Now()
		if !w.changed {
			w.firstChange = now
		}
		left := w.firstChange.Add(maxDebounces * debounce).Sub(now)
		w.notBefore = later(w.notBefore, now.Add(min(debounce, left)))
	}
	w.changed, w.rest = true, 0
	w.lane = max(w.lane, in)
	if s.phase == started && len(w.causes) < maxCauses && !slices.Contains(w.causes, cause) {
		w.causes = append(w.causes, cause)
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Stray asks for a departure job for an object that the watch may never have shown.
// Nothing happens if the scheduler knows the object.
func (s *Scheduler[M]) Stray(obj *kube.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entryFor(obj.Key)
	s.whenIdle(e, func() {
		departed := slices.ContainsFunc(e.gone, func(d departure[M]) bool { return d.last.UID == obj.UID })
		if !departed && e.holder.uid != obj.UID {
			e.gone = append(e.gone, departure[M]{last: obj, at: s.config.Clock.Now(), stray: true})
			e.wish.lane = max(e.wish.lane, backlog)
		}
	})
}

// DropDepartures forgets the departures that are older than age, unless the scheduler
// has started. It keeps a standby from collecting those that the leader has long handled.
func (s *Scheduler[M]) DropDepartures(age time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase != collecting {
		return
	}
	oldest := s.config.Clock.Now().Add(-age)
	for _, e := range s.entries {
		if len(e.gone) > 0 {
			e.gone = slices.DeleteFunc(e.gone, func(d departure[M]) bool { return d.at.Before(oldest) })
			s.place(e)
		}
	}
}
