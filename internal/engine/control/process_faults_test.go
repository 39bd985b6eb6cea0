package control_test

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"kite/internal/testing/testenv"
)

func TestSlowHandlerStallsNoOtherBesideAWakingMainScript(t *testing.T) {
	w := newWorld(t)
	kite := w.run(`
ticks = 0

def reconcile(obj):
    seen = ticks
    if obj.metadata.name == "slow":
        time.sleep("200ms")  # now the main script wants to go on
        print("slow has begun")
        while not k8s.try_get("configmap", "go-on"):
            time.sleep("100ms")
    print("done", obj.metadata.name, seen == ticks)

k8s.control(KIND, reconcile = reconcile, workers = 4, timeout = "10m", block = False)
while True:
    time.sleep("10ms")
    ticks += 1
    if k8s.try_get("configmap", "go-on"):
        print("main goes on")
        time.sleep("1h")`)
	w.put("slow", "")
	kite.WaitOutput("slow has begun")
	w.put("quick", "")
	kite.WaitOutput("done quick True")
	w.Apply(configMap("go-on", ""))
	kite.WaitOutput("done slow True")
	kite.WaitOutput("main goes on")
}

// chatty is a leader that writes more than a pipe holds, in the way that the variable "how" says.
const chatty = `
def reconcile(obj):
    for _ in range(200):
        {"print": print, "log": log.info, "fail": fail}[var_str("how")]("x" * 10000)

k8s.control(KIND, reconcile = reconcile, timeout = "1s", backoff = "1ms", leader_election = True, leader_election_id = "lock", identity = "chatty")`

func TestBlockedOutputFailsTheProbesAndCannotPreventAStop(t *testing.T) {
	t.Parallel()
	for how, reason := range map[string]string{
		"print": "a call of reconcile is",
		"fail":  "a write to stderr has been blocked", // it is the engine that logs, outside any call
	} {
		t.Run(how, func(t *testing.T) {
			w, probe := newWorld(t), newHealth(t)
			command := w.command(chatty, probe.flag(), "--var=how="+how)
			if _, blocked := testenv.Pipe(t); how == "print" {
				command.Stdout = blocked
			} else {
				command.Stderr = blocked
			}
			w.put("a", "")
			kite := w.Start(command)
			w.WaitFor("lease", "lock", "spec.holderIdentity", "chatty")
			probe.await(t, "/healthz", http.StatusServiceUnavailable, reason)
			probe.await(t, "/readyz", http.StatusServiceUnavailable, reason)
			kite.Stop()
			expect(t, "the Lease's holder", w.Get("lease", "lock").Str("spec.holderIdentity"), "")
		})
	}
}

func TestClosedOutputReleasesTheLease(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"print", "log"} {
		t.Run(how, func(t *testing.T) {
			w := newWorld(t)
			command := w.command(chatty, "--var=how="+how)
			reader, writer := testenv.Pipe(t)
			if how == "print" {
				command.Stdout = writer
			} else {
				command.Stderr = writer
			}
			kite := w.Start(command)
			w.WaitFor("lease", "lock", "spec.holderIdentity", "chatty")
			_ = reader.Close()
			w.put("a", "")
			code := kite.Wait()
			expect(t, "the Lease's holder", w.Get("lease", "lock").Str("spec.holderIdentity"), "")
			expect(t, "the exit code", code, 141)
		})
	}
}

func TestGracePeriodEndsAHandlerThatCannotBeInterrupted(t *testing.T) {
	w := newWorld(t)
	w.put("a", "")
	kite := w.run(`
def reconcile(obj):
    x, y = [], []
    for _ in range(60):
        x, y = [x, x], [y, y]
    print("comparing") or x == y

k8s.control(KIND, reconcile = reconcile, leader_election = True)`, "--grace-period=15")
	kite.WaitOutput("comparing")
	kite.Signal(syscall.SIGTERM)
	kite.WaitExit(1)
	kite.WaitOutput("had not stopped after 15s (--grace-period)")
	expect(t, "the Lease's holder", w.Get("lease", "script").Str("spec.holderIdentity"), "")
}

func TestHugeErrorIsLoggedInPart(t *testing.T) {
	w := newWorld(t)
	w.put("a", "")
	kite := w.run(`k8s.control(KIND, reconcile = lambda obj: fail("head" + "x" * 5000000 + "tail", retry = False))`)
	kite.WaitOutput("reconcile failed")
	kite.Stop()
	if log := kite.Stderr(); len(log) > 100_000 || !regexp.MustCompile(`headx+\.\.\. \(49\d{5} more bytes cut\)`).MatchString(log) {
		t.Errorf("the log has %d bytes, and ends in %q", len(log), log[max(0, len(log)-200):])
	}
}

func (w world) runWithMemory(limit, script string, args ...string) *testenv.Process {
	command := w.command(script, args...)
	command.Env = []string{"GOMEMLIMIT=" + limit}
	return w.Start(command)
}

// largestSize returns the largest N of the lines "size N".
func largestSize(kite *testenv.Process) (largest int) {
	for line := range strings.Lines(kite.Stdout()) {
		size, _ := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(line, "size ")))
		largest = max(largest, size)
	}
	return largest
}

func TestDoublingHandlerIsStoppedWithinTheHeapLimit(t *testing.T) {
	w := newWorld(t)
	w.put("a", "")
	kite := w.runWithMemory("230MiB", `
reached = [0]

def reconcile(obj):
    if reached[0]:
        print("size", reached[0])
        return
    s = "x"
    while True:
        s += s
        reached[0] = len(s)

k8s.control(KIND, reconcile = reconcile, backoff = "10ms")`)
	kite.WaitOutput("cancelled because the heap")
	kite.WaitOutput("size")
	kite.Stop()
	// A string of 128 MiB, with the half that it was made from, is past the limit of 172 MiB.
	if size := largestSize(kite); size == 0 || size >= 128<<20 {
		t.Errorf("the string reached %d MiB", size>>20)
	}
}

func TestLeakIntoAGlobalDoesNotRaiseTheHeapLimit(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{"a dict": "kept, workers = {}, 1", "a shared dict": "kept, workers = shared_dict(), 2"} {
		t.Run(name, func(t *testing.T) {
			w, probe := newWorld(t), newHealth(t)
			w.put("a", "")
			kite := w.runWithMemory("64MiB", script+`
def reconcile(obj):
    if len(kept) == 100:
        exit(3)
    kept[len(kept)] = "x" * (2 << 20)
    print("size", len(kept) * (2 << 20))
    return "1ms"

k8s.control(KIND, reconcile = reconcile, workers = workers, backoff = "1ms")`, probe.flag())
			kite.WaitCount("cancelled because the heap grew", 5)
			probe.await(t, "/healthz", http.StatusServiceUnavailable, "the script's globals have grown")
			if size := largestSize(kite); size > 64<<20 {
				t.Errorf("the script kept %d MiB", size>>20)
			}
		})
	}
}
