package control_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"kite/internal/testing/testenv"
)

func (h health) scrape(t *testing.T) string {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+string(h)+"/metrics", nil)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reply.Body.Close() }()
	body, _ := io.ReadAll(reply.Body)
	return string(body)
}

// awaitMetrics waits for one scrape that has all the lines.
func (h health) awaitMetrics(t *testing.T, lines ...string) (text string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		text = h.scrape(t)
		for _, line := range lines {
			if !strings.Contains(text, "\n"+line+"\n") {
				return fmt.Errorf("no line %s in\n%s", line, text)
			}
		}
		return nil
	})
	return text
}

func (h health) awaitInspection(t *testing.T, pattern string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		kite := testenv.Start(t, testenv.Command{Args: []string{"inspect", string(h)}})
		kite.WaitExit(0)
		if table := regexp.MustCompile(` {2,}`).ReplaceAllString(kite.Stdout(), "; "); !regexp.MustCompile(pattern).MatchString(table) {
			return fmt.Errorf("want %s, got\n%s", pattern, table)
		}
		return nil
	})
}

func TestMetricsCountWhatHappened(t *testing.T) {
	w, h := newWorld(t), newHealth(t)
	for _, name := range []string{"a", "b", "later", "broken", "hopeless"} {
		w.put(name, "")
	}
	kite := w.run(`
seen = metrics.counter("widgets_seen_total", "Passes.", labels = ["name"])

def reconcile(obj):
    name = obj.metadata.name
    seen.inc(name = name)
    metrics.gauge("widgets_version", "Version.").set(7)
    if name in ("broken", "hopeless"):
        fail("no", retry = name == "broken")
    k8s.label(obj, {"seen": "yes"})
    return "1h" if name == "later" else None

k8s.control(KIND, reconcile = reconcile, workers = 3, max_retries = 2, backoff = "1ms", leader_election = True)`, h.flag())
	text := h.awaitMetrics(t,
		`controller_runtime_reconcile_total{controller="script",result="success"} 2`,
		`controller_runtime_reconcile_total{controller="script",result="requeue_after"} 1`,
		`controller_runtime_reconcile_total{controller="script",result="requeue"} 0`,
		`controller_runtime_reconcile_total{controller="script",result="error"} 4`,
		`controller_runtime_reconcile_errors_total{controller="script"} 4`,
		`controller_runtime_terminal_reconcile_errors_total{controller="script"} 1`,
		`controller_runtime_reconcile_time_seconds_count{controller="script"} 7`,
		`controller_runtime_max_concurrent_reconciles{controller="script"} 3`,
		`controller_runtime_active_workers{controller="script"} 0`,
		`workqueue_retries_total{controller="script",name="script"} 2`,
		`workqueue_depth{controller="script",name="script"} 0`,
		`leader_election_master_status{name="script"} 1`,
		`rest_client_requests_total{code="200",host="`+strings.TrimPrefix(w.Config.Host, "https://")+`",method="PATCH"} 3`,
		`widgets_seen_total{name="broken"} 3`,
		`widgets_version 7`,
	)
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("promlint: %v, %v", problems, err)
	}
	expectInOrder(t, text, "\ngo_goroutines ", "\nprocess_resident_memory_bytes ")
	h.awaitInspection(t, `script; widgets\.\S+; 5; 2; 0; 0; \d; yes; ready\n\nFAILING IN script.*\n\S+/broken; 3; on a change; .*no\n\S+/hopeless; 1; on a change`)

	standby := newHealth(t)
	w.run(`k8s.control(KIND, reconcile = lambda obj: None, leader_election = True)`, standby.flag())
	standby.awaitMetrics(t, `leader_election_master_status{name="script"} 0`)
	standby.awaitInspection(t, `; 5; 0; 0; 0; 0; no; standing by`)
	kite.Stop()
}

func TestABusyControllerShowsItsQueue(t *testing.T) {
	w, h := newWorld(t), newHealth(t)
	for _, name := range []string{"a", "b", "c", "d"} {
		w.put(name, "")
	}
	port := testenv.FreePort(t)
	w.run(`
def reconcile(obj):
    if obj.metadata.name == "a":
        fail("two\n\tlines\x1b[2J")
    time.sleep("1h")

k8s.control(KIND, reconcile = reconcile, backoff = "4m", timeout = "1h", block = False)
k8s.control("limitranges", reconcile = lambda obj: None)`, h.flag(), fmt.Sprint("--pprof-port=", port))
	h.awaitMetrics(t,
		`workqueue_depth{controller="script",name="script"} 2`,
		`workqueue_adds_total{controller="script",name="script"} 4`,
		`controller_runtime_active_workers{controller="script"} 1`,
		`controller_runtime_active_workers{controller="script-limitranges"} 0`,
	)
	h.awaitInspection(t, `; 4; 1; 2; 1; \d; -; ready\nscript-limitranges; limitranges; 0;(?s:.*)/a; 1; in \dm\d+s; .*two lines \[2J\n$`)
	h.await(t, "/debug/pprof/heap", http.StatusNotFound, "")
	health(fmt.Sprint("127.0.0.1:", port)).await(t, "/debug/pprof/goroutine?debug=1", http.StatusOK, "goroutine profile")

	for address, want := range map[string]string{fmt.Sprint(port): "this is not kite's health port", string(newHealth(t)): "health_port=", "a:b": "is not an address"} {
		kite := testenv.Start(t, testenv.Command{Args: []string{"inspect", address}})
		expect(t, "failed", kite.Wait() != 0, true)
		expectInOrder(t, kite.Stderr(), want)
	}
}
