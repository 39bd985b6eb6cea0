package k8smod_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

func TestConvertAndRoundTrip(t *testing.T) {
	t.Parallel()
	testenv.Start(t, testenv.Command{Args: []string{"test", filepath.Join(testenv.Root(), "k8smod", "testdata", "conversion")}}).WaitExit(0)
}

// The objects are stored as v1 and handled as v2, so each read and write of the controller needs the script's own webhook.
const convertingScript = `
def upgrade(obj):
    if obj.spec.old == "broken":
        fail("cannot read this one")
    if obj.spec.old == "odd":
        obj.spec["typo"] = 1
    obj.spec["new"] = obj.spec.pop("old", None)
    return obj

def downgrade(obj):
    obj.spec["old"] = obj.spec.pop("new", None)
    return obj

CRD = k8s.obj.crd(var_str("group"), "v2", "Site", "sites", spec = {"new": "string"}, status = {"seen": "string"}, storage = "v1",
                  versions = {"v1": {"spec": {"old": "string"}, "upgrade": upgrade, "downgrade": downgrade}})

def reconcile(site):
    k8s.status(site, {"seen": site.spec.new})

k8s.try_apply(CRD)
if var_bool("serve", True):
    k8s.conversion(CRD, block = False)
    k8s.control("sites." + var_str("group"), reconcile = reconcile)
`

func TestConversionOnLoopback(t *testing.T) {
	t.Parallel()
	env := testenv.NewPrivate(t, testenv.APIServerOnly)
	const group = "--var=group=example.com"
	site := func(name, old string) string {
		return fmt.Sprintf(`{apiVersion: example.com/v1, kind: Site, metadata: {name: %s}, spec: {old: %s}}`, name, old)
	}
	failsWith := func(want string, args ...string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			_, stderr, _ := env.TryKubectl("", args...)
			return testenv.Equal("the cause in "+stderr, strings.Contains(stderr, want), true)
		})
	}

	// With no webhook yet, the server must refuse rather than drop the field.
	env.Run(convertingScript, group, "--var=serve=false").WaitExit(0)
	env.Apply(site("a", "x"))
	failsWith("no-script-serves-k8s-conversion", "get", "sites.v2.example.com", "a")

	env.Run(convertingScript, group, "--once").WaitExit(0)
	if got := env.Kubectl("get", "sites.v1.example.com", "a", "-o", "jsonpath={.spec.old} {.status.seen}"); got != "x x" {
		t.Errorf("after one pass, spec and status are %q", got)
	}
	failsWith("no-script-serves-k8s-conversion", "get", "sites.v2.example.com", "a")

	kite := env.Run(convertingScript, group)
	kite.WaitOutput("watching sites.example.com")
	kite.WaitOutput("version=v2")
	kite.WaitOutput("name a version")
	env.Apply(site("b", "odd"))
	env.WaitFor("sites.example.com", "b", "status.seen", "odd")
	if n := kite.Count("v2 has no field spec.typo"); n != 1 {
		t.Errorf("the dropped field was logged %d times", n)
	}
	env.Apply(site("c", "broken"))
	failsWith("converting "+env.Namespace+"/c: script.star:4:13: cannot read this one", "get", "sites.v2.example.com", "c")
	kite.Stop()

	// A run on someone's own machine leaves a deployed webhook in place.
	env.Patch("crd", "sites.example.com", `spec: {conversion: {webhook: {clientConfig: {url: null, service: {namespace: ops, name: sites}}}}}`)
	kite = env.Run(convertingScript, group)
	kite.WaitOutput("the cluster has its own conversion webhook")
	if got := env.Get("crd", "sites.example.com").Str("spec.conversion.webhook.clientConfig.service.name"); got != "sites" {
		t.Errorf("the CRD's webhook is now %q", got)
	}
	kite.Stop()
}
