package control

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"
)

// ServeHealth serves health checks, metrics and reports on an address, unless it
// already does. The checks fail once running has ended.
func (m *Manager) ServeHealth(running context.Context, address string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.health != nil {
		if m.health.Addr != address {
			return fmt.Errorf("the controllers of one script share one health port, and an earlier one uses %s", m.health.Addr)
		}
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(running, "tcp", address)
	if err != nil {
		return fmt.Errorf("cannot serve health checks: %w; choose another health_port, or pass --health-address", err)
	}
	check := func(problems func() []string) http.HandlerFunc {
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
	mux := http.NewServeMux()
	mux.Handle("/healthz", check(m.stuck))
	mux.Handle("/readyz", check(m.problems))
	mux.Handle("/metrics", m.options.Metrics.Handler())
	mux.HandleFunc(InspectPath, m.serveReports)
	server := &http.Server{Addr: address, Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	m.health = server
	go func() { _ = server.Serve(listener) }()
	m.options.Log.Info("serving health checks", "address", listener.Addr().String())
	return nil
}

// problems says why the process is not doing its job.
func (m *Manager) problems() (found []string) {
	for _, c := range m.Controllers() {
		if err := c.Problem(); err != nil {
			found = append(found, c.spec.Name+": "+err.Error())
		}
	}
	return found
}

func (m *Manager) stuck() []string {
	if m.options.Stuck != nil {
		if err := m.options.Stuck(); err != nil {
			return []string{err.Error()}
		}
	}
	return nil
}
