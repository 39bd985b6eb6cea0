package telemetry

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// webhookMetrics have one series for each path.
type webhookMetrics struct {
	latency  *prometheus.HistogramVec
	requests *prometheus.CounterVec
	inFlight *prometheus.GaugeVec
}

func newWebhookMetrics(registry prometheus.Registerer) webhookMetrics {
	const prefix = "controller_runtime_webhook_"
	factory := promauto.With(registry)
	return webhookMetrics{
		latency: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: prefix + "latency_seconds", Help: "Time that webhooks took to answer.", Buckets: powersOfTen,
		}, []string{"webhook"}),
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: prefix + "requests_total", Help: "Requests to webhooks, by HTTP status code.",
		}, []string{"webhook", "code"}),
		inFlight: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: prefix + "requests_in_flight", Help: "Requests that webhooks are serving now.",
		}, []string{"webhook"}),
	}
}

// Webhook returns a handler that measures the requests to the webhook at a path.
func (r *Registry) Webhook(path string, handler http.Handler) http.Handler {
	own := prometheus.Labels{"webhook": path}
	requests := r.webhooks.requests.MustCurryWith(own)
	// A rate over a series that begins at 1 would miss its first request.
	requests.WithLabelValues("200")
	requests.WithLabelValues("500")
	handler = promhttp.InstrumentHandlerInFlight(r.webhooks.inFlight.With(own), handler)
	handler = promhttp.InstrumentHandlerCounter(requests, handler)
	return promhttp.InstrumentHandlerDuration(r.webhooks.latency.MustCurryWith(own), handler)
}
