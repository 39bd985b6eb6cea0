package telemetry

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// servedMetrics are those of webhooks or of receivers. They have one series for each path.
type servedMetrics struct {
	// noun names the label with the path.
	noun     string
	latency  *prometheus.HistogramVec
	requests *prometheus.CounterVec
	inFlight *prometheus.GaugeVec
}

func newServedMetrics(registry prometheus.Registerer, prefix, noun string, buckets []float64) servedMetrics {
	prefix += noun + "_"
	factory := promauto.With(registry)
	return servedMetrics{
		noun: noun,
		latency: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: prefix + "latency_seconds", Help: "Time that " + noun + "s took to answer.", Buckets: buckets,
		}, []string{noun}),
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: prefix + "requests_total", Help: "Requests to " + noun + "s, by HTTP status code.",
		}, []string{noun, "code"}),
		inFlight: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: prefix + "requests_in_flight", Help: "Requests that " + noun + "s are serving now.",
		}, []string{noun}),
	}
}

// Webhook returns a handler that measures the requests to the webhook at a path.
func (r *Registry) Webhook(path string, handler http.Handler) http.Handler {
	return r.webhooks.measure(path, handler)
}

// Receiver is [Registry.Webhook] for a receiver.
func (r *Registry) Receiver(path string, handler http.Handler) http.Handler {
	return r.receivers.measure(path, handler)
}

func (m servedMetrics) measure(path string, handler http.Handler) http.Handler {
	own := prometheus.Labels{m.noun: path}
	requests := m.requests.MustCurryWith(own)
	// A rate over a series that begins at 1 would miss its first request.
	requests.WithLabelValues("200")
	requests.WithLabelValues("500")
	handler = promhttp.InstrumentHandlerInFlight(m.inFlight.With(own), handler)
	handler = promhttp.InstrumentHandlerCounter(requests, handler)
	return promhttp.InstrumentHandlerDuration(m.latency.MustCurryWith(own), handler)
}
