// Package listen is what webhooks and receivers have in common: ports that several
// routes share, certificates that are read again, workers with a deadline, and a budget for bodies.
package listen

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

// HealthPath answers on every port: 200 unless a route is stuck, whether or not the process leads.
const HealthPath = "/healthz"

// longestDrain is how long a port that closes waits for its requests.
const longestDrain = 30 * time.Second

// A Purpose is what the routes of a port are for.
type Purpose struct {
	// Noun names a route in messages, and Flag the flag that gives another address.
	Noun, Flag string
	// ReadTimeout bounds the arrival of a request, and MaxHeaderBytes its head; zero is net/http's limit.
	ReadTimeout    time.Duration
	MaxHeaderBytes int
	// OnlyHTTP1 gives each request that is under way a connection of its own.
	OnlyHTTP1 bool
	// Public says that strangers can reach the port. They learn nothing of the script, and cannot fill the log.
	Public bool
}

// A Route is what one call of a builtin serves.
type Route struct {
	Purpose Purpose
	Path    string
	Handler http.Handler
	// Extra has handlers for further paths. They yield to another route's Path.
	Extra map[string]http.Handler
	// Stuck returns why the process needs a restart, or nil. [HealthPath] reports it.
	Stuck func() error
}

// Ports listens on each address for as long as it has a route. The zero value is ready for use.
type Ports struct {
	mu        sync.RWMutex
	byAddress map[string]*port
}

type port struct {
	purpose  Purpose
	http     *http.Server
	files    KeyPair
	listener net.Listener
	routes   map[string]*served // guarded by Ports.mu
}

type served struct {
	Route
	requests sync.WaitGroup
}

// Add serves a route at once, without TLS if files is zero. remove returns when its last request has been answered.
func (all *Ports) Add(address string, files KeyPair, route Route, log *slog.Logger) (listening net.Addr, remove func(), err error) {
	r := &served{Route: route}
	p, err := all.register(address, files, r, log)
	if err != nil {
		return nil, nil, err
	}
	// The log can block, so it is written without the lock that requests need.
	log.Info("serving a "+route.Purpose.Noun, route.Purpose.Noun, route.Path, "address", p.listener.Addr().String())
	return p.listener.Addr(), func() {
		if all.forget(address, route.Path) {
			p.shutDown()
		}
		r.requests.Wait()
	}, nil
}

func (all *Ports) register(address string, files KeyPair, r *served, log *slog.Logger) (p *port, err error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	p = all.byAddress[address]
	switch noun := r.Purpose.Noun; {
	case p == nil:
		if p, err = all.listenLocked(address, files, r.Purpose, log); err != nil {
			return nil, err
		}
	case p.files.Cert != files.Cert || p.files.Key != files.Key:
		return nil, fmt.Errorf("the %ss on %s share one certificate, and an earlier one uses %s", noun, address, p.files)
	case p.routes[r.Path] != nil:
		return nil, fmt.Errorf("an earlier %s on %s has the path %s", noun, address, r.Path)
	}
	p.routes[r.Path] = r
	return p, nil
}

func (all *Ports) listenLocked(address string, files KeyPair, purpose Purpose, log *slog.Logger) (_ *port, err error) {
	p := &port{purpose: purpose, files: files, routes: map[string]*served{}}
	connectionFaults := slog.LevelWarn
	if purpose.Public {
		connectionFaults = slog.LevelDebug
	}
	p.http = &http.Server{
		Handler:     http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { all.dispatch(p, w, r) }),
		ReadTimeout: purpose.ReadTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: purpose.MaxHeaderBytes,
		ErrorLog: slog.NewLogLogger(log.Handler(), connectionFaults),
	}
	if purpose.OnlyHTTP1 {
		p.http.Protocols = new(http.Protocols)
		p.http.Protocols.SetHTTP1(true)
	}
	serve := p.http.Serve
	if files.Cert != "" {
		certificate, err := files.load()
		if err != nil {
			return nil, err
		}
		p.http.TLSConfig = &tls.Config{GetCertificate: (&reloader{files: files, log: log, current: certificate, readAt: time.Now()}).certificate}
		serve = func(listener net.Listener) error { return p.http.ServeTLS(listener, "", "") }
	}
	if p.listener, err = new(net.ListenConfig).Listen(context.Background(), "tcp", address); err != nil {
		return nil, fmt.Errorf("%w; choose another port, or pass %s", err, purpose.Flag)
	}
	go func() { _ = serve(p.listener) }()
	if all.byAddress == nil {
		all.byAddress = map[string]*port{}
	}
	all.byAddress[address] = p
	return p, nil
}

func (all *Ports) dispatch(p *port, w http.ResponseWriter, r *http.Request) {
	refuse := func(code int, details string) {
		if p.purpose.Public {
			details = http.StatusText(code)
		}
		http.Error(w, details, code)
	}
	switch route, handler := all.enter(p, r.URL.Path); {
	case route != nil:
		defer route.requests.Done()
		handler.ServeHTTP(w, r)
	case r.URL.Path == HealthPath:
		if err := all.stuck(p); err != nil {
			refuse(http.StatusServiceUnavailable, err.Error())
			return
		}
		_, _ = w.Write([]byte("ok"))
	default:
		refuse(http.StatusNotFound, "no "+p.purpose.Noun+" has this path; there are "+strings.Join(all.paths(p), ", "))
	}
}

// stuck returns why a route of the port cannot do its work, or nil.
func (all *Ports) stuck(p *port) error {
	all.mu.RLock()
	defer all.mu.RUnlock()
	for _, route := range p.routes {
		if err := route.Stuck(); err != nil {
			return err
		}
	}
	return nil
}

// enter returns the route that answers at path, with one more request running, or nil.
func (all *Ports) enter(p *port, path string) (*served, http.Handler) {
	all.mu.RLock()
	defer all.mu.RUnlock()
	if route := p.routes[path]; route != nil {
		route.requests.Add(1)
		return route, route.Handler
	}
	for _, route := range p.routes {
		if handler := route.Extra[path]; handler != nil {
			route.requests.Add(1)
			return route, handler
		}
	}
	return nil, nil
}

func (all *Ports) paths(p *port) []string {
	all.mu.RLock()
	defer all.mu.RUnlock()
	return slices.Sorted(maps.Keys(p.routes))
}

// forget reports whether the path was the last of its address.
func (all *Ports) forget(address, path string) (last bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	p := all.byAddress[address]
	delete(p.routes, path)
	if len(p.routes) == 0 {
		delete(all.byAddress, address)
	}
	return len(p.routes) == 0
}

func (p *port) shutDown() {
	// Shutdown closes the listener only if the goroutine that serves it has begun.
	defer func() { _ = p.listener.Close() }()
	ctx, cancel := context.WithTimeout(context.Background(), longestDrain)
	defer cancel()
	if p.http.Shutdown(ctx) != nil {
		_ = p.http.Close()
	}
}
