package admission

import (
	"log/slog"
	"net"
	"net/http"
	"time"

	"kite/internal/engine/listen"
)

// longestReview is the most that the API server can be told to wait.
const longestReview = 30 * time.Second

var forWebhooks = listen.Purpose{Noun: "webhook", Flag: "--webhook-address", ReadTimeout: longestReview, OnlyHTTP1: true}

// Servers listens on each address for as long as it has a route. The zero value is ready for use.
type Servers struct{ ports listen.Ports }

// Add serves a route at once. remove returns when its last request has been answered.
func (all *Servers) Add(address string, files listen.KeyPair, route Route, log *slog.Logger) (listening net.Addr, remove func(), err error) {
	e := newEndpoint(route, log)
	listening, closePaths, err := all.ports.Add(address, files, listen.Route{
		Purpose: forWebhooks, Path: route.Path, Handler: e.serve, Stuck: route.Stuck,
		Extra: map[string]http.Handler{RecheckPath(route.Path): e.serveRecheck},
	}, log)
	if err != nil {
		return nil, nil, err
	}
	return listening, func() {
		closePaths()
		e.Workers.Wait()
	}, nil
}
