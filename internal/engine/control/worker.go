package control

import (
	"context"
	"errors"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// A job is what one pass is to do, taken from its entry.
type job struct {
	// departed, if set, is all of the job.
	departed *departure
	uid      string
	// event is the change to deliver, if any.
	event Event
	// fresh says that a change caused the pass, and not the clock.
	fresh, triggered, resync, due bool
	failures                      int
	lastError                     string
}

// An outcome is how a pass ended.
type outcome struct {
	// handled says that a handler ran.
	handled bool
	// absent says that the cache is ahead of the entry, and events are on their way.
	absent  bool
	requeue time.Duration
	err     error
}

func (s *session) work(ctx, passes context.Context) {
	for {
		e, shutDown := s.queue.Get()
		if shutDown {
			return
		}
		if ctx.Err() == nil {
			s.serve(passes, e)
		}
		s.queue.Done(e)
		if s.manager.options.Once {
			s.unfinished.Done()
		}
	}
}

func (s *session) serve(ctx context.Context, e *entry) {
	p := s.begin(e)
	if p == nil {
		return
	}
	ctx = p.attach(ctx)
	began := s.meter.Begin()
	result := p.run(ctx)
	s.meter.End(began, p.classify(ctx, result))
	switch {
	case result.err != nil && ctx.Err() != nil:
		s.log.Warn("pass was cut off", "object", p.describe(), "error", context.Cause(ctx))
	case result.err != nil && p.retriesQuietly(result.err):
		s.log.Debug("conflict; retrying", "object", p.describe(), "error", result.err)
	case result.err != nil:
		s.failed.Add(1)
		p.reportFailure(ctx, result.err)
	case result.handled:
		s.succeeded.Add(1)
	}
	s.finish(p, result)
}

// begin takes the entry's work, or returns nil if it has none now.
func (s *session) begin(e *entry) *Pass {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if at, wanted := e.nextRun(); !wanted || at.After(now) {
		if !s.manager.options.Once {
			s.schedule(e)
		}
		return nil
	}
	j := job{uid: e.uid, fresh: e.fresh, due: !e.due.IsZero() && !e.due.After(now), failures: e.failures, lastError: e.lastError}
	if len(e.gone) > 0 {
		j.departed = &e.gone[0]
	} else {
		j.event, j.triggered, j.resync = e.event, e.triggered, e.resync
	}
	e.running = true
	e.urgent.Store(false)
	return &Pass{session: s, entry: e, job: j}
}

// finish records the outcome, judges what arrived meanwhile, and queues the entry again.
func (s *session) finish(p *Pass, result outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := p.entry
	e.running, e.fresh, e.resync, e.notBefore = false, false, false, p.throttle()
	e.own, e.statusInDoubt = append(e.own, p.own...), e.statusInDoubt || p.statusInDoubt
	if p.handed != "" {
		e.handed = strings.Clone(p.handed)
	}
	if result.handled && result.err == nil {
		e.watchesItself = p.watchesItself
		s.setTopics(e, p.topics)
	} else {
		e.watchesItself = e.watchesItself || p.watchesItself
	}

	retrying := result.err != nil && s.planRetry(p, result.err)
	switch {
	case retrying:
		s.meter.Retry()
	case p.job.departed != nil && result.requeue > 0:
		e.due = time.Now().Add(result.requeue)
	case p.job.departed != nil:
		s.forgive(e)
		e.gone, e.due = e.gone[1:], time.Time{}
		if e.fresh = len(e.gone) > 0 || e.uid != ""; len(e.gone) == 0 {
			e.gone = nil
		}
		e.urgent.Store(true)
	case result.err != nil:
		e.due = time.Time{}
	case result.absent:
		// If the object comes back with no event, this finds it.
		e.due = time.Now().Add(time.Second)
	case result.handled:
		s.forgive(e)
		e.event, e.triggered, e.due = "", false, time.Time{}
		if result.requeue > 0 {
			e.due = time.Now().Add(result.requeue)
		}
	default:
		// A change that no handler took does not cancel a requeue.
		if e.event, e.triggered = "", false; !p.job.fresh && p.job.due {
			s.forgive(e)
			e.due = time.Time{}
		}
	}
	if s.manager.options.Once {
		return
	}
	for _, judge := range e.deferred {
		judge()
	}
	e.deferred = nil
	s.schedule(e)
}

// quietConflicts is how many conflicts in a row are retried at once and not reported:
// they only say that someone else was faster.
const quietConflicts = 4

func (p *Pass) retriesQuietly(err error) bool {
	return apierrors.IsConflict(err) && p.job.failures < quietConflicts && !p.session.manager.options.Once
}

// planRetry sets the time of the next attempt, or returns false to give up.
func (s *session) planRetry(p *Pass, err error) bool {
	e := p.entry
	if p.retriesQuietly(err) {
		e.due = time.Now().Add(10 * time.Millisecond << e.failures)
		e.failures++
		e.urgent.Store(true)
		return true
	}
	e.failures, e.lastError = e.failures+1, err.Error()
	if _, terminal := errors.AsType[terminalError](err); terminal || s.manager.options.Once {
		return false
	}
	// Giving up on a finalizer would leave the object stuck for good.
	if s.spec.MaxRetries >= 0 && s.backoff.NumRequeues(e) >= s.spec.MaxRetries && !p.finalizing {
		s.log.Error("giving up until the object changes", "object", p.describe(), "attempts", e.failures)
		s.backoff.Forget(e)
		return false
	}
	e.due = time.Now().Add(s.backoff.When(e))
	return true
}
