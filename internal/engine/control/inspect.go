package control

import (
	"encoding/json"
	"net/http"

	"kite/internal/kube"
)

// A Report is the state of one controller or task.
type Report struct {
	Name    string `json:"name"`
	Kind    string `json:"kind"`
	Objects int    `json:"objects"`
	Queued  int    `json:"queued"`
	Running int    `json:"running"`
	// PerMinute counts the reconciles of the last minute.
	PerMinute int64 `json:"perMinute"`
	// Leader is nil for a controller with no election.
	Leader  *bool  `json:"leader,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Failing counts the objects whose last pass failed; Failures has the first of them.
	Failing  int       `json:"failing"`
	Failures []Failure `json:"failures,omitempty"`
	// Holdings say who has which ranges, for a controller with shards. The other figures are this replica's.
	Holdings []Holding `json:"holdings,omitempty"`
	// Caches are those that it uses, perhaps with other controllers.
	Caches []kube.CacheReport `json:"caches,omitempty"`
}

// A Failure is an object whose last pass failed.
type Failure struct {
	Object   string `json:"object"`
	Error    string `json:"error"`
	Attempts int    `json:"attempts"`
	// RetrySeconds is the time until the next attempt, or nil if that waits for a change.
	RetrySeconds *float64 `json:"retrySeconds,omitempty"`
}

const maxFailures = 100

func (m *Manager) serveReports(w http.ResponseWriter, _ *http.Request) {
	reports := []Report{}
	for _, one := range m.allMembers() {
		if !one.hasEnded() {
			reports = append(reports, one.inspect())
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reports)
}

// withStanding adds whether the process leads, and why it does not act.
func (r Report) withStanding(a authority, problem error) Report {
	if a != (unelected{}) {
		r.Leader = new(a.Problem() == nil)
	}
	if problem != nil {
		r.Problem = problem.Error()
	}
	return r
}

func (c *Controller) inspect() Report {
	report := Report{Name: c.title, Kind: c.spec.Kind, PerMinute: c.meter.LastMinute()}.withStanding(c.authority, c.Problem())
	if c.ranges != nil {
		report.Leader, report.Holdings = nil, holdingsOf(c.ranges.group)
	}
	loops := c.loops()
	for _, l := range loops {
		l.addTo(&report)
	}
	report.Caches = cacheReports(loops)
	return report
}

func (l *loop) addTo(report *Report) {
	stats := l.scheduler.Stats()
	report.Kind = l.kinds.primary.String()
	report.Objects += stats.Objects
	report.Queued += stats.Queued
	report.Running += stats.Running
	report.Failing += len(stats.Failing)
	for _, failing := range stats.Failing[:min(len(stats.Failing), maxFailures-len(report.Failures))] {
		failure := Failure{Object: failing.Key.String(), Error: failing.Error, Attempts: failing.Attempts}
		if failing.Retries {
			failure.RetrySeconds = new(failing.RetryIn.Seconds())
		}
		report.Failures = append(report.Failures, failure)
	}
}
