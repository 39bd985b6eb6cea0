package schedule

import (
	"time"

	"kite/internal/kube"
)

// An Event says why a handler runs.
type Event string

// The events.
const (
	Added    Event = "ADDED"
	Modified Event = "MODIFIED"
	Deleted  Event = "DELETED"
)

// A Job is what one pass is to do. It shares nothing that the scheduler will change.
// M is what one pass over an object leaves for the next.
type Job[M any] struct {
	Key kube.Key
	// UID is that of the object that the watch shows under the name. Some kinds have none.
	UID string
	// Departed, if set, is the last known version of an object that was deleted or
	// left the selection. It is then all of the job.
	Departed *kube.Object
	// Stray says that the departed object was found by a search, and no handler knew it.
	Stray bool

	// Event is what to tell the handler, or "" if only the finalizer needs work.
	Event Event
	// Old is the version that a handler last dealt with, under [Config.KeepsOld].
	Old    *kube.Object
	Memory M

	// Failures counts the passes in a row that have failed, and LastError is the last reported error.
	Failures  int
	LastError string
	// RetriesConflicts says that the pass may end as [Conflicted].
	RetriesConflicts bool
}

// An Ending says how a pass ended.
type Ending int

// The endings. [Scheduler.Done] says what follows from each.
const (
	// Skipped is a pass in which no handler had to run.
	Skipped Ending = iota
	Succeeded
	// Outdated is a pass that found the object to be gone, or newer than the job knew.
	Outdated
	// Conflicted is a failure that only says that another writer was faster.
	Conflicted
	Failed
	// Refused is a failure that no retry can mend.
	Refused
)

// Now, as [Outcome.Requeue], says that the object is due already.
const Now time.Duration = -1

// An Outcome is all that a pass tells the scheduler.
type Outcome[M any] struct {
	Ending Ending
	// Error is the message of a pass that ended as Failed or Refused.
	Error string
	// RetryAfter, unless it is zero, takes the place of the backoff for a pass that ended as Failed.
	RetryAfter time.Duration
	// Requeue asks for another pass after this time. Zero asks for none, and a negative time is [Now].
	Requeue time.Duration
	// Incomplete says that a successful pass had to leave something undone.
	Incomplete bool
	// Finalizing says that the object cannot go until a pass succeeds.
	Finalizing bool

	// Saw is the version that a handler was given, if one ran.
	Saw    *kube.Object
	Memory M

	// OwnWrites are the pass's writes that changed its object.
	OwnWrites []OwnWrite
	// WriteInDoubt says that a write to the object failed, and may land all the same.
	WriteInDoubt bool
	// Unfiltered says that the handler depends on every field of its object.
	Unfiltered bool
	// Moves are the writes that could be part of a loop.
	Moves []Move
}

// A Verdict says what [Scheduler.Done] decided that a person should hear of.
type Verdict struct {
	// GaveUp says that the retries are used up.
	GaveUp bool
	// Contested is set when the loop guard begins to slow the object.
	Contested *Move
	// AlwaysDue is set when an object has been due at once for many passes in a row.
	AlwaysDue bool
}
