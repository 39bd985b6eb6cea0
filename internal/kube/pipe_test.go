package kube

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	"k8s.io/client-go/rest"
)

// pipes is a listener in memory, so that tests can run under synctest's clock.
// synctest also fails a test that leaves a goroutine behind.
type pipes chan net.Conn

func (p pipes) Addr() net.Addr { return &net.UnixAddr{} }
func (p pipes) Close() error   { close(p); return nil }

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

// clientOf returns a client of the handler. It is not closed: the test has to stop its own caches.
func clientOf(t *testing.T, handler http.HandlerFunc) *Client {
	listener, server := make(pipes), &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }()
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		listener <- far
		return near, nil
	}}
	t.Cleanup(func() { _ = server.Close() })
	c := &Client{options: Options{Log: slog.New(slog.DiscardHandler)}, config: &rest.Config{Host: "http://pipe", Transport: transport}}
	must(t, c.prepare())
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func say(w http.ResponseWriter, text string) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, text)
	_ = http.NewResponseController(w).Flush()
}

func refuse(w http.ResponseWriter, code int, reason string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	say(w, fmt.Sprintf(`{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d,"reason":%q,"message":%[2]q}`, code, reason))
}

func gauges(verbs ...string) *Resource {
	return &Resource{Group: "example.com", Version: "v1", Kind: "Gauge", Plural: "gauges", Verbs: verbs}
}

// An aggregatedAPI serves gauges, which have a value and no UID.
type aggregatedAPI struct {
	// version spells the nth resource version.
	version func(n int) string
	// events feeds the watch, which shows only what the test puts here.
	events chan string

	mu       sync.Mutex
	objects  map[string]string
	writes   int
	requests int
	down     bool
}

func newAggregatedAPI(version func(int) string) *aggregatedAPI {
	return &aggregatedAPI{version: version, events: make(chan string), objects: map[string]string{}}
}

// set stores a gauge, or removes it for "", and returns it.
func (a *aggregatedAPI) set(name, value string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.writes++
	const form = `{"kind":"Gauge","metadata":{"name":%q,"resourceVersion":%q},"value":%q}`
	a.objects[name] = fmt.Sprintf(form, name, a.version(a.writes), value)
	if value == "" {
		delete(a.objects, name)
	}
	return a.objects[name]
}

func (a *aggregatedAPI) setDown(down bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.down = down
}

func (a *aggregatedAPI) lists() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.requests
}

func (a *aggregatedAPI) serve(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Method == http.MethodPatch:
		body, _ := io.ReadAll(r.Body)
		say(w, a.set(r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:], gjson.GetBytes(body, "value").Str))
	case r.URL.Query().Has("watch") && a.events == nil:
		refuse(w, 405, "MethodNotAllowed")
	case r.URL.Query().Has("watch"):
		for say(w, ""); ; {
			select {
			case obj := <-a.events:
				say(w, `{"type":"MODIFIED","object":`+obj+"}\n")
			case <-r.Context().Done():
				return
			}
		}
	default:
		a.list(w, strings.TrimPrefix(r.URL.Query().Get("fieldSelector"), "metadata.name="))
	}
}

func (a *aggregatedAPI) list(w http.ResponseWriter, only string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.requests++
	if a.down {
		refuse(w, 503, "ServiceUnavailable")
		return
	}
	var items []string
	for _, name := range slices.Sorted(maps.Keys(a.objects)) {
		if only == "" || only == name {
			items = append(items, a.objects[name])
		}
	}
	say(w, fmt.Sprintf(`{"metadata":{"resourceVersion":%q},"items":[%s]}`, a.version(a.writes), strings.Join(items, ",")))
}
