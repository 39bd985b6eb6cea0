package typecheck_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"kite/internal/analysis/typecheck"
	"kite/internal/base/input"
	"kite/internal/run"
	"kite/k8smod"
	"kite/runtime"
)

var builtIn = typecheck.BuiltInSchemas()

func newChecker() *typecheck.Checker {
	return &typecheck.Checker{
		Modules: func() ([]*runtime.Module, func()) { return run.Modules(k8smod.Options{}, nil) },
		Schemas: builtIn, Permissions: runtime.DefaultPermissions,
	}
}

func check(t testing.TB, checker *typecheck.Checker, path, text string) *typecheck.Report {
	t.Helper()
	return checkFrom(t, checker, input.ReadFile, path, text)
}

// checkFrom is check with the loaded files taken from read.
func checkFrom(t testing.TB, checker *typecheck.Checker, read func(string) (string, error), path, text string) *typecheck.Report {
	t.Helper()
	report, err := checker.Source(t.Context(), read, path, text)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

var expectation = regexp.MustCompile(`## (error|warning|note): ([^#]*[^#\s])`)

// Each file of the archives in testdata is a script, or a library if its name starts with lib.
// Its findings must be just those that comments such as "## error: some of the text" expect.
func TestFindings(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	if len(archives) == 0 {
		t.Fatal("found no scripts")
	}
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files := map[string]string{}
		for _, file := range archive.Files {
			files[file.Name] = string(file.Data)
		}
		checker := newChecker()
		fromArchive := func(path string) (string, error) {
			if text, exists := files[path]; exists {
				return text, nil
			}
			return "", fs.ErrNotExist
		}
		for name, text := range files {
			if !strings.HasPrefix(name, "lib") {
				t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) { expectFindings(t, checkFrom(t, checker, fromArchive, name, text)) })
			}
		}
	}
}

func expectFindings(t *testing.T, report *typecheck.Report) {
	t.Helper()
	left := slices.Clone(report.Findings)
	for _, file := range report.Program.Files {
		for i, line := range strings.Split(file.Text, "\n") {
			for _, want := range expectation.FindAllStringSubmatch(line, -1) {
				at := slices.IndexFunc(left, func(f typecheck.Finding) bool {
					return f.File == file.Path && f.Start.Line == i+1 && f.Severity.String() == want[1] && strings.Contains(f.Text(), want[2])
				})
				if at < 0 {
					t.Errorf("%s:%d: no such finding: %s", file.Path, i+1, line)
				} else {
					left = slices.Delete(left, at, at+1)
				}
			}
		}
	}
	for _, f := range left {
		t.Errorf("unexpected: %s", f)
	}
}

func TestRangesCountCharacters(t *testing.T) {
	report := check(t, newChecker(), "a.star", "d = k8s.get('deploy', 'web')\r\nprint('é𝄞', d.spec.replcas, nmae)\r\n")
	var got []string
	for _, f := range report.Findings {
		got = append(got, fmt.Sprintf("%v-%v %s", f.Start, f.End, f.Code))
	}
	if want := []string{"{2 20}-{2 27} unknown-field", "{2 29}-{2 33} invalid"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestExpressionAt(t *testing.T) {
	const script = `def phase(p):
    return p.status.phase
def reconcile(pod):
    r = k8s.try_list("nodes")
    if phase(pod) == pod.spec.nodeName and undefined:
        pod.spec.containers[0].image = r.value[0].x
k8s.control("pods", reconcile = reconcile)
`
	report := check(t, newChecker(), "a.star", script)
	at := func(line int, before string) *typecheck.Expression {
		t.Helper()
		column := strings.Index(strings.Split(script, "\n")[line-1], before) + len(before)
		e := report.At("a.star", typecheck.Position{Line: line, Column: column})
		if e == nil {
			t.Fatalf("nothing at the end of %q", before)
		}
		return e
	}
	for _, test := range []struct {
		line       int
		end, types string
	}{
		{1, "phase(p", "[Pod]"}, {2, "p.status", "[PodStatus]"}, {5, "phase(pod)", "[string]"}, {5, "pod.spec", "[PodSpec]"},
		{6, "containers", "[list of Container]"}, {6, "containers[0]", "[Container]"}, {6, "image", "[string]"}, {6, "value[0]", "[Node]"},
	} {
		if got := fmt.Sprint(at(test.line, test.end).Types); got != test.types {
			t.Errorf("%s is %s, want %s", test.end, got, test.types)
		}
	}
	if text := at(2, ".phase").Fields[0].Description(); !strings.Contains(text, "lifecycle") {
		t.Errorf("the description of phase is %q", text)
	}
	if got := fmt.Sprint(at(4, "    r").Members); got != "[error ok reason value]" {
		t.Errorf("a Result has %s", got)
	}
	if got := at(4, "try_list").Builtins[0].Name(); got != "k8s.try_list" {
		t.Errorf("the builtin is %s", got)
	}
	if got := at(5, "phase").Functions[0].Line; got != 1 {
		t.Errorf("phase is defined in line %d", got)
	}
}

func TestOwnCRDsOutlastABrokenEdit(t *testing.T) {
	const script = `k8s.apply(k8s.obj.crd("a.test", "v1", "Site", "sites", spec = {"host": "string"}))
print(k8s.get("sites", "a").spec.hots)  ## error: Site.spec has no field hots
`
	checker := newChecker()
	expectFindings(t, check(t, checker, "a.star", script))
	expectFindings(t, check(t, checker, "a.star", script+"half_typed  ## error: undefined"))
}

func TestRulesGiveAWebhookItsKinds(t *testing.T) {
	checker := newChecker()
	checker.Reviewed = func(path string) []string {
		return map[string][]string{"/apps": {"apps/deployments", "batch/cronjobs"}, "/own": {"a.test/sites"}}[path]
	}
	expectFindings(t, check(t, checker, "a.star", `
def apps(w, request):
    print(w.spec.schedule, w.spec.replicas)
    print(request.old_object.spec.colour)  ## error: none of DeploymentSpec, CronJobSpec has a field colour
def own(site):
    print(site.spec.replica)
k8s.webhook("/apps", validate = apps, block = False)
k8s.webhook("/own", validate = own)  ## note: no schema for a.test/sites
`))
}

func TestACancelledCheckEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := newChecker().Source(ctx, input.ReadFile, "a.star", "print(1)"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
