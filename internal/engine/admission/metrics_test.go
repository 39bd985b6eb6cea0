package admission_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"kite/internal/testing/testenv"
)

func TestMetrics(t *testing.T) {
	t.Parallel()
	s, health := newSite(t), fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	s.start(`
k8s.webhook("/a", validate = lambda obj: {"allowed": obj.metadata.name == "good"}, block = False, **TLS)
k8s.webhook("/idle", validate = len, **TLS)
`, "--health-address", health)
	s.ask("/a", "good")
	s.ask("/a", "bad")
	if code, _, err := s.send(http.MethodPost, "/a", "{"); code != http.StatusBadRequest {
		t.Fatalf("got %d, %v", code, err)
	}
	response, err := http.Get("http://" + health + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	contains(t, string(text),
		`controller_runtime_webhook_requests_total{code="200",webhook="/a"} 2`,
		`controller_runtime_webhook_requests_total{code="400",webhook="/a"} 1`,
		`controller_runtime_webhook_requests_total{code="500",webhook="/idle"} 0`,
		`controller_runtime_webhook_requests_in_flight{webhook="/a"} 0`,
		`controller_runtime_webhook_latency_seconds_count{webhook="/a"} 3`,
		`controller_runtime_webhook_latency_seconds_bucket{webhook="/a",le="1e-08"} 0`,
	)
}
