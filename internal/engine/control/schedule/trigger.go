package schedule

import (
	"time"

	"kite/internal/kube"
)

// A Cause is a change of something that an object depends on.
type Cause[M any] struct {
	// Source is what changed. It is zero for something that is no object.
	Source kube.Ref
	// OnlyFor, if set, is the UID that the dependent must have.
	OnlyFor string
	// Known, if set, reports whether the dependent's last pass has taken the change into
	// account. If a pass is running, that one is asked, when it has ended.
	Known func(M) bool
	// Rest, if set, says how long after the dependent's last pass the change can wait, so that one pass serves many.
	Rest func(M) time.Duration
}

// Trigger asks for a pass over an object, if there is one with the key.
func (s *Scheduler[M]) Trigger(key kube.Key, cause Cause[M]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.entries[key]; e != nil {
		s.trigger(e, cause)
	}
}

// TriggerNamed is Trigger for a name in every namespace.
func (s *Scheduler[M]) TriggerNamed(name string, cause Cause[M]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, e := range s.entries {
		if key.Name == name {
			s.trigger(e, cause)
		}
	}
}

func (s *Scheduler[M]) trigger(e *entry[M], cause Cause[M]) {
	s.whenIdle(e, func() {
		h := &e.holder
		switch {
		case !h.present:
		case cause.OnlyFor != "" && cause.OnlyFor != h.uid:
		case cause.Known != nil && cause.Known(h.memory):
		default:
			h.triggered = true
			canWait := cause.Rest != nil && (e.wish.lane == noLane || e.wish.rest > 0)
			s.ask(e, triggered, fingerprintOf(cause.Source))
			if canWait {
				e.wish.rest = cause.Rest(h.memory)
			}
		}
	})
}
