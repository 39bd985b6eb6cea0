package schedule

import (
	"time"

	"kite/internal/kube"
)

// An entry is all that the scheduler knows about one name.
type entry[M any] struct {
	key kube.Key
	// gone holds earlier holders of the name whose departure is yet to be handled.
	gone []departure[M]
	// holder is the object that the watch last showed under the name.
	holder holder[M]

	wish   wish
	next   appointment
	streak streak
	slot   slot
	// lastPass is when the last one ended.
	lastPass time.Time

	// running is set while a pass has the entry.
	running *turn
}

// A holder is one object, from its arrival to its departure.
type holder[M any] struct {
	present bool
	uid     string
	// change is the one that no handler has dealt with yet, if any. It outlasts a failure, as does triggered.
	change    Event
	triggered bool
	// lastEvent is what a handler was last told, and is told again at a poll or requeue.
	lastEvent Event
	old       *kube.Object
	polled    bool
	echoes    echoes
	guard     *loopGuard
	memory    M
}

// A departure is an object that was deleted or left the selection.
type departure[M any] struct {
	last   *kube.Object
	at     time.Time
	stray  bool
	memory M
}

// A wish is what has asked for a pass since the last one began. It goes before any appointment.
type wish struct {
	// lane is the best that was asked for.
	lane lane
	// changed says that the object, or something that it depends on, has changed. causes says what.
	changed bool
	causes  []fingerprint
	resync  bool
	// notBefore is set by the debounce and the loop guard. firstChange is when the debounce began.
	notBefore, firstChange time.Time
	// rest is set while all the causes can wait for that long after the last pass.
	rest time.Duration
}

// An appointment is a pass that the clock will start: a retry, a poll or a requeue.
type appointment struct {
	// at is zero if there is none.
	at   time.Time
	lane lane
	// pacedUntil, if set, is the latest time to which the shared pace may put it off.
	pacedUntil time.Time
}

// A streak counts the passes in a row that ended alike.
type streak struct {
	// failures includes conflicts, and retries does not.
	failures, retries  int
	lastError          string
	dueNow, incomplete int
}

// A turn is the scheduler's side of a running pass.
type turn struct {
	began time.Time
	// wish and due are why it runs.
	wish wish
	due  bool
	// deferred holds what has arrived meanwhile. It is judged when the pass's own writes are known.
	deferred []func()
}

// nextRun returns when the entry wants a pass, and in which lane; noLane if it wants none.
func (e *entry[M]) nextRun() appointment {
	if e.wish.lane != noLane {
		return appointment{at: later(e.wish.notBefore, e.lastPass.Add(e.wish.rest)), lane: e.wish.lane}
	}
	return e.next
}

func (e *entry[M]) unused() bool { return !e.holder.present && len(e.gone) == 0 }

// job describes the entry's next pass. due says that its appointment has come.
func (e *entry[M]) job(handles map[Event]bool, due bool) Job[M] {
	h := &e.holder
	job := Job[M]{Key: e.key, UID: h.uid, Failures: e.streak.failures, LastError: e.streak.lastError}
	if len(e.gone) > 0 {
		first := e.gone[0]
		job.Departed, job.Stray, job.Memory = first.last, first.stray, first.memory
		return job
	}
	job.Old, job.Memory = h.old, h.memory
	switch {
	case h.change != "":
		job.Event = h.change
	case h.triggered && handles[Modified]:
		job.Event = Modified
	case e.wish.resync && handles[Added]:
		job.Event = Added
	case h.triggered, e.wish.resync, due:
		job.Event = h.lastEvent
	}
	return job
}
