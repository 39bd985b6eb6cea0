package typecheck_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"kite/internal/analysis/typecheck"
)

// helperGroup has 25 lines of the usual work of a controller. %[1]d keeps the copies apart.
const helperGroup = `def images_%[1]d(pod):
    return [c.image for c in pod.containers + (pod.initContainers or []) if not c.image.startswith("a%[1]d/")]

def summary_%[1]d(d, pods):
    ready = [p for p in pods if p.status.phase == "Running" and named(p)]
    counts = {"ready": len(ready), "wanted": d.spec.replicas}
    for p in pods:
        for status in p.status.containerStatuses or []:
            counts[status.name] = counts.get(status.name, 0) + status.restartCount
    return counts

def step_%[1]d(d):
    name = named(d) + "-%[1]d"
    pods = k8s.list("pods", labels = "app=" + name)
    counts = summary_%[1]d(d, pods)
    if not d.status.readyReplicas or d.status.readyReplicas < counts["wanted"]:
        k8s.event(d, "Waiting", "%%s has %%d ready" %% (name, counts["ready"]))
    elif images_%[1]d(d.spec.template.spec):
        k8s.patch(d, {"metadata": {"annotations": {"step-%[1]d": json.encode(counts)}}, "spec": {"paused": False}})
    ports = [{"name": "http", "port": 80, "targetPort": 8080}]
    return [
        k8s.obj.config_map(name = name, data = {"namespace": d.metadata.namespace}),
        {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": {"ports": ports}},
    ]

`

// controllerOf returns a script of about that many lines, with one mistake in its last helper.
func controllerOf(lines int) string {
	var script, calls strings.Builder
	script.WriteString("def named(obj):\n    return obj.metadata.name\n")
	for i := range lines / 25 {
		fmt.Fprintf(&script, helperGroup, i)
		fmt.Fprintf(&calls, "    children.extend(step_%d(d))\n", i)
	}
	return script.String() + "def reconcile(d):\n    children = []\n" + calls.String() + `    print(d.spec.replcas)  ## error: replicas
    return children
k8s.control("deployments", reconcile = reconcile)
`
}

// nestedHelpers returns a script whose helpers each call the next from two places, so that 2^depth chains reach the last.
func nestedHelpers(depth int) string {
	var script strings.Builder
	for i := range depth {
		fmt.Fprintf(&script, "def level_%d(d):\n    return level_%d(d) or level_%[2]d(d)\n", i, i+1)
	}
	fmt.Fprintf(&script, "def level_%d(d):\n    print(d.spec.replcas)  ## error: did you mean replicas?\n", depth)
	return script.String() + `k8s.control("deployments", reconcile = level_0)`
}

func TestLargeScriptsAreChecked(t *testing.T) {
	t.Parallel()
	expectFindings(t, check(t, newChecker(), "long.star", controllerOf(2000)))
	expectFindings(t, check(t, newChecker(), "nested.star", nestedHelpers(200)))
}

// cpuTime is that of the whole process. Unlike the time of day, it holds on a busy machine.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkCheck measures all of kite validate's work on a script, with the schemas converted before.
func BenchmarkCheck(b *testing.B) {
	for _, shape := range []struct {
		name   string
		script func(int) string
		sizes  []int
	}{{"lines", controllerOf, []int{500, 1000, 2000, 4000, 8000}}, {"depth", nestedHelpers, []int{16, 64, 256}}} {
		for _, size := range shape.sizes {
			b.Run(fmt.Sprintf("%s=%d", shape.name, size), func(b *testing.B) {
				checker, script := newChecker(), shape.script(size)
				if report := check(b, checker, "a.star", script); len(report.Findings) != 1 || report.Findings[0].Severity != typecheck.Error {
					b.Fatalf("want the one mistake, got %v", report.Findings)
				}
				b.ReportAllocs()
				before := cpuTime(b)
				for b.Loop() {
					check(b, checker, "a.star", script)
				}
				each := (cpuTime(b) - before).Seconds() / float64(b.N)
				b.ReportMetric(each*1e3, "cpu-ms/op")
				b.ReportMetric(each*1e6/float64(strings.Count(script, "\n")), "cpu-µs/line")
			})
		}
	}
}
