package schedule

import (
	"math/rand/v2"
	"time"
)

const (
	// LongestBackoff is the most that a retry waits, unless [Config.Backoff] is more.
	LongestBackoff = 5 * time.Minute

	// quietConflicts is how many conflicts in a row are retried at once.
	quietConflicts     = 4
	firstConflictDelay = 10 * time.Millisecond

	// outdatedDelay is a net: the event that an outdated pass waits for nearly always comes first.
	outdatedDelay = time.Second

	// secondDueDelay begins the doubling for an object that is due at once time after time.
	secondDueDelay = 100 * time.Millisecond
	// alwaysDue is how many such passes in a row are worth a warning.
	alwaysDue = 10
)

// Done ends a job, and plans the object's next pass:
//
//	Succeeded   The change is dealt with. Next comes the requeue, else the poll; sooner if Incomplete.
//	Skipped     The change is dealt with, and an appointment stays as it was.
//	Outdated    The change stays pending. The watch will bring a pass, or else a second will.
//	Conflicted  The change stays pending, and is retried at once.
//	Failed      The change stays pending, and is retried after the backoff or its RetryAfter, up to MaxRetries.
//	Refused     The change stays pending until the next one.
//
// A departure is over once it needs no retry and no requeue. A pass that is Finalizing is never
// given up; for a departure that holds even if it is Refused, since no next change will be seen.
func (s *Scheduler[M]) Done(job Job[M], outcome Outcome[M]) (verdict Verdict) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.config.Clock.Now()
	e := s.entries[job.Key]
	ended := e.running
	e.running, e.lastPass = nil, now
	delete(s.running, e.key)
	s.config.Meter.Worked(now.Sub(ended.began))

	if job.Departed != nil {
		verdict = s.endDeparture(e, outcome, now)
	} else {
		e.holder.remember(job, outcome, s.config.KeepsOld)
		verdict = s.endPass(e, ended, outcome, now)
		e.wish.notBefore, verdict.Contested = e.holder.throttle(ended.wish.causes, outcome.Moves, now)
	}
	for _, judge := range ended.deferred {
		judge()
	}
	s.place(e)
	return verdict
}

// remember keeps what a pass has learnt about its object, however it ended.
func (h *holder[M]) remember(job Job[M], outcome Outcome[M], keepsOld bool) {
	succeeded := outcome.Ending == Succeeded
	h.memory = outcome.Memory
	h.echoes.expect(outcome.OwnWrites)
	h.echoes.inDoubt = h.echoes.inDoubt || outcome.WriteInDoubt
	h.echoes.unfiltered = outcome.Unfiltered || h.echoes.unfiltered && !succeeded
	if outcome.Saw == nil {
		return
	}
	// A poll can see a version before the watch reports it, and on_update is still owed a call then.
	if h.change != "" || outcome.Finalizing {
		h.echoes.hand(outcome.Saw)
	}
	if !outcome.Finalizing {
		h.lastEvent = job.Event
	}
	if succeeded && keepsOld {
		h.old = outcome.Saw
	}
}

func (s *Scheduler[M]) endPass(e *entry[M], ended *turn, outcome Outcome[M], now time.Time) (verdict Verdict) {
	h := &e.holder
	switch outcome.Ending {
	case Succeeded:
		h.change, h.triggered = "", false
		verdict = s.planRequeue(e, outcome, now)
	case Skipped:
		h.change, h.triggered = "", false
		if ended.due && !ended.wish.changed {
			e.streak, e.next = streak{}, appointment{}
		}
	case Outdated:
		e.next = appointment{at: now.Add(outdatedDelay), lane: backlog}
	default:
		verdict = s.planRetry(e, outcome, now)
	}
	return verdict
}

func (s *Scheduler[M]) endDeparture(e *entry[M], outcome Outcome[M], now time.Time) (verdict Verdict) {
	e.gone[0].memory = outcome.Memory
	if outcome.Ending == Refused && outcome.Finalizing {
		outcome.Ending = Failed
	}
	switch {
	case outcome.Ending >= Conflicted:
		verdict = s.planRetry(e, outcome, now)
	case outcome.Requeue != 0:
		verdict = s.planRequeue(e, outcome, now)
	default:
		e.next = appointment{}
	}
	if e.next.lane != noLane {
		return verdict
	}
	e.streak = streak{}
	if e.gone = e.gone[1:]; len(e.gone) == 0 {
		e.gone = nil
	}
	// Whatever waited behind the departure goes next.
	e.wish.lane = own
	return verdict
}

// planRequeue makes the appointment that follows a success.
func (s *Scheduler[M]) planRequeue(e *entry[M], outcome Outcome[M], now time.Time) (verdict Verdict) {
	before := e.streak
	e.streak, e.next = streak{}, appointment{}
	if outcome.Requeue < 0 {
		e.streak.dueNow = before.dueNow + 1
		e.next = appointment{at: now, lane: backlog}
		if before.dueNow > 0 {
			e.next = s.paced(now, doubled(secondDueDelay, before.dueNow-1, s.config.Backoff))
		}
		return Verdict{AlwaysDue: e.streak.dueNow == alwaysDue}
	}

	delay := outcome.Requeue
	if delay == 0 && s.config.Poll > 0 && !outcome.Finalizing {
		delay = jittered(s.config.Poll, !e.holder.polled)
		e.holder.polled = true
	}
	if outcome.Incomplete {
		e.streak.incomplete = before.incomplete + 1
		if look := s.backoff(before.incomplete); delay == 0 || look < delay {
			delay = look
		}
	}
	if delay > 0 {
		e.next = appointment{at: now.Add(delay), lane: backlog}
	}
	return verdict
}

// jittered shortens a poll by up to a tenth; a script may rely on its not being late. Objects
// that were there at the start have all just run, so the first poll is shortened by up to half.
func jittered(poll time.Duration, first bool) time.Duration {
	spread := poll / 10
	if first {
		spread = poll / 2
	}
	return poll - rand.N(spread+1)
}

// planRetry makes the appointment that follows a failure, if there is to be one.
func (s *Scheduler[M]) planRetry(e *entry[M], outcome Outcome[M], now time.Time) (verdict Verdict) {
	earlier := e.streak
	e.streak.failures++
	e.next = appointment{}
	if outcome.Ending == Conflicted {
		e.next = appointment{at: now.Add(firstConflictDelay << earlier.failures), lane: own}
		s.config.Meter.Retry()
		return verdict
	}

	e.streak.lastError = outcome.Error
	usedUp := s.config.MaxRetries >= 0 && earlier.retries >= s.config.MaxRetries
	switch {
	case outcome.Ending == Refused:
		return verdict
	case usedUp && !outcome.Finalizing:
		e.streak.retries = 0
		return Verdict{GaveUp: true}
	case outcome.RetryAfter > 0:
		e.next = s.paced(now.Add(outcome.RetryAfter), 0)
	case earlier.retries == 0:
		e.next = appointment{at: now.Add(s.config.Backoff), lane: backlog}
	default:
		e.next = s.paced(now, s.backoff(earlier.retries))
	}
	e.streak.retries++
	s.config.Meter.Retry()
	return verdict
}

func (s *Scheduler[M]) longestBackoff() time.Duration { return max(s.config.Backoff, LongestBackoff) }

func (s *Scheduler[M]) backoff(doublings int) time.Duration {
	return doubled(s.config.Backoff, doublings, s.longestBackoff())
}

// paced returns an appointment that the shared pace may put off, but not beyond the longest backoff.
func (s *Scheduler[M]) paced(now time.Time, delay time.Duration) appointment {
	return appointment{at: now.Add(delay), lane: backlog, pacedUntil: now.Add(s.longestBackoff())}
}

func doubled(delay time.Duration, times int, limit time.Duration) time.Duration {
	for ; times > 0 && delay < limit; times-- {
		delay *= 2
	}
	return min(delay, limit)
}
