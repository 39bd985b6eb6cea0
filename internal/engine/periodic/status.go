package periodic

import (
	"slices"
	"sync"
	"time"

	"kite/internal/engine/control"
	"kite/internal/kube"
)

// status is what the probes and the reports see of a runner.
type status struct {
	// mu guards the rest.
	mu      sync.Mutex
	problem error
	running bool
	// ends has the times at which the attempts of the last minute ended.
	ends []time.Time
	// failure is that of the last attempt, or nil.
	failure *control.Failure
	retry   time.Time
}

const longestError = 2048

func (s *status) setProblem(err error) (isNews bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	isNews = err != nil && (s.problem == nil || s.problem.Error() != err.Error())
	s.problem = err
	return isNews
}

func (s *status) begin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = true
}

// end reports whether the attempt failed as the one before it did.
func (s *status) end(due time.Time, attempt int, err error) (repeated bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.failure
	s.running, s.failure, s.ends = false, nil, append(s.recentLocked(), time.Now())
	if err == nil {
		return false
	}
	s.failure = &control.Failure{Object: "the run of " + due.Format(time.RFC3339), Error: kube.Truncate(err.Error(), longestError), Attempts: attempt}
	return before != nil && before.Error == s.failure.Error
}

// retryAt notes when the function is called next.
func (s *status) retryAt(t time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retry = t
}

func (s *status) recentLocked() []time.Time {
	s.ends = slices.DeleteFunc(s.ends, func(t time.Time) bool { return time.Since(t) > time.Minute })
	return s.ends
}

// Problem returns why the record is out of reach, or nil. A run that fails is no problem of the process.
func (r *Runner) Problem() error {
	r.status.mu.Lock()
	defer r.status.mu.Unlock()
	return r.status.problem
}

// Report is the schedule's row in kite inspect.
func (r *Runner) Report() control.Report {
	s := &r.status
	s.mu.Lock()
	defer s.mu.Unlock()
	report := control.Report{Kind: r.spec.Cron.String(), PerMinute: int64(len(s.recentLocked()))}
	if s.running {
		report.Running = 1
	}
	if s.failure != nil {
		failure := *s.failure
		failure.RetrySeconds = new(max(0, s.retry.Sub(r.now()).Seconds()))
		report.Failing, report.Failures = 1, []control.Failure{failure}
	}
	return report
}
