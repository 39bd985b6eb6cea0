// Package telemetry keeps kite's Prometheus metrics. They have the names, labels
// and meanings of controller-runtime's, so that its dashboards and alerts work.
package telemetry

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	clientmetrics "k8s.io/client-go/tools/metrics"
)

// OwnPrefixes are those of the metrics that kite itself serves.
var OwnPrefixes = []string{"controller_runtime_", "workqueue_", "rest_client_", "leader_election_", "go_", "process_"}

// A Registry holds the metrics of one run of a script.
type Registry struct {
	*prometheus.Registry
	webhooks, receivers servedMetrics

	mu        sync.Mutex
	meters    map[string]*Meter
	schedules map[string]*ScheduleMeter
}

// NewRegistry returns a registry that already counts API requests.
func NewRegistry() *Registry {
	r := &Registry{Registry: prometheus.NewRegistry(), meters: map[string]*Meter{}, schedules: map[string]*ScheduleMeter{}}
	r.webhooks = newServedMetrics(r, "controller_runtime_", "webhook", powersOfTen)
	r.receivers = newServedMetrics(r, "kite_", "receiver", prometheus.DefBuckets)
	client := clientMetrics
	r.MustRegister(client.results, client.durations)
	return r
}

// Handler serves the metrics, with those of the process and the Go runtime.
func (r *Registry) Handler() http.Handler {
	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	// A compressor would cost more memory than all of the metrics.
	return promhttp.HandlerFor(prometheus.Gatherers{r, process}, promhttp.HandlerOpts{DisableCompression: true})
}

// TrackLease reports whether this process holds a Lease, in place of any earlier election for it.
func (r *Registry) TrackLease(name string, leading func() bool) {
	gauge := prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "leader_election_master_status", Help: "1 while this process holds the Lease, else 0.", ConstLabels: prometheus.Labels{"name": name},
	}, func() float64 {
		if leading() {
			return 1
		}
		return 0
	})
	r.Unregister(gauge)
	r.MustRegister(gauge)
}

// TrackRanges reports who holds the ranges of a script with shards. holders has a replica, or "", for each.
func (r *Registry) TrackRanges(lease string, holders func() (all []string, self string)) {
	gauge := prometheus.NewDesc("kite_range_holder", "1 for the replica that holds a range, as this one sees it. holder is empty for none.",
		[]string{"range", "holder", "self"}, prometheus.Labels{"name": lease})
	collector := prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		all, self := holders()
		for index, holder := range all {
			metrics <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, 1, strconv.Itoa(index), holder, strconv.FormatBool(holder == self))
		}
	})
	r.Unregister(collector)
	r.MustRegister(collector)
}

// requests is told of every call of client-go, which has one such hook for the whole process.
type requests struct {
	results   *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

// client-go reads its hook without a lock, so it is set before any request is made.
var clientMetrics = func() requests {
	r := requests{
		prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "rest_client_requests_total", Help: "Requests to the API server, by status code.",
		}, []string{"code", "method", "host"}),
		prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "rest_client_request_duration_seconds", Help: "Time that requests to the API server took.",
			Buckets: []float64{0.005, 0.025, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60},
		}, []string{"verb", "host"}),
	}
	clientmetrics.Register(clientmetrics.RegisterOpts{RequestResult: r, RequestLatency: r})
	return r
}()

func (r requests) Increment(_ context.Context, code, method, host string) {
	r.results.WithLabelValues(code, method, host).Inc()
}

func (r requests) Observe(_ context.Context, verb string, address url.URL, took time.Duration) {
	r.durations.WithLabelValues(verb, address.Host).Observe(took.Seconds())
}
