package control_test

import (
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kite/internal/testing/testenv"
)

// requestFaults are the ways in which one request can fail.
var requestFaults = map[string]func(*testenv.Exchange){
	"reset":      (*testenv.Exchange).Reset,
	"lost reply": (*testenv.Exchange).ForwardAndDropReply,
	"429":        func(x *testenv.Exchange) { x.Fail(http.StatusTooManyRequests) },
	"429 with Retry-After": func(x *testenv.Exchange) {
		x.Header().Set("Retry-After", "1")
		x.Fail(http.StatusTooManyRequests)
	},
	"500": func(x *testenv.Exchange) { x.Fail(http.StatusInternalServerError) },
	"503": func(x *testenv.Exchange) { x.Fail(http.StatusServiceUnavailable) },
	"504 after the work": func(x *testenv.Exchange) {
		x.ForwardThen(func(reply *http.Response) {
			_ = reply.Body.Close()
			reply.StatusCode, reply.Body, reply.ContentLength = http.StatusGatewayTimeout, http.NoBody, 0
			reply.Header = http.Header{"Retry-After": {"0"}}
		})
	},
}

func TestEveryRequestCanFail(t *testing.T) {
	t.Parallel()
	for name, fault := range requestFaults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newModel(t, testenv.New(t))
			// Each distinct request fails the first time. Reports of failures would never run out.
			var seen sync.Map
			var failed atomic.Int64
			var working atomic.Bool
			m.proxy.SetHook(func(x *testenv.Exchange) {
				if x.Resource == "" || x.Resource == "events" || !working.Load() && x.Verb != "watch" && x.Verb != "list" {
					return
				}
				if _, again := seen.LoadOrStore(x.Verb+x.HTTP.URL.Path+shapeOf(x.Body()), true); !again {
					failed.Add(1)
					fault(x)
				}
			})
			// A dozen failures in a row have to fit in the test's time, and so the watches get their turn first.
			m.start("--var=backoff=100us")
			m.create("first", "ConfigMap/a", "Secret/b")
			m.converge()
			working.Store(true)
			m.lifeCycle("s")
			m.kite.Stop()
			if failed.Load() < 15 {
				t.Errorf("only %d requests failed", failed.Load())
			}
		})
	}
}

// shapeOf leaves out of a request's body what differs between two attempts.
func shapeOf(body string) string { return varying.ReplaceAllString(body, "") }

var varying = regexp.MustCompile(`"(resourceVersion|lastTransitionTime|message)":"(\\.|[^"\\])*"`)

func TestRetryAfterIsRespected(t *testing.T) {
	t.Parallel()
	m := newModel(t, testenv.New(t))
	arrivals := make(chan time.Time, 2)
	var attempts atomic.Int64
	m.proxy.SetHook(func(x *testenv.Exchange) {
		if x.Name != "s-a" {
			return
		}
		n := attempts.Add(1)
		if n <= 2 {
			arrivals <- x.Time
		}
		if n == 1 {
			requestFaults["429 with Retry-After"](x)
		}
	})
	m.start()
	m.create("s", "ConfigMap/a")
	m.converge()
	if first, second := <-arrivals, <-arrivals; second.Sub(first) < time.Second {
		t.Errorf("the second attempt came after %s", second.Sub(first))
	}
	expect(t, "failed passes", m.kite.Count("reconcile failed"), 0)
}

func TestResetConnectionsLoseNothing(t *testing.T) {
	t.Parallel()
	m := newModel(t, testenv.New(t))
	m.start()
	m.create("s", "ConfigMap/a", "Secret/b")
	m.converge()
	m.proxy.ResetConnections()
	m.change("s", "ConfigMap/a")
	m.converge()
	m.proxy.ResetConnections()
	m.Delete("cm", "s-a")
	m.converge()
}

// The tests that wait for a timeout cause their fault before they call
// t.Parallel, so that the time runs from the start of the package.

func TestStalledConnectionIsReplaced(t *testing.T) {
	m := newModel(t, testenv.New(t))
	m.start()
	m.create("s", "ConfigMap/a", "Secret/b")
	m.converge()
	m.proxy.StallConnections()
	m.change("s", "ConfigMap/c")
	t.Parallel()
	m.converge()
}

// The connection stays healthy here, as it does behind a load balancer whose backend hangs.
func TestUnansweredRequestsAreGivenUp(t *testing.T) {
	m := newModel(t, testenv.New(t))
	var write, opening, stream atomic.Bool
	m.proxy.SetHook(func(x *testenv.Exchange) {
		switch {
		case x.Name == "write-a" && write.CompareAndSwap(false, true),
			x.Verb == "watch" && x.Resource == "secrets" && opening.CompareAndSwap(false, true):
			x.Stall()
		case x.Verb == "watch" && x.Resource == "sites":
			x.ForwardEvents(func(event testenv.Object) bool {
				if event.Str("object.metadata.name") == "stream" && stream.CompareAndSwap(false, true) {
					x.Stall()
				}
				return true
			})
		}
	})
	m.start("--var=workers=3")
	m.create("write", "ConfigMap/a")
	m.create("opening", "Secret/a")
	m.create("stream", "ConfigMap/a")
	t.Parallel()
	m.converge()
	expect(t, "all three were stalled", write.Load() && opening.Load() && stream.Load(), true)
}
