package control_test

import (
	"testing"
)

func TestWakeRunsTheHandlerOnce(t *testing.T) {
	for _, handler := range []string{"reconcile", "on_create"} {
		t.Run(handler, func(t *testing.T) {
			w := newWorld(t)
			w.put("a", "")
			kite := w.run(`k8s.control(KIND, ` + handler + ` = lambda obj: print("pass", obj.metadata.name))`)
			kite.WaitOutput("pass a")

			w.Kubectl("annotate", w.crd.Name, "a", "kite/wake=1")
			kite.WaitCount("pass a", 2)
			w.Start(w.command(`k8s.wake(k8s.get(KIND, "a"))`)).WaitExit(0)
			kite.WaitCount("pass a", 3)
			w.Start(w.command(`k8s.wake(KIND, "a")`)).WaitExit(0)
			kite.WaitCount("pass a", 4)

			// Neither another annotation nor the removal is a wake. The pass over b comes after them.
			w.Kubectl("annotate", w.crd.Name, "a", "other=1")
			w.Kubectl("annotate", w.crd.Name, "a", "kite/wake-")
			w.put("b", "")
			kite.WaitOutput("pass b")
			kite.Stop()
			if got := kite.Count("pass a"); got != 4 {
				t.Errorf("got %d passes, want 4", got)
			}
		})
	}
}

func TestWakeFromTheObjectsOwnHandler(t *testing.T) {
	w := newWorld(t)
	w.put("a", "")
	kite := w.run(`
def reconcile(obj):
    if "kite/wake" in (obj.metadata.annotations or {}):
        print("woken")
    else:
        k8s.wake(obj)
k8s.control(KIND, reconcile = reconcile)`)
	kite.WaitOutput("woken")
}

func TestWakeEndsABackoff(t *testing.T) {
	w := newWorld(t)
	w.put("a", "")
	kite := w.run(`k8s.control(KIND, reconcile = lambda obj: fail("not yet"), backoff = "1h")`)
	kite.WaitOutput("attempt=1")
	w.Kubectl("annotate", w.crd.Name, "a", "kite/wake=now")
	kite.WaitCount("reconcile failed", 2)
}

func TestWakeOfAnAbsentObject(t *testing.T) {
	w := newWorld(t)
	kite := w.Start(w.command(`print(k8s.wake(KIND, "a", missing_ok = True), k8s.try_wake(KIND, "a").reason)`))
	kite.WaitOutput("False NotFound")
}
