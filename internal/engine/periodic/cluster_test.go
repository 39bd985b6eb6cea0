package periodic_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func newEnv(t *testing.T) *testenv.Env {
	t.Parallel()
	return testenv.New(t)
}

func healthAddress(t *testing.T) string { return fmt.Sprint("127.0.0.1:", testenv.FreePort(t)) }

// awaitPage waits until a page of the health server has a text.
func awaitPage(t *testing.T, address, path, want string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		response, err := http.Get("http://" + address + path)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		if page, _ := io.ReadAll(response.Body); !strings.Contains(string(page), want) {
			return fmt.Errorf("%s lacks %q:\n%s", path, want, page)
		}
		return nil
	})
}

func TestOnlyTheLeaderRunsAndNoRunIsRepeated(t *testing.T) {
	env := newEnv(t)
	const script = `
k8s.schedule("@every 300ms", lambda due: print("run", due.unix_nano), block = False)
k8s.control("limitranges", reconcile = print, leader_election = True)`
	leader := env.Run(script)
	leader.WaitOutput("run ")
	health := healthAddress(t)
	standby := env.Run(script, "--health-address", health)
	awaitPage(t, health, "/readyz", "lambda: standing by")
	awaitPage(t, health, "/standbyz", "ok")
	leader.WaitCount("run ", leader.Count("run ")+3)
	if standby.Stdout() != "" {
		t.Fatalf("the standby ran:\n%s", standby.Stdout())
	}
	leader.Stop()
	standby.WaitCount("run ", 2)
	standby.Stop()
	runs := strings.Split(strings.TrimSpace(leader.Stdout()+standby.Stdout()), "\n")
	if !slices.IsSorted(runs) || len(slices.Compact(slices.Clone(runs))) != len(runs) {
		t.Errorf("the runs repeat or go back: %v", runs)
	}
}

func TestAReturnedFailureFailsTheRun(t *testing.T) {
	kite := newEnv(t).Run(`
def add(name, fn):
    k8s.schedule("@daily", fn, name = name, leader_election = False)
add("tried", lambda: k8s.try_get("configmap", "absent"))
add("retried", lambda due: retry.do(lambda: fail("no luck"), 1))
add("fine", lambda: k8s.try_list("configmaps"))`, "--once")
	kite.WaitExit(1)
	for _, want := range []string{"returned a failure: k8s.get", "retried: 0 reconciled, 1 failed", "fine: 1 reconciled, 0 failed"} {
		kite.WaitOutput(want)
	}
}

func TestFailuresAndDeadlinesAreRetriedAndCounted(t *testing.T) {
	env, health := newEnv(t), healthAddress(t)
	env.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: mode}, data: {mode: fail}}`)
	kite := env.Run(`
def spin():
    while True:
        pass
def work():
    mode = k8s.get("configmap", "mode").data.mode
    if mode == "fail":
        fail("no luck")
    print("done")
k8s.schedule("@every 1s", spin, timeout = "20ms", block = False)
k8s.schedule("@every 2s", work, backoff = "50ms")`, "--health-address", health)
	kite.WaitOutput("spin was cut off at its deadline of 20ms")
	kite.WaitOutput("attempt=2")
	awaitPage(t, health, "/debug/controllers", "no luck")
	awaitPage(t, health, "/metrics", `kite_schedule_last_success_timestamp_seconds{schedule="work"} 0`)
	awaitPage(t, health, "/readyz", "ok")
	env.Patch("configmap", "mode", `{data: {mode: work}}`)
	kite.WaitOutput("done")
	awaitPage(t, health, "/metrics", `kite_schedule_last_success_timestamp_seconds{schedule="work"} 1.`)
	awaitPage(t, health, "/metrics", `kite_schedule_runs_total{result="success",schedule="spin"} 0`)
	kite.Stop()
}

// lastRanIn2020 leaves the record of a yearly schedule as an earlier kite would have.
func lastRanIn2020(env *testenv.Env, name string) {
	env.Apply(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: script.` + name + `, annotations: {
  kite/schedule: "@yearly in Asia/Tokyo", kite/settled: "2019-12-31T15:00:00Z"}}}`)
}

func TestMissedRunIsCaughtUpOnce(t *testing.T) {
	env := newEnv(t)
	const script = `
def report(due):
    print("report", due.string("%m-%d %H:%M %Z"))
k8s.schedule("@yearly", lambda: print("unasked"), timezone = "Asia/Tokyo", name = "plain", block = False)
k8s.schedule("@yearly", report, timezone = "Asia/Tokyo", catch_up = True)`
	lastRanIn2020(env, "report")
	lastRanIn2020(env, "plain")
	first := env.Run(script)
	first.WaitOutput("report 01-01 00:00 JST")
	first.WaitOutput("are not caught up")
	first.Stop()
	second := env.Run(script)
	second.WaitCount("msg=scheduled", 2)
	if want := fmt.Sprintf("next=%d-01-01", time.Now().Add(9*time.Hour).UTC().Year()+1); second.Count(want) != 2 {
		t.Errorf("the second start does not wait for %s", want)
	}
	second.Stop()
	if got := first.Stdout() + second.Stdout(); got != "report 01-01 00:00 JST\n" {
		t.Errorf("got the runs\n%s", got)
	}
}

func TestRecordOutOfReachShowsInTheProbes(t *testing.T) {
	env, health := newEnv(t), healthAddress(t)
	var refused atomic.Value
	refused.Store("get")
	command := env.Script(`k8s.schedule("@daily", print, name = "job")`, "--health-address", health)
	command.Proxy = env.NewProxy()
	command.Proxy.SetHook(func(x *testenv.Exchange) {
		if x.Name == "script.job" && x.Verb == refused.Load() {
			x.Fail(http.StatusForbidden)
		}
	})
	env.Start(command)
	awaitPage(t, health, "/standbyz", "job: cannot read the record")
	refused.Store("patch")
	awaitPage(t, health, "/readyz", "job: cannot write the record")
	refused.Store("")
	awaitPage(t, health, "/readyz", "ok")
	env.WaitFor("lease", "script.job", "metadata.annotations.kite/schedule", "@daily in UTC")
}

func TestDeposedLeadersRunWritesNoMore(t *testing.T) {
	env := newEnv(t)
	kite := env.Run(`
def work():
    print("begun")
    while not k8s.try_get("configmap", "go").ok:
        time.sleep("100ms")
    k8s.create(k8s.obj.config_map(name = "late"))
k8s.schedule("@every 100ms", work, timeout = "10m")`)
	kite.WaitOutput("begun")
	kite.Signal(syscall.SIGSTOP)
	standby := env.Run(`k8s.schedule("@daily", print)`)
	standby.WaitOutput("msg=leading")
	env.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: go}}`)
	kite.Signal(syscall.SIGCONT)
	kite.WaitExit(1)
	kite.WaitOutput("k8s.schedule: lost leadership")
	if env.Exists("configmap", "late") {
		t.Error("the old leader wrote")
	}
}

func TestOnceAndDryRun(t *testing.T) {
	env := newEnv(t)
	const script = `
def make():
    k8s.create(k8s.obj.config_map(name = "made"))
k8s.schedule("@yearly", make, catch_up = True)
print("went on")`
	preview := env.Run(script, "--once", "--dry-run")
	preview.WaitExit(0)
	preview.WaitOutput("1 to create")
	if writes := preview.Requests().Writes(); len(writes) > 0 {
		t.Errorf("a dry run wrote:\n%s", writes)
	}
	once := env.Run(script, "--once")
	once.WaitExit(0)
	if once.Stdout() != "went on\nmake: 1 reconciled, 0 failed\n" || !env.Exists("configmap", "made") || env.Exists("lease", "script.make") {
		t.Errorf("want one run and no record, got %q", once.Stdout())
	}
	again := env.Run(script, "--once")
	again.WaitExit(1)
	again.WaitOutput("make: 0 reconciled, 1 failed")
}

func TestScheduleWithoutElectionSendsNothing(t *testing.T) {
	kite := newEnv(t).Run(`
def tick():
    print("tick")
k8s.schedule("@daily", tick, leader_election = False, block = False)
second = k8s.schedule("@every 100ms", tick, leader_election = False, block = False)
print(second, k8s.try_schedule("@daily", tick, name = "tick").error)`)
	kite.WaitOutput(`<k8s.schedule tick-2> k8s.schedule: another schedule is already named "tick"`)
	kite.WaitCount("tick\n", 2)
	kite.Stop()
	if requests := kite.Requests().Resource("leases"); len(requests) > 0 {
		t.Errorf("got requests:\n%s", requests)
	}
}
