package control

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"kite/internal/engine/telemetry"
	"kite/internal/kube"
)

// InspectPath is where the health server gives a list of [Report] to loopback clients.
const InspectPath = "/debug/controllers"

// A Report is the state of one controller.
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

func (m *Manager) serveReports(w http.ResponseWriter, r *http.Request) {
	if !fromLoopback(r) {
		http.Error(w, "served to loopback clients only; use kubectl port-forward", http.StatusForbidden)
		return
	}
	reports := []Report{}
	for _, c := range m.Controllers() {
		if !c.ended.Load() {
			reports = append(reports, c.inspect())
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reports)
}

// fromLoopback also refuses what a proxy in the Pod passes on, and a web page
// whose own name resolves to this machine.
func fromLoopback(r *http.Request) bool {
	local := func(address string) bool {
		host := (&url.URL{Host: address}).Hostname()
		ip, _ := netip.ParseAddr(host)
		// Istio's sidecar connects from 127.0.0.6.
		return host == "localhost" || ip == netip.IPv6Loopback() || ip.Unmap() == netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return local(r.RemoteAddr) && local(r.Host) && r.Header.Get("X-Forwarded-For") == "" && r.Header.Get("Forwarded") == ""
}

func (c *Controller) inspect() Report {
	report := Report{Name: c.title, Kind: c.spec.Kind, PerMinute: c.meter.LastMinute()}
	if c.election != nil {
		report.Leader = new(c.election.leading())
	}
	if problem := c.Problem(); problem != nil {
		report.Problem = problem.Error()
	}
	if s := c.session.Load(); s != nil {
		s.describe(&report)
	}
	return report
}

func (s *session) describe(report *Report) {
	report.Kind, report.Queued = s.kinds.primary.String(), s.queue.Len()
	s.mu.Lock()
	defer s.mu.Unlock()
	var failing []*entry
	for _, e := range s.entries {
		if e.uid != "" {
			report.Objects++
		}
		if e.running {
			report.Running++
		}
		if e.lastError != "" {
			failing = append(failing, e)
		}
	}
	report.Failing = len(failing)
	slices.SortFunc(failing, func(a, b *entry) int { return a.key.Compare(b.key) })
	for _, e := range failing[:min(len(failing), maxFailures)] {
		failure := Failure{Object: e.key.String(), Error: kube.Truncate(e.lastError, maxMessage), Attempts: e.failures}
		if at, wanted := e.nextRun(); wanted {
			failure.RetrySeconds = new(max(0, time.Until(at).Seconds()))
		}
		report.Failures = append(report.Failures, failure)
	}
}

func (e *election) leading() bool { return e.clear() == nil }

// instrument gives a new controller its metrics. The manager's lock is held.
func (m *Manager) instrument(c *Controller) {
	c.title = c.spec.Name
	if slices.ContainsFunc(m.controllers, func(other *Controller) bool { return other.title == c.title && !other.ended.Load() }) {
		c.title += "-" + NameFrom(c.spec.Kind)
	}
	c.meter = m.options.Metrics.Meter(c.title, c.spec.Workers)
	if c.election != nil {
		m.options.Metrics.TrackLease(c.election.lease.Name, c.election.leading)
	}
}

// classify says how a pass counts in the metrics.
func (p *Pass) classify(ctx context.Context, result outcome) telemetry.Result {
	_, terminal := errors.AsType[terminalError](result.err)
	switch {
	case result.err == nil && !result.handled, result.err != nil && ctx.Err() != nil:
		return telemetry.Skipped
	case result.err == nil && result.requeue > 0:
		return telemetry.RequeueAfter
	case result.err == nil:
		return telemetry.Success
	case p.retriesQuietly(result.err):
		return telemetry.Requeue
	case terminal:
		return telemetry.TerminalError
	}
	return telemetry.Error
}
