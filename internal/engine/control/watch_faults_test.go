package control_test

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"kite/internal/testing/testenv"
)

// A watchTap controls the watches that pass a proxy, by resource.
type watchTap struct {
	gates sync.Map // of *testenv.Gate
	// expired holds the resources whose watch cannot be resumed.
	expired sync.Map
	// refusals counts the answers of 410 Gone. inStream sends them as events, as the watch cache does.
	refusals atomic.Int64
	inStream bool
}

// gate holds back the events of a resource while it is closed.
func (tap *watchTap) gate(resource string) *testenv.Gate {
	gate, _ := tap.gates.LoadOrStore(resource, new(testenv.Gate))
	return gate.(*testenv.Gate)
}

// expire breaks the watches, and loses the events that were held back for these resources.
func (tap *watchTap) expire(proxy *testenv.Proxy, resources ...string) {
	for _, resource := range resources {
		tap.expired.Store(resource, true)
	}
	proxy.ResetConnections()
	for _, resource := range resources {
		tap.gate(resource).Open()
	}
}

func (tap *watchTap) hook(x *testenv.Exchange) {
	if x.Verb != "watch" {
		return
	}
	if _, expired := tap.expired.LoadAndDelete(x.Resource); !expired {
		holdWatches(tap.gate(x.Resource))(x)
		return
	}
	tap.refusals.Add(1)
	if !tap.inStream {
		x.Fail(http.StatusGone)
		return
	}
	x.ForwardThen(func(reply *http.Response) {
		_ = reply.Body.Close()
		reply.Header = http.Header{"Content-Type": {"application/json"}}
		reply.Body = io.NopCloser(strings.NewReader(
			`{"type":"ERROR","object":{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Expired","code":410}}` + "\n"))
	})
}

// tapped returns a model whose running operator has made the site "s".
func tapped(t *testing.T, tap *watchTap, args ...string) *model {
	t.Parallel()
	m := newModel(t, testenv.New(t))
	m.proxy.SetHook(tap.hook)
	m.start(args...)
	m.create("s", "ConfigMap/a", "Secret/b")
	m.converge()
	return m
}

func TestExpiredWatchLosesNothing(t *testing.T) {
	t.Parallel()
	for name, inStream := range map[string]bool{"as a reply": false, "as an event": true} {
		t.Run(name, func(t *testing.T) {
			tap := &watchTap{inStream: inStream}
			m := tapped(t, tap)
			for _, name := range []string{"changed", "deleted", "released"} {
				m.create(name, "ConfigMap/a", "Secret/b")
			}
			m.converge()
			tap.gate("sites").Close()
			tap.gate("secrets").Close()
			m.Delete("secret", "s-b")
			m.change("changed", "ConfigMap/c")
			m.remove("deleted")
			m.sites["released"].ignored = true
			m.save("released")
			m.create("new", "ConfigMap/a")
			tap.expire(m.proxy, "sites", "secrets")
			m.converge()
			expect(t, "refusals", tap.refusals.Load(), 2)
		})
	}
}

func TestChildThatCameAndWentUnseenIsRestored(t *testing.T) {
	tap := new(watchTap)
	m := tapped(t, tap)
	tap.gate("secrets").Close()
	m.create("other", "Secret/unseen")
	m.converge()
	m.Delete("secret", "other-unseen")
	tap.expire(m.proxy, "secrets")
	m.converge()
}

func TestDelayedChildEventsCauseNoExtraWrites(t *testing.T) {
	tap := new(watchTap)
	m := tapped(t, tap)
	tap.gate("configmaps").Close()
	m.change("s", "ConfigMap/c", "Secret/b")
	m.converge()
	m.change("s", "ConfigMap/a", "Secret/b")
	m.converge()
	tap.gate("configmaps").Open()
	m.Delete("cm", "s-a")
	m.converge()
	m.kite.Stop()
	writes := m.kite.Requests().Writes().Resource("configmaps")
	expectRequests(t, writes.Name("s-c"), 2) // made and pruned
	expectRequests(t, writes.Name("s-a"), 4) // made, pruned, made and restored
}

func TestOutdatedParentPrunesNothing(t *testing.T) {
	m := tapped(t, new(watchTap), "--var=elect=true")
	leader := m.kite
	standbys := new(watchTap)
	m.proxy = m.NewProxy()
	m.proxy.SetHook(standbys.hook)
	m.start("--var=elect=true")
	standbys.gate("sites").Close()
	m.sites["s"].parts = append(m.sites["s"].parts, "Secret/data")
	m.save("s")
	m.converge()
	uid := m.Get("secret", "s-data").Str("metadata.uid")

	// The standby takes over knowing the new child, but not the spec that asks for it.
	leader.Stop()
	m.kite.WaitOutput("pass s")
	testenv.Eventually(t, func() error {
		requests := m.kite.Requests()
		return testenv.Equal("has acted", len(requests.Verb("delete"))+len(requests.Verb("get").Resource("sites")) > 0, true)
	})
	standbys.gate("sites").Open()
	m.converge()
	expect(t, "the child's UID", m.Get("secret", "s-data").Str("metadata.uid"), uid)
}

func TestChildThatWasTakenAwayIsNotPruned(t *testing.T) {
	tap := new(watchTap)
	m := tapped(t, tap)
	tap.gate("secrets").Close()
	m.foreign["Secret/s-b"] = m.Patch("secret", "s-b", "metadata: {ownerReferences: null, labels: null, annotations: null}").Str("metadata.resourceVersion")
	m.change("s", "ConfigMap/a")
	m.converge()
}

func TestOrphanedChildIsNotOwnedAgain(t *testing.T) {
	tap := new(watchTap)
	m := tapped(t, tap)
	tap.gate("sites").Close()
	// This is what the garbage collector does for kubectl delete --cascade=orphan.
	m.sites["s"].held = true
	m.save("s")
	m.remove("s")
	passes := m.kite.Count("pass s")
	m.foreign["Secret/s-b"] = m.Patch("secret", "s-b", "metadata: {ownerReferences: null}").Str("metadata.resourceVersion")
	m.kite.WaitCount("pass s", passes+1)
	tap.gate("sites").Open()
	m.converge()
}

func TestObjectThatFlickersInTheSelectionIsReleased(t *testing.T) {
	tap := new(watchTap)
	m := tapped(t, tap)
	// kite hears that the site has left and finds it back, but never hears that it was back.
	var check testenv.Gate
	check.Close()
	var asked, answered atomic.Bool
	m.proxy.SetHook(func(x *testenv.Exchange) {
		if x.Verb == "get" && x.Resource == "sites" {
			asked.Store(true)
			x.Await(&check)
			x.Forward()
			answered.Store(true)
		}
		tap.hook(x)
	})
	ignore := func(ignored bool) {
		m.sites["s"].ignored = ignored
		m.save("s")
	}
	ignore(true)
	awaitTrue(t, "kite has asked", &asked)
	tap.gate("sites").Close()
	ignore(false)
	check.Open()
	awaitTrue(t, "kite has its answer", &answered)
	ignore(true)
	tap.expire(m.proxy, "sites")
	m.converge()
}

func awaitTrue(t *testing.T, what string, flag *atomic.Bool) {
	t.Helper()
	testenv.Eventually(t, func() error { return testenv.Equal(what, flag.Load(), true) })
}

func TestStatusThatLandsLateIsCorrected(t *testing.T) {
	m := tapped(t, new(watchTap))
	// The repair fails once, and the report of that hangs somewhere after kite has given up on it.
	var failed, reported atomic.Bool
	late := make(chan string, 1)
	m.proxy.SetHook(func(x *testenv.Exchange) {
		switch {
		case x.Name == "s-b" && failed.CompareAndSwap(false, true):
			x.Fail(http.StatusInternalServerError)
		case x.Subresource == "status" && reported.CompareAndSwap(false, true):
			late <- x.Body()
			x.Reset()
		}
	})
	m.Delete("secret", "s-b")
	m.converge()
	m.edit("s", <-late, "status")
	m.converge()
}
