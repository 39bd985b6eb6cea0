package telemetry

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// A Result is how a pass over an object ended.
type Result int

// The results.
const (
	// Skipped is a pass in which no handler ran. It is not a reconcile.
	Skipped Result = iota
	Success
	// RequeueAfter is a success that asked for another pass.
	RequeueAfter
	// Requeue is a conflict that is retried at once.
	Requeue
	Error
	TerminalError
)

// A Meter holds one controller's metrics, looked up once so that a pass pays for no labels.
type Meter struct {
	results                   [TerminalError + 1]prometheus.Counter
	errors, terminal, retries prometheus.Counter
	duration                  prometheus.Histogram
	active, workers           prometheus.Gauge
	queue                     queueMetrics
	pruned, massPrunes        prometheus.Counter
	pruneHeld                 prometheus.Gauge

	mu sync.Mutex
	// recent counts the reconciles of each of the last seconds.
	recent [60]struct{ second, count int64 }
}

// Buckets are controller-runtime's, so that a query can name one or sum over programs of both sorts.
var (
	// The first is kite's own: most passes take less than 5 ms.
	reconcileBuckets = []float64{
		0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 0.9,
		1, 1.25, 1.5, 1.75, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9, 10, 15, 20, 25, 30, 40, 50, 60,
	}
	powersOfTen = prometheus.ExponentialBuckets(10e-9, 10, 12)
)

// Meter returns the metrics of the controller with a name.
func (r *Registry) Meter(name string, workers int) *Meter {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.meters[name] == nil {
		r.meters[name] = newMeter(name, r)
	}
	r.meters[name].workers.Set(float64(workers))
	return r.meters[name]
}

func newMeter(name string, registry prometheus.Registerer) *Meter {
	own := series{promauto.With(registry), "controller_runtime_", prometheus.Labels{"controller": name}}
	queue := series{own.factory, "workqueue_", prometheus.Labels{"controller": name, "name": name}}
	kite := series{own.factory, "kite_", own.labels}
	result := func(label string) prometheus.Counter {
		return series{own.factory, own.prefix, prometheus.Labels{"controller": name, "result": label}}.counter("reconcile_total", "Reconciles, by result.")
	}
	failed := result("error")
	return &Meter{
		results: [...]prometheus.Counter{
			Success: result("success"), RequeueAfter: result("requeue_after"), Requeue: result("requeue"), Error: failed, TerminalError: failed,
		},
		errors:     own.counter("reconcile_errors_total", "Reconciles that failed."),
		terminal:   own.counter("terminal_reconcile_errors_total", "Reconciles that failed and asked for no retry."),
		duration:   own.histogram("reconcile_time_seconds", "Time that reconciles took.", reconcileBuckets),
		active:     own.gauge("active_workers", "Workers that are busy."),
		workers:    own.gauge("max_concurrent_reconciles", "Workers that the controller has."),
		retries:    queue.counter("retries_total", "Retries that were planned."),
		pruned:     kite.counter("children_pruned_total", "Children that were deleted because the handler no longer returned them."),
		massPrunes: kite.counter("mass_prunes_total", "Times that many children were pruned within a minute, with no prune_limit."),
		pruneHeld:  kite.gauge("prune_held_parents", "Parents with children that may not be pruned now."),
		queue: queueMetrics{
			depth:      queue.gauge("depth", "Objects that wait for a worker."),
			adds:       queue.counter("adds_total", "Objects that were queued."),
			waited:     queue.histogram("queue_duration_seconds", "Time that objects waited for a worker.", powersOfTen),
			worked:     queue.histogram("work_duration_seconds", "Time that workers held objects.", powersOfTen),
			unfinished: queue.gauge("unfinished_work_seconds", "Time that all running passes have taken so far."),
			longest:    queue.gauge("longest_running_processor_seconds", "Time that the oldest running pass has taken so far."),
		},
	}
}

// series makes metrics with one prefix and one set of labels.
type series struct {
	factory promauto.Factory
	prefix  string
	labels  prometheus.Labels
}

func (s series) counter(name, help string) prometheus.Counter {
	return s.factory.NewCounter(prometheus.CounterOpts{Name: s.prefix + name, Help: help, ConstLabels: s.labels})
}

func (s series) gauge(name, help string) prometheus.Gauge {
	return s.factory.NewGauge(prometheus.GaugeOpts{Name: s.prefix + name, Help: help, ConstLabels: s.labels})
}

func (s series) histogram(name, help string, buckets []float64) prometheus.Histogram {
	return s.factory.NewHistogram(prometheus.HistogramOpts{Name: s.prefix + name, Help: help, ConstLabels: s.labels, Buckets: buckets})
}

// Begin notes the start of a pass, and returns the time for [Meter.End].
func (m *Meter) Begin() time.Time {
	m.active.Inc()
	return time.Now()
}

// End notes how a pass ended.
func (m *Meter) End(began time.Time, result Result) {
	m.active.Dec()
	if result == Skipped {
		return
	}
	now := time.Now()
	m.duration.Observe(now.Sub(began).Seconds())
	m.results[result].Inc()
	if result >= Error {
		m.errors.Inc()
	}
	if result == TerminalError {
		m.terminal.Inc()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	slot := &m.recent[now.Unix()%int64(len(m.recent))]
	if slot.second != now.Unix() {
		slot.second, slot.count = now.Unix(), 0
	}
	slot.count++
}

// Retry notes that a failed pass will be tried again.
func (m *Meter) Retry() { m.retries.Inc() }

// Pruned notes that a child was pruned.
func (m *Meter) Pruned() { m.pruned.Inc() }

// MassPrune notes that many were, in a short time.
func (m *Meter) MassPrune() { m.massPrunes.Inc() }

// PruneHeld notes how many parents have children that may not be pruned.
func (m *Meter) PruneHeld(parents int) { m.pruneHeld.Set(float64(parents)) }

// LastMinute counts the reconciles that ended in the last 60 seconds.
func (m *Meter) LastMinute() (count int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now().Unix()
	for _, slot := range m.recent {
		if now-slot.second < int64(len(m.recent)) {
			count += slot.count
		}
	}
	return count
}

type queueMetrics struct {
	depth, unfinished, longest prometheus.Gauge
	adds                       prometheus.Counter
	waited, worked             prometheus.Histogram
}

// Queued notes that an object has begun to wait for a worker.
func (m *Meter) Queued() { m.queue.adds.Inc() }

// Depth notes how many objects wait for a worker.
func (m *Meter) Depth(waiting int) { m.queue.depth.Set(float64(waiting)) }

// Waited notes how long an object waited for its worker.
func (m *Meter) Waited(d time.Duration) { m.queue.waited.Observe(d.Seconds()) }

// Worked notes how long a worker held an object.
func (m *Meter) Worked(d time.Duration) { m.queue.worked.Observe(d.Seconds()) }

// Unfinished notes how long the running passes have taken so far: in all, and the oldest.
func (m *Meter) Unfinished(total, longest time.Duration) {
	m.queue.unfinished.Set(total.Seconds())
	m.queue.longest.Set(longest.Seconds())
}
