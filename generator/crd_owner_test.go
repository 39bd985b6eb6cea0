package generator_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

// siteOperator returns a folder with an operator whose kind has the fields, in a group of the test's own.
func siteOperator(t *testing.T, env *testenv.Env, fields ...string) (dir, crd string) {
	crd = "sites." + env.Namespace + ".test"
	t.Cleanup(func() { _ = env.TryDelete("crd", crd) })
	return writeFiles(t, map[string]string{"controller.star": fmt.Sprintf(`
CRD = k8s.obj.crd("%s.test", "v1", "Site", "sites", spec = {name: "string" for name in %q.split()})
print("stored as", k8s.apply(CRD).metadata.uid)
k8s.control(%q, reconcile = lambda site: None, leader_election = True, health_port = 8081)
`, env.Namespace, strings.Join(fields, " "), crd)}), crd
}

func applyServerSide(t *testing.T, env *testenv.Env, dir string) {
	t.Helper()
	p := generate(t, dir, "--image=kite", "-n", env.Namespace)
	p.WaitExit(0)
	if _, _, err := env.TryKubectl(p.Stdout(), "apply", "--server-side", "--namespace=", "-f", "-"); err != nil {
		t.Fatal(err)
	}
}

func TestManifestsTakeOverACRDThatARunMade(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	first, crd := siteOperator(t, env, "host")
	second, _ := siteOperator(t, env, "host", "port")
	third, _ := siteOperator(t, env, "host", "port", "path")
	run := func(dir string) *testenv.Process {
		return env.Start(testenv.Command{Dir: dir, Args: []string{"run", "controller.star", "--once"}})
	}
	const fields = "spec.versions.0.schema.openAPIV3Schema.properties.spec.properties.@keys"

	// While the script is alone with the CRD, it changes it at will.
	run(second).WaitExit(0)
	run(first).WaitExit(0)
	env.WaitFor("crd", crd, fields, `["host"]`)

	applyServerSide(t, env, first)
	run(first).WaitExit(0)
	applyServerSide(t, env, second)
	env.WaitFor("crd", crd, fields, `["host","port"]`)

	// Now it is kubectl's.
	refused := run(third)
	refused.WaitExit(1)
	refused.WaitOutput("run with --installed-crd " + crd)
	env.WaitFor("crd", crd, fields, `["host","port"]`)
}

func TestDeployedScriptOnlyReadsItsCRD(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	dir, crd := siteOperator(t, env, "host", "port")
	in := install(t, env, dir)
	for _, verb := range []string{"create", "update", "patch", "delete"} {
		if in.allowed(t, testenv.Request{Verb: verb, Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions", Name: crd}) {
			t.Errorf("the Pod may %s its CRD", verb)
		}
	}
	kite := in.start(t)
	kite.WaitOutput("stored as " + env.Get("crd", crd).Str("metadata.uid"))
	kite.WaitOutput("watching")
	if refused := kite.Requests().Code(http.StatusForbidden); len(refused) > 0 || kite.Count("lacks") > 0 {
		t.Errorf("want no refusal and no warning, got:\n%s", refused)
	}
	kite.Stop()

	env.Patch("crd", crd, `[{op: remove, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/port}]`)
	kite = in.start(t)
	kite.WaitOutput("missing=v1.spec.port")
	kite.WaitOutput("watching")
	kite.Stop()

	env.Delete("crd", crd)
	env.WaitGone("crd", crd)
	kite = in.start(t)
	kite.WaitExit(1)
	kite.WaitOutput("leaves it to the manifests")
}
