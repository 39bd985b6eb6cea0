package main

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

func parseMetrics(text []byte) (map[string]*dto.MetricFamily, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	return parser.TextToMetricFamilies(bytes.NewReader(text))
}

// isCounted leaves out the resources that the server works on by itself.
func isCounted(resource string) bool {
	return slices.Contains([]string{"pods", "deployments", "services", "secrets", "events", "sites"}, resource)
}

// A tally counts requests, failed ones too. A read is a get or one page of a list.
type tally struct{ reads, writes float64 }

// requests is the server's own count, less the benchmark's reads.
func (c *cluster) requests(ctx context.Context) (total tally, _ error) {
	text, err := c.RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	if err != nil {
		return total, err
	}
	families, err := parseMetrics(text)
	if err != nil {
		return total, err
	}
	counters := families["apiserver_request_total"].GetMetric()
	if len(counters) == 0 {
		return total, errors.New("the API server has no apiserver_request_total metric")
	}
	for _, counter := range counters {
		labels := map[string]string{}
		for _, pair := range counter.GetLabel() {
			labels[pair.GetName()] = pair.GetValue()
		}
		switch count := counter.GetCounter().GetValue(); {
		case !isCounted(labels["resource"]):
		case slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE"}, labels["verb"]):
			total.writes += count
		case slices.Contains([]string{"GET", "LIST"}, labels["verb"]):
			total.reads += count
		}
	}
	total.reads -= float64(c.ownReads.Load())
	return total, nil
}

type readCounter struct {
	next  http.RoundTripper
	reads *atomic.Int64
}

func (c readCounter) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodGet && !r.URL.Query().Has("watch") && slices.ContainsFunc(strings.Split(r.URL.Path, "/"), isCounted) {
		c.reads.Add(1)
	}
	return c.next.RoundTrip(r)
}

// settle waits for a second without writes, so that work after the result counts too.
func (c *cluster) settle(ctx context.Context) error {
	for before := -1.0; ; {
		now, err := c.requests(ctx)
		if err != nil || now.writes == before {
			return err
		}
		before = now.writes
		time.Sleep(time.Second)
	}
}
