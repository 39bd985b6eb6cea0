package admission

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"kite/internal/kube"
)

// MaxRequestSize has room for two versions of the largest object that the API server takes.
const MaxRequestSize = 8 << 20

// A Handler decides on one request. An error denies it. For a dry run, ctx turns
// each write to a cluster into a dry run too.
type Handler func(ctx context.Context, r Request) (Verdict, error)

// A Route is one webhook.
type Route struct {
	Path    string
	Handler Handler
	// Workers is how many requests the handler gets at a time.
	Workers int
	// Timeout bounds a request, with its wait for a worker.
	Timeout time.Duration
	// Stuck returns why the process needs a restart, or nil. [HealthPath] reports it.
	Stuck func() error
}

// An endpoint is a route that is being served.
type endpoint struct {
	Route
	log     *slog.Logger
	workers chan struct{}
	running sync.WaitGroup
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "want a POST of an AdmissionReview", http.StatusMethodNotAllowed)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, MaxRequestSize))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, fmt.Sprintf("the request is larger than the limit of %d MiB", MaxRequestSize>>20), http.StatusRequestEntityTooLarge)
		return
	}
	var r Request
	if err == nil {
		r, err = parseReview(body)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	response, err := e.review(request.Context(), r, e.timeFor(request))
	if err != nil {
		e.logFailure(r, err)
		response = failure(err)
	}
	response.UID = r.UID
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: reviewType, Response: response})
}

// timeFor ends a request before the API server would, so that the user sees the
// cause, and failurePolicy: Ignore does not let the object through.
func (e *endpoint) timeFor(request *http.Request) time.Duration {
	if patience, err := time.ParseDuration(request.URL.Query().Get("timeout")); err == nil && patience > 0 {
		return min(e.Timeout, patience-min(patience/4, time.Second))
	}
	return e.Timeout
}

// review answers on time even if the handler is slow to notice its deadline.
func (e *endpoint) review(ctx context.Context, r Request, limit time.Duration) (*admissionv1.AdmissionResponse, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, overrun(limit))
	defer cancel()
	select {
	case e.workers <- struct{}{}:
	case <-ctx.Done():
		return nil, fmt.Errorf("all %d workers stayed busy (workers=): %w", e.Workers, context.Cause(ctx))
	}
	type outcome struct {
		verdict Verdict
		err     error
	}
	done := make(chan outcome, 1)
	e.running.Go(func() {
		defer func() { <-e.workers }()
		verdict, err := e.Handler(r.attach(ctx), r)
		done <- outcome{verdict, err}
	})
	select {
	case o := <-done:
		if o.err != nil {
			return nil, o.err
		}
		return o.verdict.response(r)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

type overrun time.Duration

func (o overrun) Error() string {
	return fmt.Sprintf("the handler was cut off at its deadline of %s", time.Duration(o))
}

func (o overrun) Unwrap() error { return context.DeadlineExceeded }

func (e *endpoint) logFailure(r Request, err error) {
	attrs := []any{"operation", r.Operation, "object", r.Kind.Kind + " " + kube.Key{Namespace: r.Namespace, Name: r.Name}.String(), "error", err}
	var traced interface{ Backtrace() string }
	if errors.As(err, &traced) {
		attrs = append(attrs, "backtrace", traced.Backtrace())
	}
	e.log.Error("the handler failed, so the request is denied", attrs...)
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
