package periodic

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"kite/internal/base/calendar"
	"kite/internal/base/retryafter"
	"kite/internal/engine/control"
	"kite/internal/engine/control/schedule"
	"kite/internal/engine/telemetry"
	"kite/internal/kube"
)

// A Spec describes one schedule.
type Spec struct {
	Name string
	Cron *calendar.Cron
	// Call makes the run that was due at a time. It has its own deadline. [control.Terminal] asks for no retry.
	Call func(ctx context.Context, due time.Time) error
	// Backoff is the delay after a first failure. It doubles with each further one.
	Backoff time.Duration
	// MaxRetries is negative for no limit.
	MaxRetries int
	// CatchUp is how long before this process's start a run may have been due, and still be made.
	CatchUp time.Duration
	// Lease and RecordAt are nil for a schedule that needs none.
	Lease    *control.Lease
	RecordAt *kube.Key
}

// Options connect a [Runner] to its process.
type Options struct {
	// Now is the script's clock, which a test can set.
	Now func() time.Time
	// Store may be nil.
	Store Store
	Log   *slog.Logger
	Meter *telemetry.ScheduleMeter
	// Once, if set, makes the runner make one run at once, and is told how that went.
	Once func(error)
}

// A Runner makes the runs of one schedule.
type Runner struct {
	spec Spec
	Options
	started time.Time
	status  status

	// Only the goroutine in Do uses these. unsaved says that the store is behind the record.
	record  Record
	unsaved bool
	// notBefore is the time until which a failed call has asked to be left alone. Later runs wait for it too.
	notBefore time.Time
}

// NewRunner returns a runner that owes the runs from now on.
func NewRunner(spec Spec, options Options) *Runner {
	if options.Store == nil {
		options.Store = forgetful{}
	}
	options.Log = options.Log.With("schedule", spec.Name)
	r := &Runner{spec: spec, Options: options}
	r.started = r.now()
	r.status.setProblem(errStarting)
	return r
}

// now has no monotonic reading: cron goes by the wall clock, also when that is set or the machine sleeps.
func (r *Runner) now() time.Time { return r.Now().Round(0) }

var errStarting = errors.New("starting")

const (
	// tick is how soon a jump of the wall clock is noticed, and the store is tried again.
	tick = time.Second
	// maxSkew is how far another replica's clock may be ahead.
	maxSkew = 5 * time.Minute
)

// Prepare waits until the record can be read. Without it, a run might be made twice.
func (r *Runner) Prepare(ctx context.Context) { r.load(ctx) }

func (r *Runner) load(ctx context.Context) (_ Record, loaded bool) {
	for {
		record, err := r.Store.Load(ctx)
		r.noteStore(ctx, "read", err)
		if err == nil || !sleep(ctx, tick) {
			return record, err == nil
		}
	}
}

// save makes one attempt. After a failure, [Runner.sleepUntil] keeps trying.
func (r *Runner) save(calls context.Context) {
	err := r.Store.Save(calls, r.record)
	r.noteStore(calls, "write", err)
	r.unsaved = err != nil
}

func (r *Runner) noteStore(ctx context.Context, verb string, err error) {
	if err != nil {
		err = fmt.Errorf("cannot %s the record of the last run: %w", verb, err)
	}
	if isNews := r.status.setProblem(err); isNews && ctx.Err() == nil {
		r.Log.Warn("the schedule's record is out of reach; retrying", "error", err)
	}
}

// Do makes the runs until ctx ends.
func (r *Runner) Do(ctx, calls context.Context) {
	if r.Once != nil {
		r.Once(r.attempt(calls, r.now().In(r.spec.Cron.Zone()).Truncate(time.Second), 1))
		return
	}
	stored, loaded := r.load(ctx)
	if !loaded {
		return
	}
	r.resume(stored)
	r.save(calls)
	r.Log.Info("scheduled", "cron", r.spec.Cron.String(), "next", r.spec.Cron.Next(r.record.Settled))
	for next := r.spec.Cron.Next(r.record.Settled); r.sleepUntil(ctx, calls, later(next, r.notBefore)); {
		due := r.latestDue()
		if due.After(next) {
			r.skip("runs are left out, since a later one is due already", next)
		}
		if due.Before(next) {
			continue // the clock was set back just now
		}
		next = r.spec.Cron.Next(due)
		r.run(ctx, calls, due, next)
	}
	if r.unsaved {
		r.save(calls)
	}
}

func (r *Runner) latestDue() time.Time { return r.spec.Cron.Prev(r.now().Add(time.Nanosecond)) }

// resume decides, by what the last leader has left, from when on runs are owed.
func (r *Runner) resume(stored Record) {
	cron := r.spec.Cron
	if !stored.Succeeded.IsZero() {
		r.Meter.LastSuccess.Set(float64(stored.Succeeded.Unix()))
	}
	if stored.Settled.After(r.now().Add(maxSkew)) {
		r.Log.Warn("the record of the last run is from the future, so it is ignored", "settled", stored.Settled)
		stored = Record{}
	}
	if stored.Cron != cron.String() || stored.Settled.IsZero() {
		// Nothing was missed under a line that is new.
		r.record = Record{Cron: cron.String(), Settled: later(stored.Settled, r.started), Succeeded: stored.Succeeded}
		return
	}
	r.record = stored
	latest := r.latestDue()
	missed := latest.After(stored.Settled) && !latest.Equal(stored.Begun)
	if missed && r.started.Sub(latest) > r.spec.CatchUp {
		r.skip("runs were missed while kite was down, and are not caught up (catch_up=)", cron.Next(stored.Settled))
		r.record.Settled = latest
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func (r *Runner) skip(message string, first time.Time) {
	r.Meter.Skipped.Inc()
	r.Log.Warn(message, "first", first)
}

// run makes one run, with its retries until the next is due.
func (r *Runner) run(ctx, calls context.Context, due, next time.Time) {
	r.record.Begun = due
	r.save(calls)
	for attempt, pause := 1, r.spec.Backoff; ; attempt, pause = attempt+1, min(2*pause, max(r.spec.Backoff, schedule.LongestBackoff)) {
		// A process that was paused may wake up here before its term has been ended.
		if control.Acts(calls) != nil {
			return
		}
		err := r.attempt(calls, due, attempt)
		retry := r.now().Add(pause)
		if wait := retryafter.Of(err); wait > 0 {
			retry = r.now().Add(wait)
			r.notBefore = retry
		}
		switch {
		case err == nil:
			r.record.Succeeded = r.now()
		case calls.Err() != nil:
			return
		case control.IsTerminal(err), r.spec.MaxRetries >= 0 && attempt > r.spec.MaxRetries:
			r.Log.Error("giving up until the next run", "due", due, "attempts", attempt, "next", next)
		case retry.Before(next):
			if r.sleepUntil(ctx, calls, retry) && r.now().Before(next) {
				continue
			}
			return
		}
		r.record.Settled = due
		r.save(calls)
		return
	}
}

// attempt calls the function once, and reports how that went.
func (r *Runner) attempt(calls context.Context, due time.Time, number int) error {
	began := time.Now()
	r.status.begin()
	r.Meter.Running.Set(1)
	err := r.spec.Call(calls, due)
	r.Meter.Running.Set(0)
	r.Meter.Duration.Observe(time.Since(began).Seconds())
	repeated := r.status.end(due, number, err)
	switch {
	case err == nil:
		r.Meter.Succeeded.Inc()
		r.Meter.LastSuccess.SetToCurrentTime()
	case calls.Err() != nil:
		r.Log.Warn("the run was cut off", "due", due, "error", context.Cause(calls))
	default:
		r.Meter.Failed.Inc()
		attrs := []slog.Attr{slog.Time("due", due), slog.Any("error", err), slog.Int("attempt", number)}
		if wait := retryafter.Of(err); wait > 0 {
			attrs = append(attrs, slog.Duration("retry_after", wait))
		}
		var traced interface{ Backtrace() string }
		if errors.As(err, &traced) && !repeated && strings.Contains(traced.Backtrace(), "\n") {
			attrs = append(attrs, slog.String("backtrace", traced.Backtrace()))
		}
		r.Log.LogAttrs(calls, slog.LevelError, "the run failed", attrs...)
	}
	return err
}

// sleepUntil reports whether a time has come, and ctx goes on.
func (r *Runner) sleepUntil(ctx, calls context.Context, until time.Time) bool {
	r.status.retryAt(until)
	r.Meter.Next.Set(float64(until.UnixMilli()) / 1000)
	for r.now().Before(until) {
		if !sleep(ctx, min(tick, until.Sub(r.now()))) {
			return false
		}
		if r.unsaved {
			r.save(calls)
		}
	}
	return ctx.Err() == nil
}

func sleep(ctx context.Context, d time.Duration) (goOn bool) {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
