package admission

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// HealthPath answers on every webhook port: 200 unless a route is stuck, whether or not the process leads.
const HealthPath = "/healthz"

// longestReview is the most that the API server can be told to wait.
const longestReview = 30 * time.Second

// Servers listens on each address for as long as it has a route. The zero value is ready for use.
type Servers struct {
	mu        sync.RWMutex
	byAddress map[string]*server
}

type server struct {
	http      *http.Server
	files     KeyPair
	listener  net.Listener
	endpoints map[string]*endpoint // guarded by Servers.mu
}

// Add serves a route at once. remove returns when its last request has been answered.
func (all *Servers) Add(address string, files KeyPair, route Route, log *slog.Logger) (listening net.Addr, remove func(), err error) {
	e := newEndpoint(route, log)
	s, err := all.register(address, files, e, log)
	if err != nil {
		return nil, nil, err
	}
	// The log can block, so it is written without the lock that requests need.
	e.log.Info("serving a webhook", "address", s.listener.Addr().String())
	return s.listener.Addr(), func() {
		if all.forget(address, route.Path) {
			s.shutDown()
		}
		e.running.Wait()
	}, nil
}

func (all *Servers) register(address string, files KeyPair, e *endpoint, log *slog.Logger) (s *server, err error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s = all.byAddress[address]
	switch {
	case s == nil:
		if s, err = all.listen(address, files, log); err != nil {
			return nil, err
		}
	case s.files.Cert != files.Cert || s.files.Key != files.Key:
		return nil, fmt.Errorf("the webhooks on %s share one certificate, and an earlier one uses %s and %s", address, s.files.Cert, s.files.Key)
	case s.endpoints[e.Path] != nil:
		return nil, fmt.Errorf("an earlier webhook on %s has the path %s", address, e.Path)
	}
	s.endpoints[e.Path] = e
	return s, nil
}

// listen starts a server. The caller holds all.mu.
func (all *Servers) listen(address string, files KeyPair, log *slog.Logger) (*server, error) {
	certificate, err := files.load()
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port, or pass --webhook-address", err)
	}
	s := &server{files: files, listener: listener, endpoints: map[string]*endpoint{}}
	s.http = &http.Server{
		Handler:     http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { all.dispatch(s, w, r) }),
		TLSConfig:   &tls.Config{GetCertificate: (&reloader{files: files, log: log, current: certificate, readAt: time.Now()}).certificate},
		ReadTimeout: longestReview, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	go func() { _ = s.http.ServeTLS(listener, "", "") }()
	if all.byAddress == nil {
		all.byAddress = map[string]*server{}
	}
	all.byAddress[address] = s
	return s, nil
}

func (all *Servers) dispatch(s *server, w http.ResponseWriter, r *http.Request) {
	switch e, handler := all.enter(s, r.URL.Path); {
	case e != nil:
		defer e.running.Done()
		handler.ServeHTTP(w, r)
	case r.URL.Path == HealthPath:
		if err := all.stuck(s); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = w.Write([]byte("ok"))
	default:
		http.Error(w, "no webhook has this path; there are "+strings.Join(all.paths(s), ", "), http.StatusNotFound)
	}
}

// stuck returns why a route of the server cannot do its work, or nil.
func (all *Servers) stuck(s *server) error {
	all.mu.RLock()
	defer all.mu.RUnlock()
	for _, e := range s.endpoints {
		if err := e.Stuck(); err != nil {
			return err
		}
	}
	return nil
}

// enter returns the endpoint that answers at path, with one more request running, or nil.
func (all *Servers) enter(s *server, path string) (*endpoint, http.Handler) {
	all.mu.RLock()
	defer all.mu.RUnlock()
	if e := s.endpoints[path]; e != nil {
		e.running.Add(1)
		return e, e.serve
	}
	for _, e := range s.endpoints {
		if e.Recheck != nil && RecheckPath(e.Path) == path {
			e.running.Add(1)
			return e, e.serveRecheck
		}
	}
	return nil, nil
}

func (all *Servers) paths(s *server) []string {
	all.mu.RLock()
	defer all.mu.RUnlock()
	return slices.Sorted(maps.Keys(s.endpoints))
}

// forget reports whether the path was the last of its address.
func (all *Servers) forget(address, path string) (last bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.byAddress[address]
	delete(s.endpoints, path)
	if len(s.endpoints) == 0 {
		delete(all.byAddress, address)
	}
	return len(s.endpoints) == 0
}

func (s *server) shutDown() {
	// Shutdown closes the listener only if the goroutine that serves it has begun.
	defer func() { _ = s.listener.Close() }()
	ctx, cancel := context.WithTimeout(context.Background(), longestReview)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
}
