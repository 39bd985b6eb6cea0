package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kite/internal/localcluster"
)

// churnSites creates and deletes Sites of ever new names under kite's operator, and
// compares kite's heap and goroutines in the second fifth of the time and the last.
func (b *bench) churnSites(ctx context.Context) error {
	const batch = 20
	port, err := localcluster.FreePort()
	if err != nil {
		return err
	}
	address := fmt.Sprint("127.0.0.1:", port)
	return b.withSites(ctx, 0, func(c *cluster) error {
		s, err := b.measure(ctx, c, kite, "operator", func(ctx context.Context, p *process) (sample, error) {
			p.ignoreOutput(ctx)
			var heap, goroutines []float64
			for time.Since(p.began) < b.churn {
				if err := c.cycleSites(ctx, len(heap)*batch, batch); err != nil {
					return nil, err
				}
				mib, count, err := scrapeRuntime(ctx, address)
				if err != nil {
					return nil, err
				}
				heap, goroutines = append(heap, mib), append(goroutines, count)
			}
			fifth := len(heap) / 5
			if fifth == 0 {
				return nil, errors.New("-churn is too short to compare its start and end")
			}
			s := p.finished(len(heap) * batch)
			// The heap's low points are the nearest to what is live.
			s["early-heap"], s["late-heap"] = slices.Min(heap[fifth:2*fifth]), slices.Min(heap[len(heap)-fifth:])
			s["early-goroutines"], s["late-goroutines"] = quantile(goroutines[fifth:2*fifth], 0.5), quantile(goroutines[len(heap)-fifth:], 0.5)
			return s, nil
		}, "--health-address="+address)
		if err == nil {
			b.record("full/kite", s)
		}
		return err
	})
}

// cycleSites creates Sites, waits for their status, and deletes them and, in the
// garbage collector's place, their children.
func (c *cluster) cycleSites(ctx context.Context, from, count int) error {
	changes, err := follow(ctx, c.sites(), "")
	if err != nil {
		return err
	}
	defer changes.Stop()
	if err := c.createSites(ctx, from, from+count); err != nil {
		return err
	}
	if err := until(ctx, changes, count, hasStatus); err != nil {
		return err
	}
	return inParallel(ctx, from, from+count, func(ctx context.Context, i int) error {
		return cmp.Or(
			c.sites().Delete(ctx, siteName(i), metav1.DeleteOptions{}),
			c.AppsV1().Deployments(namespace).Delete(ctx, siteName(i), metav1.DeleteOptions{}),
			c.CoreV1().Services(namespace).Delete(ctx, siteName(i), metav1.DeleteOptions{}),
		)
	})
}

func scrapeRuntime(ctx context.Context, address string) (heapMiB, goroutines float64, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/metrics", nil)
	if err != nil {
		return 0, 0, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, 0, err
	}
	text, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return 0, 0, err
	}
	families, err := parseMetrics(text)
	heap, count := families["go_memstats_heap_alloc_bytes"].GetMetric(), families["go_goroutines"].GetMetric()
	if err != nil || len(heap) == 0 || len(count) == 0 {
		return 0, 0, errors.Join(errors.New("kite's /metrics lacks the Go runtime's figures"), err)
	}
	return heap[0].GetGauge().GetValue() / (1 << 20), count[0].GetGauge().GetValue(), nil
}
