package admission

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"kite/internal/engine/listen"
	"kite/internal/engine/telemetry"
	"kite/internal/kube"
)

// MaxRequestSize has room for two versions of the largest object that the API server takes.
const MaxRequestSize = 8 << 20

// A Handler decides on one request. An error denies it. For a dry run, ctx turns
// each write to a cluster into a dry run too.
type Handler func(ctx context.Context, r Request) (Verdict, error)

// A Route is one webhook. It has either a Handler or a Converter.
type Route struct {
	Path    string
	Handler Handler
	// Recheck, if set, answers at [RecheckPath], with the same workers.
	Recheck   Handler
	Converter Converter
	// Workers is how many requests the handler gets at a time.
	Workers int
	// Timeout bounds a request, with its wait for a worker.
	Timeout time.Duration
	// Stuck returns why the process needs a restart, or nil. [HealthPath] reports it.
	Stuck   func() error
	Metrics *telemetry.Registry
}

const recheckSuffix = "/after-mutation"

// RecheckPath is where a mutating webhook validates the object that all mutations have left.
// It needs a path of its own, since a request does not say in which phase it is sent.
func RecheckPath(path string) string { return strings.TrimSuffix(path, "/") + recheckSuffix }

// An endpoint is a route that is being served.
type endpoint struct {
	Route
	// serve answers at Path. serveRecheck is nil without a Recheck.
	serve, serveRecheck http.Handler

	log     *slog.Logger
	workers *listen.Workers
}

func newEndpoint(route Route, log *slog.Logger) *endpoint {
	e := &endpoint{Route: route, log: log.With("webhook", route.Path), workers: listen.NewWorkers(route.Workers)}
	serve := e.admitting(route.Handler)
	if route.Converter != nil {
		serve = e.serveConversion
	}
	e.serve = route.Metrics.Webhook(route.Path, serve)
	if route.Recheck != nil {
		e.serveRecheck = route.Metrics.Webhook(RecheckPath(route.Path), e.admitting(route.Recheck))
	}
	return e
}

// readReview returns the parsed body of a POST. If there is none, it has sent the refusal.
func readReview[T any](w http.ResponseWriter, request *http.Request, limit int64, parse func([]byte) (T, error)) (review T, ok bool) {
	if request.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "want a POST of a review", http.StatusMethodNotAllowed)
		return review, false
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, fmt.Sprintf("the request is larger than the limit of %d MiB", limit>>20), http.StatusRequestEntityTooLarge)
		return review, false
	}
	if err == nil {
		review, err = parse(body)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
	return review, err == nil
}

func (e *endpoint) admitting(handler Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		r, ok := readReview(w, request, MaxRequestSize, parseReview)
		if !ok {
			return
		}
		response, err := inWorker(e, request, func(ctx context.Context) (*admissionv1.AdmissionResponse, error) {
			verdict, err := handler(r.attach(ctx), r)
			if err != nil {
				return nil, err
			}
			return verdict.response(r)
		})
		if err != nil {
			object := r.Kind.Kind + " " + kube.Key{Namespace: r.Namespace, Name: r.Name}.String()
			listen.LogFailure(e.log, "the handler failed, so the request is denied", err, slog.String("operation", string(r.Operation)), slog.String("object", object))
			response = failure(err)
		}
		response.UID = r.UID
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: reviewType, Response: response})
	}
}

// timeFor ends a request before the API server would, so that the user sees the
// cause, and failurePolicy: Ignore does not let the object through.
func (e *endpoint) timeFor(request *http.Request) time.Duration {
	if patience, err := time.ParseDuration(request.URL.Query().Get("timeout")); err == nil && patience > 0 {
		return min(e.Timeout, patience-min(patience/4, time.Second))
	}
	return e.Timeout
}

// inWorker does the work of a request, in the time that it has.
func inWorker[T any](e *endpoint, request *http.Request, work func(context.Context) (T, error)) (T, error) {
	return listen.InWorker(request.Context(), e.workers, e.timeFor(request), work)
}

type requestKey struct{}

func (r Request) attach(ctx context.Context) context.Context {
	if r.IsDryRun() {
		ctx = kube.Supervise(ctx, dryRunner{})
	}
	return context.WithValue(ctx, requestKey{}, r)
}

// RequestOf returns the request that a handler's context belongs to.
func RequestOf(ctx context.Context) (Request, bool) {
	r, ok := ctx.Value(requestKey{}).(Request)
	return r, ok
}

// A dryRunner keeps the promise of sideEffects: NoneOnDryRun.
type dryRunner struct{}

func (dryRunner) MayWrite(w *kube.Write) error {
	w.DryRun = true
	return nil
}

func (dryRunner) Wrote(*kube.Write, *kube.Object, *kube.Object) {}
