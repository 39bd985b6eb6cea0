package control_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

// runBehind starts a controller whose requests pass a hook.
func (w world) runBehind(hook func(*testenv.Exchange), script string) *testenv.Process {
	proxy := w.NewProxy()
	proxy.SetHook(hook)
	return w.runVia(proxy, script)
}

func (w world) runVia(proxy *testenv.Proxy, script string, args ...string) *testenv.Process {
	command := w.command(script, args...)
	command.Proxy = proxy
	kite := w.Start(command)
	kite.WaitOutput("watching")
	return kite
}

// holdWatches passes the events of watches only while the gate is open.
func holdWatches(gate *testenv.Gate) func(*testenv.Exchange) {
	return func(x *testenv.Exchange) {
		if x.Verb == "watch" {
			x.ForwardEvents(func(testenv.Object) bool { x.Await(gate); return true })
		}
	}
}

func TestHandlerNeverReadsOlderThanItsWrites(t *testing.T) {
	w := newWorld(t)
	w.put("a", "")
	var watches testenv.Gate
	kite := w.runBehind(holdWatches(&watches), `
def reconcile(obj):
    if not k8s.get("cm", "go", missing_ok = True):
        return "10ms"
    counts = [(o.status or {}).get("count", 0) for o in [obj, k8s.get(KIND, "a"), k8s.list(KIND)[0]]]
    print(*counts)
    if counts[0] < 10:
        k8s.status(obj, {"count": counts[0] + 1})
        return "1ms"

k8s.control(KIND, reconcile = reconcile, generation_changed = False)`)
	watches.Close()
	w.Apply(configMap("go", ""))
	kite.WaitOutput("10 10 10\n")
	watches.Open()
	var want strings.Builder
	for n := range 11 {
		fmt.Fprintln(&want, n, n, n)
	}
	w.edit("a", "status: {count: 50}", "status")
	kite.WaitOutput("50 50 50\n")
	expect(t, "counts", kite.Stdout(), want.String()+"50 50 50\n")
	expectRequests(t, kite.Requests().Resource("widgets").Verb("get"), 0)
}

const stamp = `
def reconcile(obj):
    print("saw", obj.metadata.name, obj.spec.rev)
    k8s.patch(obj, {"spec": {"stamp": obj.spec.rev}})

k8s.control(KIND, reconcile = reconcile, workers = 2)`

func TestOwnWriteIsSilentEvenIfItsEventComesFirst(t *testing.T) {
	w := newWorld(t)
	var replies testenv.Gate
	replies.Close()
	kite := w.runBehind(func(x *testenv.Exchange) {
		if x.Verb == "patch" && x.Name == "a" {
			x.ForwardThen(func(*http.Response) { x.Await(&replies) })
		}
	}, stamp)
	w.put("a", "rev: 1")
	w.await("a", "spec.stamp", 1)
	w.put("after-the-event", "rev: 1")
	kite.WaitOutput("saw after-the-event")
	replies.Open()
	w.put("after-the-reply", "rev: 1")
	w.await("after-the-reply", "spec.stamp", 1)
	w.edit("a", "spec: {rev: 2}")
	w.await("a", "spec.stamp", 2)
	expect(t, "passes", kite.Count("saw a 1"), 1)
}

func TestChangeBeforeOwnWriteIsNotSwallowed(t *testing.T) {
	w := newWorld(t)
	var writes testenv.Gate
	writes.Close()
	kite := w.runBehind(func(x *testenv.Exchange) {
		if x.Verb == "patch" {
			x.Await(&writes)
		}
	}, stamp)
	w.put("a", "rev: 1, stamp: 1")
	kite.WaitOutput("saw a 1")
	// The held patch changes nothing, so its reply carries this edit's version.
	w.edit("a", "spec: {rev: 2}")
	writes.Open()
	w.await("a", "spec.stamp", 2)
}

func TestLoopGuardNamesTheContestedField(t *testing.T) {
	w := newWorld(t)
	const insist = `k8s.control(KIND, reconcile = lambda obj: k8s.patch(obj, {"spec": {"color": %q}}) and None)`
	red, blue := w.run(fmt.Sprintf(insist, "red")), w.run(fmt.Sprintf(insist, "blue"))
	w.put("a", "")
	testenv.Eventually(t, func() error {
		if output := red.Output() + blue.Output(); !strings.Contains(output, "keeps being rewritten") || !strings.Contains(output, "fields=spec.color") {
			return fmt.Errorf("no warning in %q", output)
		}
		return nil
	})
	if writes := red.Requests().Writes(); len(writes) > 50 {
		t.Errorf("the fight took %d writes", len(writes))
	}
}
