package generator_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

const idle = `k8s.control("limitranges", reconcile = lambda obj: None)` + "\n"

func TestStarkiteTutorialCommand(t *testing.T) {
	t.Parallel()
	guides := filepath.Join(testenv.CompatDir(t), "guides")
	tutorial, err := os.ReadFile(filepath.Join(guides, "starkite-controllers.txt"))
	command := regexp.MustCompile(`(?ms)^kite kube gen-controller-artifacts(.*?)>`).FindSubmatch(tutorial)
	if command == nil {
		t.Fatal("Starkite's tutorial has no command:", err)
	}
	p := generate(t, guides, strings.Fields(strings.ReplaceAll(string(command[1]), `\`, ""))...)
	p.WaitExit(0)
	env := testenv.New(t).In("alice-system")
	if _, stderr, err := env.TryKubectl(p.Stdout(), "apply", "-f", "-"); err != nil || stderr != "" {
		t.Fatal(err, stderr)
	}
	env.Delete("deployment", "max-replicas-controller")
	in := applyStream(t, env, p.Stdout())
	env.WaitFor("deployment", in.name, "status.availableReplicas", 1)
}

func TestFilesSurviveByteForByte(t *testing.T) {
	t.Parallel()
	const script = `_ü $(HOME) "q".star`
	files := map[string]string{
		"ops/" + script: "\ufeff# --- \"'\\ \t é 日本 🙂 \u0085\u2028 \x1b \r\n'''\n---\n\tkind: x  \n...\n'''\n" +
			`load("../lib/a b.star", "x")` + "\n" +
			`print(x, var_str("v"), var_str("file"), [len(read_bytes(p)) for p in glob("data/*")], "seen")` + "\n" + idle + "\n\n",
		"lib/a b.star":    "  # leading spaces, no last newline\nx = 'on'",
		"ops/data/a b":    "\xff\x00\xfe",
		"ops/data/a_b":    "",
		"ops/data/..dots": "no",
	}
	dir := writeFiles(t, files)
	vars := filepath.Join(writeFiles(t, map[string]string{"vars.yaml": "file: from-file"}), "vars.yaml")
	args := []string{"--controller", "ops/" + script, "--var", "v=$(HOME) $$ a,b: 'c'", "--var-file", vars}
	in := install(t, testenv.New(t), dir, args...)
	mounted := in.mount(t)
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(mounted, "app", name)); err != nil || string(got) != want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
	in.start(t).WaitOutput("on $(HOME) $$ a,b: 'c' from-file [2, 3, 0] seen")

	args = append(args, "--image", "i")
	first := generate(t, dir, args...).Stdout()
	if moved := generate(t, writeFiles(t, files), args...).Stdout(); first == "" || moved != first {
		t.Errorf("the output changed with the folder:\n%s\n%s", first, moved)
	}
}

func TestRefusedFilesAreNotBundled(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, map[string]string{"private": "s3cret", "src/a.star": `try_read_text("../private"), try_read_text("link")` + "\n" + idle})
	if err := os.Symlink("../private", filepath.Join(dir, "src", "link")); err != nil {
		t.Fatal(err)
	}
	for flag, want := range map[string]bool{"--allow-net": false, "--allow-fs": true} {
		p := generate(t, dir, "--controller=src/a.star", "--image=i", flag)
		if p.WaitExit(0); strings.Contains(p.Stdout(), "s3cret") != want {
			t.Errorf("with %s, want bundled to be %t:\n%s", flag, want, p.Stdout())
		}
	}
}

func TestAnyFileNameGivesValidNames(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	for path, want := range map[string]string{
		"./My_Script.v2.star": "my-script-v2", "-.star": "kite-", "日本.star": "kite-", "Site Ops/main.star": "site-ops",
		strings.Repeat("long", 60) + ".star": "longlong", "007.star": "007",
	} {
		in := install(t, env, writeFiles(t, map[string]string{path: idle}), "--controller="+path)
		if !strings.HasPrefix(in.name, want) {
			t.Errorf("%s is named %s, want %s", path, in.name, want)
		}
		if want == "site-ops" {
			in.start(t).WaitOutput("controller=site-ops")
		}
	}
}

func TestUpgrade(t *testing.T) {
	t.Parallel()
	const script = `k8s.control("limitranges", reconcile = lambda obj: None, leader_election = True, health_port = 8081)`
	env := testenv.New(t)
	in := install(t, env, writeFiles(t, map[string]string{"controller.star": script}), "--replicas", "2")
	probes := env.Get("deployment", in.name).Get("spec.template.spec.containers.0.[startupProbe,livenessProbe,readinessProbe].#.httpGet.path").Array()
	leader := in.start(t)
	leader.WaitOutput("leading")
	standby := in.start(t)
	standby.WaitOutput("standing by")
	if got, _ := probe(t, standby.health+"/readyz"); got != http.StatusServiceUnavailable || len(probes) != 3 {
		t.Errorf("the standby answers %d, and the probes are %v", got, probes)
	}
	for _, path := range probes {
		// Otherwise no rollout would finish.
		testenv.Eventually(t, func() error {
			got, _ := probe(t, standby.health+path.Str)
			return testenv.Equal("a standby's "+path.Str, got, http.StatusOK)
		})
	}
	env.WaitFor("poddisruptionbudget", in.name, "spec.maxUnavailable", 1)
	spec := env.Get("deployment", in.name).Get("spec.template.spec")
	if strings.Contains(spec.Raw, "runAsUser") || !spec.Get("topologySpreadConstraints.0").Exists() {
		t.Errorf("want spread Pods with no fixed user, got %s", spec)
	}

	install(t, env, writeFiles(t, map[string]string{"controller.star": script + " # changed"}), "--replicas", "2")
	env.WaitFor("deployment", in.name, `metadata.annotations.deployment\.kubernetes\.io/revision`, 2)
	env.Kubectl("rollout", "status", "deployment", in.name)

	// Without a Lease, the old Pod has to be gone before the new one starts.
	install(t, env, writeFiles(t, map[string]string{"controller.star": idle}))
	env.WaitFor("deployment", in.name, "spec.strategy", `{"type":"Recreate"}`)

	env.Kubectl("delete", "deployments,poddisruptionbudgets,configmaps,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings",
		"--all-namespaces", "-l", "kite/install="+env.Namespace+"."+in.name)
	for _, obj := range in.objects {
		if kind := obj.Str("kind"); env.Exists(kind, obj.Name()) != (kind == "Namespace") {
			t.Errorf("removing by label got %s %s wrong", kind, obj.Name())
		}
	}
}

func probe(t *testing.T, url string) (code int, body string) {
	t.Helper()
	reply, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := io.ReadAll(reply.Body)
	_ = reply.Body.Close()
	return reply.StatusCode, string(text)
}

func TestCommandLine(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, map[string]string{
		"controller.star": idle,
		"large.star":      `read_text("large.txt")` + "\n" + idle, "large.txt": strings.Repeat("x", 1<<20),
		"medium.star": `read_text("medium.txt")` + "\n" + idle, "medium.txt": strings.Repeat("x", 300<<10),
		"twins.star":    `k8s.control("pods", reconcile = print, leader_election = True, identity = "me")`,
		"once.star":     `k8s.list("pods")`,
		"typed.star":    `var_int("n")` + "\n" + idle,
		"fetch.star":    `http.get("http://127.0.0.1:1")` + "\n" + idle,
		"stand-in.star": `k8s.control(k8s.get("cm", "c").data.kind, reconcile = print)`,
		"Dockerfile":    "FROM mine\n",
		"later.star":    "def reconcile(obj):\n  http.get(obj.data.url)\n  env('TOKEN')\n  read_text('/mnt/key')\nk8s.control('cm', reconcile = reconcile)",
		"client.star":   "API = http.client('https://a.example', ca = read_text('/mnt/ca'))\nk8s.control('cm', on_create = lambda obj: API.get('/a'))",
		"tries.star":    `k8s.control("cm", on_create = lambda obj: print(http.try_get(obj.data.url)), leader_election = True)`,
	})
	for _, c := range []struct {
		args, want string
		code       int
	}{
		{"--explain", "get,list,watch limitranges\n    controller.star:1: k8s.control\n", 0},
		{"--explain --watch-namespace shop", "limitranges in shop", 0},
		{"--image i --name other --memory 1Gi", "921MiB", 0},
		{"--image i --controller fetch.star --permissions allow-local --allow-net", "- --permissions=allow-local\n        - --allow-net\n", 0},
		{"--image i --controller medium.star", "add --server-side", 0},
		{"--image i --watch-gvk example.com/v1/Trainer", "- trainers", 0},
		{"--image i --controller fetch.star", "needs --allow-net", 1},
		{"--image i --controller later.star", "later.star:2:11: http.get needs --allow-net", 1},
		{"--image i --controller later.star --allow-net", "later.star:3:6: os.env needs --allow-env", 1},
		{"--image i --controller later.star --allow-net --allow-env", "later.star:4:12: fs.read_text needs --allow-fs", 1},
		{"--image i --controller later.star --allow-net --allow-env --allow-fs", "- --allow-net", 0},
		{"--image i --controller client.star --allow-fs", "client.star:2:50: http.client.get needs --allow-net", 1},
		{"--image i --controller client.star --allow-fs --allow-net=a.example --allow-net=*.b.example:443", "- --allow-net=a.example,*.b.example:443\n", 0},
		{"--image i --controller client.star --allow-fs --allow-net=https://a.example", "is not a host", 2},
		{"--image i --controller tries.star", "tries.star:1: http.get always fails in the Pod, since it needs --allow-net", 0},
		{"--image i --controller tries.star", "without a health_port the Pod has no probes", 0},
		{"--image i --controller large.star", "large.txt (1024 KiB). Put large files into the image", 1},
		{"--image i --replicas 2", "controller.star:1: with --replicas 2 every Pod would write", 1},
		{"--image i --replicas 2 --controller twins.star", "every Pod would lead", 1},
		{"--image i --controller once.star", "starts no controller", 1},
		{"--image i --controller stand-in.star", "move the code that needs real values into a handler", 1},
		{"--image i --resource once.star", "once.star gives no CustomResourceDefinition", 1},
		{"--image i --dockerfile Dockerfile", "kite did not write it", 1},
		{"--image i --controller typed.star --var n=x", "is not an integer", 4},
		{"--image i --controller absent.star", "absent.star", 2},
		{"--image i --name Bad_Name", `"bad-name"`, 2},
		{"--image i --memory 256", "32Mi or more", 2},
		{"--image i controller.star", "--controller", 2},
		{"", "[image explain] is required", 2},
	} {
		p := generate(t, dir, strings.Fields(c.args)...)
		if code := p.Wait(); code != c.code || !strings.Contains(p.Output(), c.want) || code != 0 && p.Stdout() != "" {
			t.Errorf("%s: want exit %d with %q, got %d:\n%.2000s", c.args, c.code, c.want, code, p.Output())
		}
	}
}

func TestDockerfile(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, map[string]string{"src/a.star": `read_text("a b.txt")` + "\n" + idle, "src/a b.txt": "x", "[x].star": idle})
	for range 2 {
		generate(t, dir, "--image=i", "--controller=src/a.star", "--dockerfile=Dockerfile", "--var=a=$b").WaitExit(0)
	}
	generate(t, dir, "--image=i", "--controller=[x].star", "--dockerfile=Dockerfile").WaitOutput("cannot copy [x].star")
	const want = `FROM ${KITE_IMAGE}
COPY ["src/a b.txt","/etc/kite/app/a b.txt"]
COPY ["src/a.star","/etc/kite/app/a.star"]
CMD ["run","/etc/kite/app/a.star","--var=a=$b"]
`
	if got, err := os.ReadFile(filepath.Join(dir, "Dockerfile")); !strings.HasSuffix(string(got), want) {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestKindsFromTheCluster(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	crd := env.InstallCRD("Sprocket")
	p := env.Start(testenv.Command{
		Args:  []string{"kube", "gen-controller-artifacts", "--explain"},
		Files: map[string]string{"controller.star": `k8s.delete("secrets", "x")` + "\n" + `k8s.control("sprocket", reconcile = print)`},
	})
	p.WaitExit(0)
	if want := fmt.Sprintf("get,list,watch sprockets.%s\n", crd.Group); !strings.Contains(p.Stdout(), want) {
		t.Errorf("want %q in\n%s", want, p.Output())
	}
	if made := p.Requests().Where(func(r testenv.Request) bool { return r.Resource != "" }); len(made) > 0 {
		t.Errorf("the generator did more than discovery:\n%s", made)
	}
}
