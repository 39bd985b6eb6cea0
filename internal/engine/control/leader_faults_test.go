package control_test

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"kite/internal/testing/testenv"
)

// restless writes for as long as it may, and does not take no for an answer.
const restless = `
me = var_str("me")

def reconcile(obj):
    while True:
        k8s.try_patch(obj, {"status": {"by": me}})
        time.sleep("20ms")

k8s.control(KIND, reconcile = reconcile, leader_election = True, identity = me, leader_election_id = "lock", timeout = "10m")`

// A rivalry is a leader behind a proxy, and a standby.
type rivalry struct {
	world
	leader, standby *testenv.Process

	mu     sync.Mutex
	writes []time.Time // the leader's, as they reached the proxy
}

func newRivalry(t *testing.T, hook func(*testenv.Exchange)) *rivalry {
	env := testenv.New(t)
	installSites(t, env)
	r := &rivalry{world: world{env, siteCRD}}
	r.put("a", "")
	proxy := r.NewProxy()
	proxy.SetHook(func(x *testenv.Exchange) {
		if x.IsWrite() && x.Resource != "leases" {
			r.mu.Lock()
			r.writes = append(r.writes, x.Time)
			r.mu.Unlock()
		}
		hook(x)
	})
	r.leader = r.runVia(proxy, restless, "--var=me=leader")
	testenv.Eventually(t, func() error { return testenv.Equal("the leader writes", r.writesAfter(time.Time{}) > 0, true) })
	// Once it leads, the standby has nothing to do.
	r.standby = r.run(strings.Replace(restless, "while True", "while False", 1), "--var=me=standby")
	return r
}

func (r *rivalry) writesAfter(moment time.Time) (n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, at := range r.writes {
		if at.After(moment) {
			n++
		}
	}
	return n
}

func TestLeaderWhoseLeaseCallsStallStopsWriting(t *testing.T) {
	var stalled atomic.Bool
	var renewed atomic.Pointer[time.Time]
	r := newRivalry(t, func(x *testenv.Exchange) {
		switch {
		case x.Resource != "leases":
		case stalled.Load():
			x.Stall()
		case x.IsWrite():
			renewed.Store(&x.Time)
		}
	})
	stalled.Store(true)
	t.Parallel()
	r.leader.WaitExit(1)
	r.leader.WaitOutput("lost leadership")
	expect(t, "it wrote while the Lease was safe", r.writesAfter(*renewed.Load()) > 0, true)
	expect(t, "writes after the Lease could expire", r.writesAfter(renewed.Load().Add(15*time.Second)), 0)
	r.WaitFor("lease", "lock", "spec.holderIdentity", "standby")
}

func TestPausedLeaderWritesNoMore(t *testing.T) {
	// No check can stop a write that has passed it, so the pause comes while one waits for its reply.
	replies := map[string]func(*testenv.Exchange){
		"reply": (*testenv.Exchange).Forward,
		"retry": func(x *testenv.Exchange) {
			x.Header().Set("Retry-After", "0")
			x.Fail(http.StatusTooManyRequests)
		},
	}
	rivalries := map[string]*rivalry{}
	for name, reply := range replies {
		var catching, caught atomic.Bool
		var paused testenv.Gate
		paused.Close()
		r := newRivalry(t, func(x *testenv.Exchange) {
			if x.Verb == "patch" && catching.CompareAndSwap(true, false) {
				caught.Store(true)
				x.Await(&paused)
				reply(x)
			}
		})
		catching.Store(true)
		awaitTrue(t, "a write is under way", &caught)
		r.leader.Signal(syscall.SIGSTOP)
		var status syscall.WaitStatus
		if _, err := syscall.Wait4(r.leader.Pid(), &status, syscall.WUNTRACED, nil); err != nil || !status.Stopped() {
			t.Fatalf("waiting for the pause: %v, %v", status, err)
		}
		paused.Open()
		rivalries[name] = r
	}
	t.Parallel()
	for name, r := range rivalries {
		r.WaitFor("lease", "lock", "spec.holderIdentity", "standby")
		resumed := time.Now()
		r.leader.Signal(syscall.SIGCONT)
		r.leader.WaitExit(1)
		r.leader.WaitOutput("lost leadership")
		expect(t, "writes after waking to a "+name, r.writesAfter(resumed), 0)
		expect(t, "the holder", r.Get("lease", "lock").Str("spec.holderIdentity"), "standby")
	}
}
