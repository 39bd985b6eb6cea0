package generator_test

import (
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

const (
	background = `reconcile = print, block = False`
	elected    = background + `, leader_election = True`
	hook       = `validate = print, block = False`
)

// Each script fails at its last line.
var cannotStart = []struct {
	name, script, want string
	// computed says that only a run can tell.
	computed bool
}{
	{name: "no handler", script: `k8s.control("pods", predicate = print)`, want: "needs a handler"},
	{name: "a handler that is None", script: `k8s.control("pods", reconcile = None)`, want: "needs a handler"},
	{name: "release without finalize", script: `k8s.control("pods", reconcile = print, finalize_on_release = True)`, want: "needs finalize"},
	{name: "no namespaces", script: `k8s.control("pods", reconcile = print, namespace = [])`, want: "the list is empty"},
	{name: "an empty namespace", script: `k8s.control("pods", reconcile = print, namespace = ["a", ""])`, want: "has an empty name"},
	{name: "no namespaces in a variable", script: `k8s.control("pods", reconcile = print, namespace = var_list("in"))`, want: "the list is empty", computed: true},
	{name: "one kind and name", want: "is already named", script: `
k8s.control("pods", ` + background + `)
k8s.control("v1/Pod", reconcile = print)`},
	{name: "one kind and name in a loop", want: "is already named", computed: true, script: `
[k8s.control(kind, ` + background + `) for kind in ["po", "pods"]]`},
	{name: "two Leases", want: "share one Lease", script: `
k8s.control("pods", ` + elected + `)
k8s.control("jobs", ` + elected + `, leader_election_id = "other")`},
	{name: "two identities", want: "share one Lease", script: `
def main():
    k8s.control("pods", ` + elected + `)
    k8s.control("jobs", ` + elected + `, identity = "me")`},
	{name: "two health ports", want: "share one health port", script: `
first = k8s.control("pods", ` + background + `, health_port = 8081)
k8s.webhook("/", ` + hook + `, health_port = 8082)`},
	{name: "a webhook with no handler", script: `k8s.webhook("/")`, want: "needs a handler"},
	{name: "two webhooks at one path", want: "already serves /a", script: `
k8s.webhook("/a", ` + hook + `)
k8s.webhook("/a", ` + hook + `)`},
	{name: "started by a handler", want: "cannot be called from a handler", script: `
k8s.control("pods", reconcile = lambda pod: k8s.webhook("/", validate = print))`},
}

func startOffline(t *testing.T, script string, args ...string) *testenv.Process {
	return testenv.Start(t, testenv.Command{Files: map[string]string{"a.star": script}, Args: args})
}

var explainWebhooks = []string{"kube", "gen-webhook-artifacts", "--webhook", "a.star", "--explain"}

func TestWhatCannotStartIsRefused(t *testing.T) {
	t.Parallel()
	for _, test := range cannotStart {
		t.Run(test.name, func(t *testing.T) {
			place := "a.star:" + string(rune('1'+strings.Count(test.script, "\n")))
			refuses := func(args ...string) {
				kite := startOffline(t, test.script, args...)
				kite.WaitExit(1)
				if out := kite.Output(); !strings.Contains(out, test.want) || !strings.Contains(out, place) {
					t.Errorf("kite %s: want %q at %s", args[0], test.want, place)
				}
			}
			refuses(explainWebhooks...)
			if test.computed {
				startOffline(t, test.script, "validate", "a.star").WaitExit(0)
			} else {
				refuses("validate", "a.star")
			}
		})
	}
}

func TestWhatCanStartIsAccepted(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"one name for two kinds": `
k8s.control("pods", ` + elected + `, health_port = 8081, leader_election_id = "lock")
k8s.control("jobs", ` + elected + `, health_port = 8081)`,
		"stopped first": `
first = k8s.control("pods", ` + elected + `)
first.stop()
k8s.control("pods", ` + elected + `, leader_election_id = "other")`,
		"either of two": `
if var_bool("quick"):
    k8s.control("pods", ` + background + `, health_port = 8081)
else:
    k8s.control("pods", ` + background + `, health_port = 8082)`,
		"computed names": `
k8s.control("pods", ` + elected + `, name = "lo" + "ck")
k8s.control("pods", ` + elected + `)
k8s.control("jobs", ` + elected + `, leader_election_id = "lock")`,
		"handlers in a dict": `k8s.control("pods", **{"reconcile": print})`,
		"an expected failure": `
k8s.try_control("pods")
k8s.control("pods", reconcile = print)`,
	} {
		t.Run(name, func(t *testing.T) {
			startOffline(t, script, "validate", "a.star").WaitExit(0)
			startOffline(t, script, "kube", "gen-controller-artifacts", "--controller", "a.star", "--explain").WaitExit(0)
		})
	}
}
