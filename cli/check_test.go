package cli

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	"kite/internal/testing/testenv"
)

// installGauges installs a kind whose schema only the cluster has, and returns its plural.group.
func installGauges(t *testing.T, env *testenv.Env) string {
	group := env.Namespace + ".check.test"
	env.Apply(fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gauges.%s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: Gauge, plural: gauges}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {level: {type: integer}}}}}}
`, group))
	testenv.Eventually(t, func() error {
		_, _, err := env.TryKubectl("", "get", "--raw", "/openapi/v3/apis/"+group+"/v1")
		return err
	})
	env.Apply(fmt.Sprintf("{apiVersion: %s/v1, kind: Gauge, metadata: {name: one}, spec: {level: 1}}", group))
	return "gauges." + group
}

func expectOutput(t *testing.T, kite *testenv.Process, counts map[string]int) {
	t.Helper()
	for text, want := range counts {
		if got := strings.Count(kite.Output(), text); got != want {
			t.Errorf("%q is there %d times, want %d:\n%s", text, got, want, kite.Output())
		}
	}
}

func TestChecksUseTheClustersSchemas(t *testing.T) {
	t.Parallel()
	shared := testenv.New(t)
	kind := installGauges(t, shared)
	const typo = "Gauge.spec has no field levle (did you mean level?)"
	controller := fmt.Sprintf("k8s.control(%q, reconcile = lambda g: print('saw', g.spec.levle))", kind)

	t.Run("a controller is warned, and runs", func(t *testing.T) {
		kite := shared.For(t).Run(controller)
		kite.WaitOutput("saw None")
		kite.WaitOutput(`level=WARN msg="` + typo + `" at=script.star:1:`)
		kite.Stop()
		expectOutput(t, kite, map[string]int{typo: 1})
	})
	t.Run("a script that ends at once is warned too", func(t *testing.T) {
		kite := shared.For(t).Run(fmt.Sprintf("print(k8s.get(%q, 'one').spec.levle)\n"+
			"print(len(k8s.get('ns', 'default').spec.finalizers))  # kite: ignore\n"+
			"print(k8s.get('ns', 'default').metadata.name + 'x', k8s.try_list('absent'), k8s.try_list('absent'))", kind))
		kite.WaitExit(0)
		expectOutput(t, kite, map[string]int{typo: 1, "level=WARN": 1, "no schema for absent": 1})
	})
	t.Run("strict refuses before anything is run", func(t *testing.T) {
		kite := shared.For(t).Run("print('began')\n"+controller, "--strict")
		kite.WaitExit(1)
		expectOutput(t, kite, map[string]int{typo: 1, "--strict refuses": 1, "began": 0})
	})
	t.Run("strict runs a clean script", func(t *testing.T) {
		kite := shared.For(t).Run(strings.Replace(controller, "levle", "level", 1), "--strict", "--once")
		kite.WaitExit(0)
		expectOutput(t, kite, map[string]int{"saw 1": 1, "level=WARN": 0})
	})
	t.Run("validate asks only when told to", func(t *testing.T) {
		env, files := shared.For(t), map[string]string{"a.star": controller}
		offline := env.Start(testenv.Command{Args: []string{"validate", "a.star"}, Files: files})
		offline.WaitExit(0)
		expectOutput(t, offline, map[string]int{"no schema for " + kind: 1})
		if requests := offline.Requests(); len(requests) > 0 {
			t.Errorf("it sent:\n%s", requests)
		}
		asking := env.Start(testenv.Command{Args: []string{"validate", "--cluster", "a.star"}, Files: files})
		asking.WaitExit(1)
		expectOutput(t, asking, map[string]int{typo: 1})
	})
	t.Run("a script that does not connect is not connected for", func(t *testing.T) {
		kite := shared.For(t).Run("def unused():\n    return k8s.get('pod', 'a').sepc")
		kite.WaitExit(0)
		expectOutput(t, kite, map[string]int{"did you mean spec?": 1})
		if requests := kite.Requests(); len(requests) > 0 {
			t.Errorf("it sent:\n%s", requests)
		}
	})
}

// The server's schemas are converted in another way than kite's own, and must not disagree with them.
func TestExamplesAreCleanByTheClustersSchemas(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("../examples/*/*.star")
	args := []string{"validate", "--cluster", "--strict"}
	for _, path := range paths {
		if absolute, _ := filepath.Abs(path); !strings.HasSuffix(path, "_test.star") {
			args = append(args, absolute)
		}
	}
	testenv.New(t).Start(testenv.Command{Args: args}).WaitExit(0)
}

func TestSchemasThatCannotBeReadHoldBackOnlyAStrictRun(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	proxy, schemas := env.NewProxy(), new(testenv.Gate)
	proxy.SetHook(func(x *testenv.Exchange) {
		if strings.HasPrefix(x.URI, "/openapi") {
			x.Await(schemas)
			x.Fail(http.StatusForbidden)
		}
	})
	start := func(args ...string) *testenv.Process {
		command := env.Script("print('phase', k8s.get('ns', 'default').status.phaze)", args...)
		command.Proxy = proxy
		return env.Start(command)
	}
	schemas.Close()
	kite := start()
	kite.WaitOutput("phase None")
	schemas.Open()
	kite.WaitExit(0)
	expectOutput(t, kite, map[string]int{"checked against kite's own schemas": 1, "did you mean phase?": 1})

	strict := start("--strict")
	strict.WaitExit(1)
	expectOutput(t, strict, map[string]int{"--strict cannot check the script: reading the schemas of v1": 1, "phase None": 0})
}

func TestAWebhookIsWarnedWithoutACluster(t *testing.T) {
	t.Parallel()
	certificate, key, err := cert.GenerateSelfSignedCertKey("localhost", nil, nil)
	must(t, err)
	kite := testenv.Start(t, testenv.Command{
		Args: []string{"run", "a.star", "--webhook-cert-dir", ".", "--webhook-address", fmt.Sprintf("127.0.0.1:%d", testenv.FreePort(t))},
		Files: map[string]string{
			"a.star":  `k8s.webhook("/a", validate = lambda obj: {"allowed": obj.metadata.nmae == "a"})`,
			"tls.crt": string(certificate), "tls.key": string(key),
		},
	})
	kite.WaitOutput("did you mean name?")
	kite.Stop()
}

func TestAStrictWatchKeepsTheLastCleanVersion(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	const controller = "k8s.control('configmaps', labels = 'a', reconcile = lambda c: print('saw', c.metadata.name))"
	kite := env.Run("print('began')\n"+controller, "--watch", "--strict")
	kite.WaitOutput("began")
	save(t, kite.Dir, "script.star", strings.Replace(controller, ".name", ".nmae", 1))
	kite.WaitOutput("did you mean name?")
	kite.WaitOutput("the last good version keeps running")
	env.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: later, labels: {a: b}}}")
	kite.WaitOutput("saw later")
}

func TestPastTheLimitOfTheCheckARunGoesOn(t *testing.T) {
	t.Parallel()
	var words []string
	for i := range 2500 {
		words = append(words, fmt.Sprintf(`"w%d"`, i))
	}
	dir := t.TempDir()
	script := "WORDS = [" + strings.Join(words, ", ") + "]\nprint('ran', WORDS[0] + WORDS[1])\n"
	must(t, os.WriteFile(filepath.Join(dir, "a.star"), []byte(script), 0o644))
	const limit = "no field is checked: the analysis stops at its limit of 5000000 steps; move large tables to a data file"
	for _, test := range []struct {
		args      string
		code, ran int
	}{{"run", 0, 1}, {"run --strict", 1, 0}, {"validate", 0, 0}, {"validate --strict", 1, 0}} {
		kite := testenv.Start(t, testenv.Command{Args: strings.Fields(test.args + " a.star"), Dir: dir})
		kite.WaitExit(test.code)
		expectOutput(t, kite, map[string]int{limit: 1, "ran w0w1": test.ran})
	}
}
