package control

import (
	"container/list"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"kite/internal/kube"
)

// An entry is all that a session knows about one name. The session's lock
// guards it, except for the memory, which belongs to the running pass.
type entry struct {
	key       kube.Key
	urgent    atomic.Bool
	inBacklog *list.Element

	// gone holds earlier holders of the name whose departure is yet to be handled.
	gone []departure
	// uid is the object that the watch last showed under the name, or "".
	uid string

	// event is the change that no handler has dealt with yet, if any.
	event Event
	// fresh asks for a pass as soon as notBefore allows, whatever the backoff.
	fresh bool
	// triggered says that something the object depends on has changed.
	triggered, resync bool
	notBefore         time.Time
	freshSince        time.Time
	// due is the time of the next retry, poll or requeue, if any.
	due time.Time

	running bool
	// deferred holds what arrived during the pass, whose writes were not all known yet.
	deferred []func()
	// handed is the latest version that a handler was given for a change.
	handed string
	own    []ownWrite

	failures  int
	lastError string

	topics []string
	// watchesItself says that the last pass read the object's own kind with a watch.
	watchesItself bool
	memory
}

// memory is what one pass over an object leaves for the next.
type memory struct {
	last Event
	// seen is the version that a handler last saw, if one asks for it.
	seen       *kube.Object
	generation int64
	finalized  bool
	children   []childMemo
	// childrenRead says that the handler may have looked at its children.
	childrenRead bool
	// statusInDoubt says that the object's next change may be a write that a pass gave up on.
	statusInDoubt bool
	pruneDelay    time.Duration
	guard         *loopGuard
}

// A departure is an object that was deleted or left the selection.
type departure struct {
	last *kube.Object
	at   time.Time
	// finalized says that finalize has run; stray, that no handler of this process knew the object.
	finalized, stray bool
}

func (s *session) entryFor(key kube.Key) *entry {
	e := s.entries[key]
	if e == nil {
		e = &entry{key: key.Clone()}
		s.entries[e.key] = e
	}
	return e
}

// whenIdle runs judge now or, if the entry is in a pass, at its end.
func (s *session) whenIdle(e *entry, judge func()) {
	switch {
	case s.active && s.manager.options.Once:
	case e.running:
		e.deferred = append(e.deferred, judge)
	default:
		judge()
		s.schedule(e)
	}
}

// observe takes a change of the primary kind.
func (s *session) observe(change kube.Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entryFor(change.Key())
	s.whenIdle(e, func() { s.judge(e, change.Old, change.New) })
}

func (s *session) judge(e *entry, old, obj *kube.Object) {
	if old != nil && (obj == nil || obj.UID != old.UID) {
		s.depart(e, old)
		old = nil
	}
	event := Modified
	switch {
	case obj == nil:
		return
	case old == nil:
		event, e.uid = Added, strings.Clone(obj.UID)
		if s.spec.NeedsOld {
			e.seen = obj
		}
	case !s.matters(e, old, obj):
		return
	}
	if s.spec.On[event] != nil && e.event == "" {
		e.event = event
	}
	if s.spec.On[event] != nil || s.needsFinalizerWork(obj) {
		s.freshen(e)
	}
}

func (s *session) depart(e *entry, last *kube.Object) {
	if len(e.gone) == 0 {
		s.forgive(e)
		e.due = time.Time{}
	}
	if s.spec.On[Deleted] != nil || s.mayStrand() {
		e.gone = append(e.gone, departure{last: last, at: time.Now(), finalized: e.finalized})
		s.freshen(e)
	}
	e.uid, e.event, e.triggered, e.resync, e.handed, e.own, e.memory = "", "", false, false, "", nil, memory{}
	s.setTopics(e, nil)
}

func (s *session) forgive(e *entry) {
	if e.failures > 0 {
		s.backoff.Forget(e)
	}
	e.failures, e.lastError = 0, ""
}

// freshen asks for a pass. Each further change starts the debounce again, up to a limit.
func (s *session) freshen(e *entry) {
	const maxDebounces = 10
	if debounce := s.spec.Debounce; debounce > 0 && s.active {
		now := time.Now()
		if !e.fresh {
			e.freshSince = now
		}
		if quiet := now.Add(min(debounce, e.freshSince.Add(maxDebounces*debounce).Sub(now))); quiet.After(e.notBefore) {
			e.notBefore = quiet
		}
	}
	e.fresh = true
	e.urgent.Store(true)
}

// trigger asks for a pass because something other than the object has changed.
func (s *session) trigger(e *entry) {
	if e.uid != "" {
		e.triggered = true
		s.freshen(e)
	}
}

// triggerKey is trigger for an object that the session may not know.
func (s *session) triggerKey(key kube.Key) {
	if e := s.entries[key]; e != nil {
		s.whenIdle(e, func() { s.trigger(e) })
	}
}

// nextRun returns when the entry wants a pass, if it does.
func (e *entry) nextRun() (at time.Time, wanted bool) {
	if !e.fresh && !e.resync {
		return e.due, !e.due.IsZero()
	}
	return e.notBefore, true
}

// schedule queues the entry for its next pass, or drops it if its name is unused.
// The queue may also hand it out early or in vain, so workers look again.
func (s *session) schedule(e *entry) {
	at, wanted := e.nextRun()
	switch {
	case e.running:
	case e.uid == "" && len(e.gone) == 0:
		e.fresh, e.due = false, time.Time{}
		if s.entries[e.key] == e {
			delete(s.entries, e.key)
		}
	case !wanted || !s.active:
	case at.IsZero():
		s.queue.Add(e)
	default:
		s.queue.AddAfter(e, time.Until(at))
	}
}

// forgetOldDeletions keeps a standby from collecting deletions that the leader has long handled.
func (s *session) forgetOldDeletions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.active || s.election == nil {
		return
	}
	oldest := time.Now().Add(-4 * leaseDuration)
	for _, e := range s.entries {
		if len(e.gone) > 0 {
			e.gone = slices.DeleteFunc(e.gone, func(d departure) bool { return d.at.Before(oldest) })
			s.schedule(e)
		}
	}
}
