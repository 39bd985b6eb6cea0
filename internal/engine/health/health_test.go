package health

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestReportsAreForLoopbackClients(t *testing.T) {
	for _, c := range []struct {
		peer, host, forwardedFor string
		want                     int
	}{
		{"127.0.0.1:1", "localhost:8081", "", http.StatusOK},
		{"[::1]:1", "[::1]:8081", "", http.StatusOK},
		{"192.0.2.1:1", "localhost:8081", "", http.StatusForbidden},
		{"127.0.0.6:1", "localhost:8081", "", http.StatusForbidden},
		{"127.0.0.1:1", "example.com:8081", "", http.StatusForbidden},
		{"127.0.0.1:1", "localhost:8081", "192.0.2.1", http.StatusForbidden},
	} {
		request, reply := httptest.NewRequestWithContext(t.Context(), http.MethodGet, ReportsPath, nil), httptest.NewRecorder()
		request.RemoteAddr, request.Host = c.peer, c.host
		request.Header.Set("X-Forwarded-For", c.forwardedFor)
		loopbackOnly(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))(reply, request)
		if reply.Code != c.want {
			t.Errorf("%+v: got %d", c, reply.Code)
		}
	}
}
