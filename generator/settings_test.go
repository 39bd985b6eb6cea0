package generator_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

// TestVariablesThatChangeRightsAreNoValues names each setting for what a chart must make of it.
func TestVariablesThatChangeRightsAreNoValues(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"requests": `
GREETING, KIND, TOKEN, MODE = var_str("free_text", "hi"), var_str("fixed_kind", "secrets"), env("FREE_TOKEN"), env("FIXED_MODE")
def reconcile(obj):
    print(GREETING, TOKEN, var_int("free_limit", 3), var_list("free_list"), env("FREE_IN_HANDLER"))
    k8s.list(KIND, labels = var_str("free_selector"))
    k8s.get("services", var_str("fixed_name", "web"), namespace = var_str("fixed_namespace", "shop"))
    if MODE:
        k8s.list("pods")
    if var_bool("fixed_switch"):
        k8s.delete(obj)
    print(read_text(var_str("fixed_file", "controller.star")))
k8s.control("limitranges", reconcile = reconcile)`,
		"roles": `
ROLE, CHOICE = var_str("fixed_role", "view"), var_str("fixed_choice", "admin")
if CHOICE not in ["admin", "other"]:
    fail("no such role")
def reconcile(obj):
    print(var_str("free_text"), var_int("free_limit"))
    names = [ROLE, CHOICE, "tier-%d" % var_int("fixed_tier", 1), var_dict("fixed_by_team").get("a", "edit"), obj.data.role]
    for name in names + var_list("fixed_more", ["more"]):
        k8s.create(k8s.obj.role_binding(name = "a", role_ref = k8s.obj.role_ref(kind = "ClusterRole", name = name)))
k8s.control("configmaps", reconcile = reconcile)`,
		"declared kinds": `
k8s.requires("jobs", ["delete"])
KIND, SIZE = var_str("fixed_kind", "secrets"), k8s.quantity(var_str("free_size", "1Gi"))
k8s.control("configmaps", reconcile = lambda obj: print(k8s.delete(KIND, obj.data.name)))`,
		"starting": `
def main():
    k8s.control(var_str("fixed_kind", "pods"), reconcile = lambda obj: print(var_str("free_text")),
        namespace = var_list("fixed_namespaces", ["shop"]), health_port = var_int("fixed_port", 8081),
        leader_election = True if var_str("fixed_mode", "ha") == "ha" else False)`,
		"webhook": `
def main():
    mutate = (lambda obj: obj) if var_bool("fixed_switch") else None
    k8s.webhook("/", validate = lambda obj: var_str("free_text"), mutate = mutate)`,
		"a CRD in a global": `
CRD = k8s.obj.crd("example.com", "v1", "Site", "sites", spec = {"n": {"type": "integer", "default": var_int("fixed_default", 1)}})
def main():
    k8s.apply(CRD)
    k8s.control("sites.example.com", reconcile = lambda site: print(var_str("free_text")))`,
		"CRDs": `
k8s.apply(k8s.obj.crd("example.com", "v1", "Site", "sites", spec = {"n": {"type": "integer", "default": var_int("fixed_default", 1)}}))
k8s.apply({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "pages.example.com"},
    "spec": {"scope": var_str("fixed_scope", "Namespaced")}})
k8s.control("sites.example.com", reconcile = lambda site: [k8s.obj.config_map(name = "a", data = {"a": var_str("free_text")})])`,
	} {
		t.Run(name, func(t *testing.T) {
			dir := writeFiles(t, map[string]string{"controller.star": script})
			args := []string{"kube", "gen-controller-artifacts"}
			if name == "webhook" {
				args = []string{"kube", "gen-webhook-artifacts", "--webhook=controller.star"}
			}
			testenv.Start(t, testenv.Command{Dir: dir, Args: append(args, "--image=kite", "--allow-env", "--format=helm", "--out=chart")}).WaitExit(0)
			checks, err := os.ReadFile(filepath.Join(dir, "chart", "templates", "checks.yaml"))
			if err != nil {
				t.Fatal(err)
			}
			for _, setting := range regexp.MustCompile(`(?i)(free|fixed)_\w+`).FindAllStringSubmatch(script, -1) {
				if fixed := strings.Contains(string(checks), ": "+setting[0]+" can change"); fixed != strings.EqualFold(setting[1], "fixed") {
					t.Errorf("%s is taken for fixed: %t", setting[0], fixed)
				}
			}
		})
	}
}

func TestAControllerOfAVersionThatIsNotServedIsRefused(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, map[string]string{"controller.star": `k8s.apply(k8s.obj.crd("example.com", "v1", "Site", "sites"))
k8s.control("example.com/v2/Site", reconcile = lambda site: None)`})
	kite := testenv.Start(t, testenv.Command{Dir: dir, Args: []string{"kube", "gen-controller-artifacts", "--image=kite"}})
	kite.WaitExit(1)
	if got := kite.Stderr(); !strings.Contains(got, "controller.star:2") || !strings.Contains(got, `serves only ["v1"]`) {
		t.Errorf("the error is %s", got)
	}
}
