package admission_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"kite/internal/base/input"
)

// BenchmarkLabelPod times a kite process as 50 clients see it, each of which
// sends its next review as soon as it has the answer to the last.
func BenchmarkLabelPod(b *testing.B) {
	const clients = 50
	text, err := os.ReadFile("testdata/pod.yaml")
	if err != nil {
		b.Fatal(err)
	}
	pods, err := input.Objects("pod.yaml", string(text))
	if err != nil {
		b.Fatal(err)
	}
	review := reviewOf(pods[0].JSON)
	patch := base64.StdEncoding.EncodeToString([]byte(`[{"op":"add","path":"/metadata/labels/example.com~1team","value":"ml"}]`))
	for _, workers := range []int{1, 4} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			s := newSite(b)
			s.start(fmt.Sprintf(`
def mutate(pod):
    pod.metadata.labels["example.com/team"] = "ml"
    return pod

k8s.webhook("/mutate", mutate = mutate, workers = %d, **TLS)
`, workers))
			load := func(requests int) []time.Duration {
				latencies := make([]time.Duration, requests)
				var next atomic.Int64
				var group sync.WaitGroup
				for range clients {
					group.Go(func() {
						for i := next.Add(1) - 1; i < int64(requests); i = next.Add(1) - 1 {
							start := time.Now()
							_, reply, err := s.send(http.MethodPost, "/mutate", review)
							latencies[i] = time.Since(start)
							if gjson.Get(reply, "response.patch").Str != patch {
								b.Errorf("got %s, %v", strings.TrimSpace(reply), err)
								return
							}
						}
					})
				}
				group.Wait()
				return latencies
			}
			load(10 * clients) // opens the connections
			b.ResetTimer()
			latencies := load(b.N)
			slices.Sort(latencies)
			b.ReportMetric(latencies[b.N/2].Seconds()*1000, "p50-ms")
			b.ReportMetric(latencies[b.N*99/100].Seconds()*1000, "p99-ms")
			b.ReportMetric(float64(len(review)), "B/review")
		})
	}
}
