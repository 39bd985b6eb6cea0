package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// A ScheduleMeter holds one schedule's metrics.
type ScheduleMeter struct {
	Succeeded, Failed, Skipped prometheus.Counter
	Duration                   prometheus.Histogram
	Running, LastSuccess, Next prometheus.Gauge
}

// Schedule returns the metrics of the schedule with a name.
func (r *Registry) Schedule(name string) *ScheduleMeter {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.schedules[name] == nil {
		r.schedules[name] = newScheduleMeter(name, r)
	}
	return r.schedules[name]
}

func newScheduleMeter(name string, registry prometheus.Registerer) *ScheduleMeter {
	own := series{promauto.With(registry), "kite_schedule_", prometheus.Labels{"schedule": name}}
	result := func(label string) prometheus.Counter {
		return series{own.factory, own.prefix, prometheus.Labels{"schedule": name, "result": label}}.counter("runs_total", "Runs and retries, by result.")
	}
	return &ScheduleMeter{
		Succeeded: result("success"), Failed: result("error"),
		Skipped:     own.counter("skips_total", "Times that runs were left out, because kite was down or a later one was due."),
		Duration:    own.histogram("run_seconds", "Time that runs took.", prometheus.ExponentialBuckets(0.005, 4, 11)),
		Running:     own.gauge("running", "1 during a run, else 0."),
		LastSuccess: own.gauge("last_success_timestamp_seconds", "When a run last succeeded, as far as this process knows; else 0."),
		Next:        own.gauge("next_run_timestamp_seconds", "When the next run or retry is due; 0 on a standby."),
	}
}
