package generator_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"kite/internal/base/input"
	"kite/internal/kube/rawjson"
	"kite/internal/testing/testenv"
)

// awkward has an object of each sort, and text that a template or a YAML writer could damage.
var awkward = map[string]string{
	"on.star": "\ufeff" + `# {{ .Values.image }} {{{ }} {{- fail "x" -}} <no value> helm-release-namespace é` + "\r\n" + `'''
---
'''
k8s.apply(k8s.obj.crd("example.com", "v1", "Site", "sites", spec = {"page": {"type": "string", "default": "{{ .Title }} <no value>"}}))
FILES = [read_bytes(path) for path in glob("data/*")]
def reconcile(site):
    print(var_str("text"), k8s.get("secrets", "key", namespace = "vault"), k8s.get("secrets", "own", namespace = k8s.namespace_name()))
PAGES = k8s.obj.crd("example.com", "v2", "Page", "pages", versions = {"v1": {"upgrade": lambda obj: obj, "downgrade": lambda obj: obj}})
k8s.apply(PAGES)
k8s.conversion(PAGES, block = False)
k8s.webhook("/check", validate = lambda obj: None, block = False)
k8s.control("sites.example.com", reconcile = reconcile, leader_election = True, health_port = 8081)
`,
	"data/binary": "\xff\x00{{", "data/block": "a: {{ b }}\n---\n  c\n", "data/empty": "", "data/trailing": "x \n\n\n",
}

// generateAwkward returns what the generator prints.
func generateAwkward(t *testing.T, dir string, args ...string) string {
	t.Helper()
	p := testenv.Start(t, testenv.Command{Dir: dir, Files: awkward, Args: append([]string{
		"kube", "gen-webhook-artifacts", "--webhook=on.star", "--rule=resource=pods", "--image=example.com:5000/kite:1.10",
		"--var=text={{ $x }} <no value> helm-release-namespace", "--replicas=2",
	}, args...)})
	p.WaitExit(0)
	return p.Stdout()
}

// objectsIn returns the objects of a stream by kind, namespace and name.
func objectsIn(t *testing.T, stream string) map[string]string {
	t.Helper()
	parsed, err := input.Objects("the stream", stream)
	if err != nil || len(parsed) == 0 {
		t.Fatalf("found no objects: %v\n%s", err, stream)
	}
	objects := map[string]string{}
	for _, obj := range parsed {
		id := gjson.Get(obj.JSON, "kind").Str + "/" + gjson.Get(obj.JSON, "metadata.namespace").Str + "/" + gjson.Get(obj.JSON, "metadata.name").Str
		if objects[id] != "" {
			t.Errorf("%s is there twice", id)
		}
		objects[id] = obj.JSON
	}
	return objects
}

// checkSameObjects lets the fields differ whose path has one of the words.
func checkSameObjects(t *testing.T, got, want map[string]string, mayDiffer ...string) {
	t.Helper()
	if got, want := slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)); !slices.Equal(got, want) {
		t.Fatalf("got the objects\n%q, want\n%q", got, want)
	}
	for id := range want {
		a, b := gjson.Parse(got[id]), gjson.Parse(want[id])
		for _, path := range rawjson.Differences(a, b) {
			if !slices.ContainsFunc(mayDiffer, func(word string) bool { return slices.Contains(path, word) }) {
				t.Errorf("%s has %s at %s, want %s", id, path.In(a).Raw, path, path.In(b).Raw)
			}
		}
	}
}

func TestKustomizeGivesTheObjectsOfTheStream(t *testing.T) {
	t.Parallel()
	env, dir := testenv.New(t), t.TempDir()
	want := objectsIn(t, generateAwkward(t, dir, "--cert-manager", "-n=ops"))
	generateAwkward(t, dir, "--cert-manager", "-n=ops", "--format=kustomize", "--out=base")
	checkSameObjects(t, objectsIn(t, env.Kubectl("kustomize", filepath.Join(dir, "base"))), want)

	delete(want, "Namespace//ops")
	checkSameObjects(t, objectsIn(t, generateAwkward(t, dir, "--cert-manager", "-n=ops", "--no-namespace")), want)
}

func TestOutReplacesOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	const elected = `k8s.control("pods", reconcile = print, leader_election = True, health_port = 8081)`
	dir := writeFiles(t, map[string]string{"controller.star": elected, "base/notes.yaml": "mine", "taken/deployment.yaml": "mine"})
	read := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(dir, name))
		return string(text)
	}
	generate(t, dir, "--image=a", "--format=kustomize", "--out=base", "--replicas=2").WaitExit(0)
	budget := read("base/poddisruptionbudget.yaml")
	if err := os.WriteFile(filepath.Join(dir, "base/copy.yaml"), []byte(budget), 0o644); err != nil || budget == "" {
		t.Fatal("cannot copy the budget:", err)
	}
	generate(t, dir, "--image=b", "--format=kustomize", "--out=base").WaitExit(0)
	if read("base/poddisruptionbudget.yaml") != "" || !strings.Contains(read("base/deployment.yaml"), "image: b") {
		t.Error("files of the first run are left")
	}
	if read("base/notes.yaml") != "mine" || read("base/copy.yaml") != budget {
		t.Error("the user's files are lost")
	}

	refused := generate(t, dir, "--image=a", "--format=kustomize", "--out=taken")
	refused.WaitExit(1)
	refused.WaitOutput("deployment.yaml exists, and kite did not write it")
	if entries, _ := os.ReadDir(filepath.Join(dir, "taken")); len(entries) != 1 || read("taken/deployment.yaml") != "mine" {
		t.Errorf("a refused run left %v", entries)
	}

	generate(t, dir, "--image=a", "--out=plain").WaitExit(0)
	checkSameObjects(t, objectsIn(t, read("plain/install.yaml")), objectsIn(t, generate(t, dir, "--image=a").Stdout()))
	for _, args := range []string{"--format=helm", "--format=jsonnet --out=x", "--explain --out=x"} {
		generate(t, dir, append(strings.Fields(args), "--image=a")...).WaitExit(2)
	}
}

func TestOutHidesPrivateKeys(t *testing.T) {
	t.Parallel()
	const script = `k8s.webhook("/a", validate = lambda obj: read_text("signing.pem"))`
	const pem = "-----BEGIN EC PRIVATE KEY-----\nAAAA\n-----END EC PRIVATE KEY-----\n"
	for _, c := range []struct{ format, pem, want string }{
		{"yaml", "", "install.yaml"},
		{"kustomize", "", "secret.yaml"},
		{"kustomize", pem, "configmap.yaml secret.yaml"},
		{"helm", pem, "configmap.yaml"},
	} {
		dir := writeFiles(t, map[string]string{"webhook.star": script, "signing.pem": c.pem})
		// The second run finds files that all can read.
		for run := range 2 {
			testenv.Start(t, testenv.Command{Dir: dir, Args: []string{
				"kube", "gen-webhook-artifacts", "--image=kite", "--rule=resource=pods", "--out=out", "--format=" + c.format,
			}}).WaitExit(0)
			var private []string
			err := filepath.Walk(filepath.Join(dir, "out"), func(path string, info os.FileInfo, err error) error {
				if err != nil || info.IsDir() {
					return err
				}
				if info.Mode().Perm() == 0o600 {
					private = append(private, info.Name())
				}
				return os.Chmod(path, 0o644)
			})
			if got := strings.Join(private, " "); err != nil || got != c.want {
				t.Errorf("%s, run %d: only the owner can read %q, want %q: %v", c.format, run, got, c.want, err)
			}
		}
	}
}

func TestTheDefaultAccountGetsANote(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, map[string]string{"controller.star": `k8s.control("pods", reconcile = print)`})
	generated := generate(t, dir, "--image=a", "--name=default")
	generated.WaitExit(0)
	generated.WaitOutput("every Pod that names no ServiceAccount")
}
