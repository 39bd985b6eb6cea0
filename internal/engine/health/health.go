// Package health serves a process's probes, metrics and reports.
package health

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// ReportsPath is where loopback clients get the reports.
const ReportsPath = "/debug/controllers"

// StandbyPath is the probe that a leader passes, and also a standby that could take over.
const StandbyPath = "/standbyz"

// Routes say what a health server answers.
type Routes struct {
	// Live, Ready and Fit return what is wrong, for /healthz, /readyz and [StandbyPath]. What is not live fails all three.
	Live, Ready, Fit func() []string
	// Remarks are lines that /readyz adds to any answer.
	Remarks func() []string
	Metrics http.Handler
	// Reports can quote objects, so it is served to loopback clients only.
	Reports http.Handler
}

// Serve listens on an address. The probes fail once running has ended. The caller closes the server.
func Serve(running context.Context, address string, routes Routes) (*http.Server, net.Addr, error) {
	listener, err := new(net.ListenConfig).Listen(running, "tcp", address)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot serve health checks: %w; choose another health_port, or pass --health-address", err)
	}
	mux := http.NewServeMux()
	mux.Handle("/healthz", probe(running, routes.Live))
	mux.HandleFunc("/readyz", func(w http.ResponseWriter, r *http.Request) {
		probe(running, func() []string { return append(routes.Live(), routes.Ready()...) })(w, r)
		for _, remark := range routes.Remarks() {
			_, _ = io.WriteString(w, "\n"+remark)
		}
	})
	mux.Handle(StandbyPath, probe(running, func() []string { return append(routes.Live(), routes.Fit()...) }))
	mux.Handle("/metrics", routes.Metrics)
	mux.Handle(ReportsPath, loopbackOnly(routes.Reports))
	server := &http.Server{Addr: address, Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	return server, listener.Addr(), nil
}

func probe(running context.Context, problems func() []string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		found := problems()
		if running.Err() != nil {
			found = []string{"stopping"}
		}
		if len(found) > 0 {
			http.Error(w, strings.Join(found, "\n"), http.StatusServiceUnavailable)
			return
		}
		_, _ = w.Write([]byte("ok"))
	}
}

// loopbackOnly also refuses what a proxy in the Pod passes on, and a web page
// whose own name resolves to this machine.
func loopbackOnly(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		forwarded := r.Header.Get("X-Forwarded-For") != "" || r.Header.Get("Forwarded") != ""
		if forwarded || !isLocal(r.RemoteAddr) || !isLocal(r.Host) {
			http.Error(w, "served to loopback clients only; use kubectl port-forward", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	}
}

// isLocal takes just one address of the loopback range, since Istio's sidecar connects from 127.0.0.6.
func isLocal(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || ip == netip.IPv6Loopback() || ip.Unmap() == netip.AddrFrom4([4]byte{127, 0, 0, 1})
}
