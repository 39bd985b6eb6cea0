package lsp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestDiagnostics(t *testing.T) {
	t.Parallel()
	e := start(t)
	const typo = "2 error «phaes» PodStatus has no field phaes (did you mean phase?)"
	for _, test := range []struct{ name, text, want string }{
		{"a misspelt field", handler("print(pod.status.phaes)"), typo},
		{"mended", handler("print(pod.status.phase)"), ""},
		{"after wide characters", handler(`print("é😀日本𝒳", pod.status.phaes)`), typo},
		{"after a tab", handler("print(\tpod.status.phaes)"), typo},
		{"with CRLF", strings.ReplaceAll(handler("print(pod.status.phaes)"), "\n", "\r\n"), typo},
		{"after a byte order mark", "\uFEFFprint(größe)", "1 error «größe» undefined: größe"},
		{"a warning", handler("if pod.spec.priority > 1:", "    print(1)"), "2 warning «pod.spec.priority»"},
		{"a silenced warning", handler("if pod.spec.priority > 1:  # kite: ignore", "    print(1)"), ""},
		{"a note", `print(k8s.list("widgets"))`, "1 note «k8s.list» no schema for widgets"},
		{"a wrong keyword", `k8s.list("pods", lables = "a")`, "«lables» k8s.list: unknown keyword lables"},
		{"a syntax error", handler(`print("😀", pod.status.)`), "2 error «"},
		{"an empty name to load", `load("json", "")`, "load: empty identifier"},
		{"empty", "", ""},
	} {
		t.Log(test.name)
		expectText(t, e.check("main.star", test.text), test.want)
	}
	expectText(t, e.check("untitled:Untitled-1", handler("print(pod.status.phaes)")), typo)
	e.notices = nil
	e.close("untitled:Untitled-1")
	e.awaitDiagnostics("untitled:Untitled-1", "")
}

func TestDiagnosticsFollowLoads(t *testing.T) {
	t.Parallel()
	e := start(t)
	const good, bad = "def phase(p):\n    return p.status.phase\n", "def phase(p):\n    return \"😀\" and p.status.phaes\n"
	main := "load(\"./lib.star\", \"phase\")\n" + handler("print(phase(pod))")
	expectText(t, e.check("main.star", main), "cannot load ./lib.star")

	e.save("lib.star", bad)
	e.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": e.uri("lib.star"), "type": 1}}})
	e.awaitDiagnostics("lib.star", "2 error «phaes»")
	expectText(t, e.check("main.star", main), `1 error «"./lib.star"» `+filepath.Join(e.dir, "lib.star")+":2:")

	// What is open counts, saved or not.
	expectText(t, e.check("lib.star", good), "")
	expectText(t, e.check("main.star", main), "")
	expectText(t, e.check("lib.star", "\n"+bad), "3 error «phaes»")

	e.notices = nil
	e.close("lib.star")
	e.awaitDiagnostics("lib.star", "2 error «phaes»")
	e.close("main.star")
	e.awaitDiagnostics("lib.star", "")
}

func TestTheLastOfManyChangesIsWhatStays(t *testing.T) {
	t.Parallel()
	e := start(t)
	for i := range 200 {
		e.write("main.star", handler(fmt.Sprintf("print(pod.typo%d)", i)))
	}
	expectText(t, e.check("main.star", handler("print(pod.last)")), "«last»")
	e.notices = nil
	e.result("shutdown", nil)
	if len(e.notices) > 0 {
		t.Errorf("after the last version came %s", e.notices)
	}
}

func TestSchemasOfAResourceFile(t *testing.T) {
	t.Parallel()
	crds := filepath.Join(t.TempDir(), "crds.star")
	if err := os.WriteFile(crds, []byte(siteCRD+"k8s.apply(crd)\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	expectText(t, start(t, "--resource", crds).check("main.star", `print(k8s.get("sites", "a").spec.domian)`), "error «domian»")
}

// longScript returns a controller of 500 lines with its own CRD, and one mistake.
func longScript() string {
	const helper = `def part%[1]d(site):
    name = "%%s-%[1]d" %% site.metadata.name
    live = k8s.get("deployments", name)
    pods = k8s.list("pods", labels = "app=" + name)
    running = [p for p in pods if p.status.phase == "Running"]
    for p in running:
        for c in p.spec.containers:
            log.info("runs", {"pod": p.metadata.name, "image": c.image})
    if live and (live.status.readyReplicas or 0) < len(running):
        k8s.patch("deployments", name, {"spec": {"minReadySeconds": 5}})
    return {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": name},
        "data": {"domain": site.spec.domain or "", "pods": str(len(running))},
    }

`
	var helpers, calls string
	for i := range 28 {
		helpers += fmt.Sprintf(helper, i)
		calls += fmt.Sprintf("        part%d(site),\n", i)
	}
	return siteCRD + helpers + "def reconcile(site):\n    print(site.spec.‸domian)\n    return [\n" + calls +
		"    ]\n\nk8s.apply(crd)\nk8s.control(\"sites\", reconcile = reconcile)\n"
}

// BenchmarkEditor times a key press in a script of 500 lines, from the change to the answer, through the pipes of a real server.
// As in an editor, the script is checked for its diagnostics while it is completed.
func BenchmarkEditor(b *testing.B) {
	script := longScript()
	for name, press := range map[string]func(e *editor, text string){
		"diagnostics": func(e *editor, text string) {
			if found := e.check("main.star", text); strings.Contains(found, "\n") || !strings.Contains(found, "«domian»") {
				e.t.Fatalf("want the one mistake, got %s", found)
			}
		},
		"completion": func(e *editor, text string) {
			expectText(e.t, labels(e.ask("completion", strings.Replace(text, "domian)", "", 1))), " domain ")
		},
	} {
		b.Run(name, func(b *testing.B) {
			e := start(b)
			press(e, script)
			var times []time.Duration
			for b.Loop() {
				began := time.Now()
				press(e, fmt.Sprintf("%s# %d\n", script, len(times)))
				times, e.notices = append(times, time.Since(began)), nil
			}
			e.must(e.in.Close())
			e.exitCode()
			busy := e.cmd.ProcessState.UserTime() + e.cmd.ProcessState.SystemTime()
			slices.Sort(times)
			b.ReportMetric(float64(strings.Count(script, "\n")), "lines")
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
			b.ReportMetric(busy.Seconds()*1000/float64(len(times)), "cpu-ms/op")
		})
	}
}
