package admission

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/types"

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
	Workers   *listen.Workers
	// Timeout bounds a request, with its waits for room and for a worker.
	Timeout time.Duration
	// Stuck returns why the process needs a restart, or nil. [listen.HealthPath] reports it.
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

	log    *slog.Logger
	bodies *listen.Bodies
}

func newEndpoint(route Route, log *slog.Logger) *endpoint {
	e := &endpoint{Route: route, log: log.With("webhook", route.Path), bodies: listen.NewBodies(route.maxSize())}
	serve := e.admitting(route.Handler)
	if route.Converter != nil {
		serve = e.posted(e.serveConversion, e.unavailable)
	}
	e.serve = route.Metrics.Webhook(route.Path, serve)
	if route.Recheck != nil {
		e.serveRecheck = route.Metrics.Webhook(RecheckPath(route.Path), e.admitting(route.Recheck))
	}
	return e
}

// An exchange is one request whose body has been read. ctx ends when its time is up.
type exchange func(ctx context.Context, w http.ResponseWriter, body []byte)

// posted returns the handler that reads the body of a POST for answer. crowdedOut gets
// just the beginning of a body for which there was no room in time.
func (e *endpoint) posted(answer, crowdedOut exchange) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		if request.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			http.Error(w, "want a POST of a review", http.StatusMethodNotAllowed)
			return
		}
		ctx, cancel := listen.WithLimit(request.Context(), e.timeFor(request))
		defer cancel()
		body := e.bodies.Open(w, request)
		defer body.Release()
		switch data, err := body.ReadInTurn(ctx); {
		case errors.Is(err, listen.ErrTooLarge):
			http.Error(w, fmt.Sprintf("the request is larger than the limit of %d MiB", e.maxSize()>>20), http.StatusRequestEntityTooLarge)
		case errors.Is(err, listen.ErrNoRoom):
			crowdedOut(ctx, w, data)
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadRequest)
		default:
			answer(ctx, w, data)
		}
	}
}

func (route Route) maxSize() int64 {
	if route.Converter != nil {
		return maxConversionSize
	}
	return MaxRequestSize
}

func (e *endpoint) unavailable(_ context.Context, w http.ResponseWriter, _ []byte) {
	e.log.Error("refused a request", "error", listen.ErrNoRoom)
	http.Error(w, listen.ErrNoRoom.Error(), http.StatusServiceUnavailable)
}

// denyUnread answers with a verdict, since failurePolicy: Ignore would let the object through after an HTTP error.
func (e *endpoint) denyUnread(ctx context.Context, w http.ResponseWriter, beginning []byte) {
	uid := gjson.GetBytes(beginning, "request.uid").Str
	if uid == "" {
		e.unavailable(ctx, w, beginning)
		return
	}
	e.log.Error("there was no room for a request in time, so it is denied", "error", listen.ErrNoRoom)
	reply(w, types.UID(uid), failure(listen.ErrNoRoom))
}

func (e *endpoint) admitting(handler Handler) http.HandlerFunc {
	return e.posted(func(ctx context.Context, w http.ResponseWriter, body []byte) {
		r, err := parseReview(body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		response, err := listen.InWorker(ctx, e.Workers, func(ctx context.Context) (*admissionv1.AdmissionResponse, error) {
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
		reply(w, r.UID, response)
	}, e.denyUnread)
}

func reply(w http.ResponseWriter, uid types.UID, response *admissionv1.AdmissionResponse) {
	response.UID = uid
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
