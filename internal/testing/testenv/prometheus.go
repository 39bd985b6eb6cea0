package testenv

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// Prometheus starts a mock of Prometheus's query API, and returns its URL. answer gives
// the result of a query, as a value for each pod; nil stands for a failure.
func Prometheus(t testing.TB, answer func(query string) map[string]float64) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		values := answer(r.FormValue("query"))
		if r.URL.Path != "/api/v1/query" || values == nil {
			http.Error(w, `{"status":"error","errorType":"unavailable","error":"the mock has no answer"}`, http.StatusServiceUnavailable)
			return
		}
		var series []string
		for pod, value := range values {
			series = append(series, fmt.Sprintf(`{"metric":{"pod":%q},"value":[0,"%g"]}`, pod, value))
		}
		_, _ = fmt.Fprintf(w, `{"status":"success","data":{"resultType":"vector","result":[%s]}}`, strings.Join(series, ","))
	}))
	t.Cleanup(server.Close)
	return server.URL
}
