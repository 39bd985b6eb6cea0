// Package receiver serves calls from outside the cluster, on every replica.
//
// A request passes these guards, in order, before any script code runs:
//
//	It has the right token, or something like a signature   401
//	Its body is within the limit                             413
//	The bodies in memory are within their budget             503
//	The signature is right, unless the token was             401
//	The rate is within the limit                             429
//
// Only callers who have proved themselves count against the rate, so a stranger cannot use it up.
package receiver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/time/rate"

	"kite/internal/base/retryafter"
	"kite/internal/engine/listen"
	"kite/internal/engine/telemetry"
)

// A Request is a call that has passed the guards.
type Request struct {
	Method, Path string
	// Header lacks the token that let the caller in.
	Header http.Header
	Query  url.Values
	Body   string
}

// A Reply is a handler's answer.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// A Handler answers a request. Its error is logged, and the caller learns nothing of it unless it is a [BadRequest].
type Handler func(context.Context, Request) (Reply, error)

// A BadRequest is a handler's failure that the caller has caused.
type BadRequest struct{ Cause error }

func (b BadRequest) Error() string { return b.Cause.Error() }

// A Route is one receiver.
type Route struct {
	Path    string
	Handler Handler
	Guard   Guard
	// MaxBody is in bytes, and Rate in requests a second.
	MaxBody int64
	Rate    float64
	// Workers is how many requests the handler gets at a time.
	Workers int
	// Timeout bounds a request, with its wait for a worker.
	Timeout time.Duration
	// Stuck returns why the process needs a restart, or nil.
	Stuck   func() error
	Metrics *telemetry.Registry
}

var forReceivers = listen.Purpose{
	Noun: "receiver", Flag: "--receiver-address", ReadTimeout: 10 * time.Second, MaxHeaderBytes: 64 << 10, Public: true,
}

// Servers listens on each address for as long as it has a route. The zero value is ready for use.
type Servers struct{ ports listen.Ports }

// Add serves a route at once, without TLS if files is zero. remove returns when its last request has been answered.
func (all *Servers) Add(address string, files listen.KeyPair, route Route, log *slog.Logger) (remove func(), _ error) {
	e := newEndpoint(route, log)
	_, closePath, err := all.ports.Add(address, files, listen.Route{
		Purpose: forReceivers, Path: route.Path, Handler: route.Metrics.Receiver(route.Path, e), Stuck: route.Stuck,
	}, log)
	if err != nil {
		return nil, err
	}
	return func() {
		closePath()
		e.workers.Wait()
	}, nil
}

// An endpoint is a route that is being served.
type endpoint struct {
	Route
	log     *slog.Logger
	workers *listen.Workers
	bodies  *listen.Bodies
	// callers paces those who have proved themselves, and strangers the rest.
	callers, strangers *rate.Limiter
	warning            rate.Sometimes
}

// burstSeconds is how many seconds' worth of requests may come at once.
const burstSeconds = 2

func newEndpoint(route Route, log *slog.Logger) *endpoint {
	pace, burst := rate.Limit(route.Rate), int(math.Ceil(route.Rate*burstSeconds))
	return &endpoint{
		Route: route, log: log.With("receiver", route.Path), workers: listen.NewWorkers(route.Workers), bodies: listen.NewBodies(route.MaxBody),
		callers: rate.NewLimiter(pace, burst), strangers: rate.NewLimiter(pace, burst), warning: rate.Sometimes{Interval: 10 * time.Second},
	}
}

// A refusal is a guard's answer. Its reason may be shown to anyone.
type refusal struct {
	status int
	reason string
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := e.bodies.Open(w, r)
	defer body.Release()
	request, refused := e.admit(r, body)
	if refused != nil {
		e.refuse(w, r, *refused)
		return
	}
	// A caller that hangs up does not cut the handler off halfway.
	ctx, cancel := listen.WithLimit(context.WithoutCancel(r.Context()), e.Timeout)
	defer cancel()
	reply, err := listen.InWorker(ctx, e.workers, func(ctx context.Context) (Reply, error) {
		return e.Handler(ctx, request)
	})
	if err != nil {
		e.fail(w, r, err)
		return
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	maps.Copy(w.Header(), reply.Header)
	w.WriteHeader(reply.Status)
	_, _ = w.Write([]byte(reply.Body))
}

func (e *endpoint) admit(r *http.Request, body *listen.Body) (Request, *refusal) {
	header := r.Header.Clone()
	signature, hasSignature := e.Guard.signature(header)
	hasToken := e.Guard.acceptsToken(header)
	if hasToken {
		header.Del("Authorization")
	}
	proved := e.Guard.Open || hasToken
	if !proved && !hasSignature {
		return Request{}, e.turnAway()
	}
	text, refused := e.read(body)
	switch {
	case refused != nil:
		return Request{}, refused
	case !proved && !e.Guard.acceptsSignature(signature, text):
		return Request{}, e.turnAway()
	case !e.callers.Allow():
		return Request{}, &refusal{http.StatusTooManyRequests, fmt.Sprintf("too many requests; the limit is %g a second", e.Rate)}
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return Request{}, &refusal{http.StatusBadRequest, "the query is malformed"}
	}
	return Request{Method: r.Method, Path: r.URL.Path, Header: header, Query: query, Body: string(text)}, nil
}

// read is open to anyone, since a signature can be checked only once the whole body is there.
func (e *endpoint) read(body *listen.Body) ([]byte, *refusal) {
	data, err := body.ReadIfRoom()
	switch {
	case errors.Is(err, listen.ErrTooLarge):
		return nil, &refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("%v of %d bytes", err, e.MaxBody)}
	case errors.Is(err, listen.ErrNoRoom):
		return nil, &refusal{http.StatusServiceUnavailable, err.Error()}
	case err != nil:
		return nil, &refusal{http.StatusBadRequest, "the body did not arrive in full"}
	}
	return data, nil
}

func (e *endpoint) turnAway() *refusal {
	if !e.strangers.Allow() {
		return &refusal{http.StatusTooManyRequests, "too many requests"}
	}
	return &refusal{http.StatusUnauthorized, "the request lacks " + e.Guard.wants()}
}

func (e *endpoint) refuse(w http.ResponseWriter, r *http.Request, refused refusal) {
	switch refused.status {
	case http.StatusUnauthorized:
		if e.Guard.Tokens != nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(1/e.Rate))))
	}
	e.warning.Do(func() {
		e.log.Warn("refused a request", "status", refused.status, "reason", refused.reason, "from", r.RemoteAddr)
	})
	http.Error(w, refused.reason, refused.status)
}

func (e *endpoint) fail(w http.ResponseWriter, r *http.Request, err error) {
	if bad, ok := errors.AsType[BadRequest](err); ok {
		e.refuse(w, r, refusal{http.StatusBadRequest, bad.Error()})
		return
	}
	listen.LogFailure(e.log, "the handler failed", err)
	if wait := retryafter.Of(err); wait > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
		http.Error(w, "try again later", http.StatusServiceUnavailable)
		return
	}
	if errors.Is(err, context.DeadlineExceeded) {
		http.Error(w, "the handler took too long", http.StatusGatewayTimeout)
		return
	}
	http.Error(w, "the handler failed; kite's log has the cause", http.StatusInternalServerError)
}
