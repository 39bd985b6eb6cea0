package control_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"kite/internal/engine/control"
	"kite/internal/kube"
)

// These tests show the order of passes. The scheduler's own tests show their times, on a fake clock.

func (w world) putMany(prefix string, n int) {
	var all []string
	for i := range n {
		all = append(all, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s%d}}", w.crd.APIVersion, w.crd.Kind, prefix, i))
	}
	w.Apply(strings.Join(all, "\n---\n"))
}

func TestFirstRetryIsNotPutOffByOthersFailures(t *testing.T) {
	w := newWorld(t)
	w.putMany("noisy", 10)
	kite := w.run(`
def reconcile(obj):
    print("try", obj.metadata.name)
    if obj.metadata.name != "innocent":
        k8s.get("cm", "shared", watch = True, missing_ok = True)
    fail("no")

k8s.control(KIND, reconcile = reconcile, backoff = "3s")`)
	// At ten retries a second, these failures would fill more time than a wait of this test lasts.
	for round := 1; round <= 130; round++ {
		kite.WaitCount("try noisy", 10*round)
		w.Apply(configMap("shared", fmt.Sprint("v: v", round)))
	}
	w.put("innocent", "")
	kite.WaitCount("try innocent", 2)
}

func TestOwnChangeGoesBeforeDependents(t *testing.T) {
	w := newWorld(t)
	w.putMany("dependent", 30)
	h := newHealth(t)
	kite := w.run(`
def reconcile(obj):
    shared = k8s.get("cm", "shared", watch = True, missing_ok = True)
    print("pass", obj.metadata.name, shared != None)
    while shared and not k8s.get("secret", "go", missing_ok = True):
        time.sleep("10ms")

k8s.control(KIND, reconcile = reconcile)`, h.flag())
	kite.WaitCount(" False\n", 30)
	w.Apply(configMap("shared", ""))
	h.awaitMetrics(t, `workqueue_depth{controller="script",name="script"} 29`)
	w.put("new", "")
	h.awaitMetrics(t, `workqueue_depth{controller="script",name="script"} 30`)
	w.Apply("{apiVersion: v1, kind: Secret, metadata: {name: go}}")
	kite.WaitCount(" True\n", 31)
	expect(t, "the pass after the running one", strings.Split(kite.Stdout(), "\n")[31], "pass new True")
}

func TestHonestUpdatesOfAChildAreNotSlowed(t *testing.T) {
	w := newWorld(t)
	w.Apply(configMap("settings", "v: v0"))
	w.put("a", "")
	kite := w.run(`
k8s.control(KIND, reconcile = lambda obj: [k8s.obj.secret(name = "child", labels = k8s.get("cm", "settings", watch = True).data)])`)
	for i := range 30 {
		w.Patch("cm", "settings", fmt.Sprint("data: {v: v", i, "}"))
		w.WaitFor("secret", "child", "metadata.labels.v", fmt.Sprint("v", i))
	}
	expect(t, "warnings", kite.Count("keeps being rewritten"), 0)
}

func TestFightOverAChildIsSlowed(t *testing.T) {
	w := newWorld(t)
	w.put("a", "")
	kite := w.run(`k8s.control(KIND, reconcile = lambda obj: [k8s.obj.config_map(name = "child", data = {"color": "red"})])`)
	for kite.Count("keeps being rewritten") == 0 && len(kite.Requests().Writes()) < 50 {
		w.WaitFor("cm", "child", "data.color", "red")
		w.Patch("cm", "child", "data: {color: blue}")
	}
	expect(t, "warnings", kite.Count("fields=data.color"), 1)
}

func TestDurationThatIsOverMeansNow(t *testing.T) {
	for name, returned := range map[string]string{
		"negative": `time.until(time.now()) - time.duration("1h")`, "zero": `"0s"`, "in a dict": `{"requeue": "-5s"}`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.put("a", "")
			kite := w.run(`k8s.control(KIND, reconcile = lambda obj: print("pass") or ` + returned + `, backoff = "100ms")`)
			kite.WaitOutput("keeps returning a duration that is already over")
			expect(t, "failures", kite.Count("reconcile failed"), 0)
		})
	}
}

func TestFinalizeThatIsDueNowIsNotDone(t *testing.T) {
	w := newWorld(t)
	kite := w.run(`
calls = []

def finalize(obj):
    calls.append(1)
    print("call", len(calls))
    return [None, "0s", "-1s", None][len(calls)]

k8s.control(KIND, finalize = finalize)`)
	w.put("a", "")
	w.await("a", "metadata.finalizers.#", 1)
	w.Delete(w.crd.Name, "a")
	w.WaitGone(w.crd.Name, "a")
	kite.Stop()
	expect(t, "output", kite.Stdout(), "call 1\ncall 2\ncall 3\n")
}

func TestRefusedReleaseIsTriedAgain(t *testing.T) {
	w := newWorld(t)
	kite := w.run(`
def finalize(obj):
    if not k8s.get("cm", "go", missing_ok = True):
        fail("not yet", retry = False)

k8s.control(KIND, labels = "managed", finalize = finalize, finalize_on_release = True, backoff = "20ms")`)
	w.put("a", "", "labels: {managed: x}")
	w.await("a", "metadata.finalizers.#", 1)
	w.edit("a", "metadata: {labels: null}")
	kite.WaitOutput("not yet")
	w.Apply(configMap("go", ""))
	w.await("a", "metadata.finalizers", "")
}

func TestKindThatCannotBeWatchedIsHandled(t *testing.T) {
	w := newWorld(t)
	const script = `k8s.control("componentstatuses", reconcile = lambda status: print("saw", status.metadata.name))`
	expectInOrder(t, w.once(0, script).Stdout(), "saw etcd-0", "3 reconciled")
	w.run(script).WaitOutput("saw etcd-0")
	expectInOrder(t, w.once(1, `k8s.control("tokenreviews", reconcile = lambda review: None)`).Stderr(), "cannot watch tokenreviews")
}

// No script can make the engine panic, so this controller is written in Go.
func TestPanicFailsOnlyItsPass(t *testing.T) {
	w := newWorld(t)
	w.put("a-panics", "")
	w.put("b-works", "")
	client, err := kube.Connect(t.Context(), kube.Options{Kubeconfig: w.NewIdentity().Kubeconfig})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	manager := control.NewManager(control.Options{Log: slog.New(slog.DiscardHandler)})
	defer manager.Close()
	handler := func(_ context.Context, _ control.Event, _, obj *kube.Object) (control.Result, error) {
		if obj.Name == "a-panics" {
			panic("boom")
		}
		return control.Result{Status: `{"done":true}`}, nil
	}
	controller, err := manager.Add(client, control.Spec{
		Name: "go", Selection: control.Selection{Kind: w.crd.Name, Namespaces: []string{w.Namespace}},
		Handlers: control.Handlers{On: map[control.Event]control.Handler{control.Added: handler}},
		Workers:  1, Backoff: time.Hour, MaxRetries: -1,
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- controller.Run(ctx) }()
	w.await("b-works", "status.done", true)
	expect(t, "the event", awaitEvents(t, w.Env, "ReconcileError", 1)[0].Str("message"), "internal error: boom")
	stop()
	expect(t, "the end of the run", <-ended, nil)
}
