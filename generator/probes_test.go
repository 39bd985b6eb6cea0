package generator_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"kite/internal/testing/testenv"
)

func TestStandbyIsReadyOnlyIfItCouldLead(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	in := install(t, env, writeFiles(t, map[string]string{"controller.star": `
child = lambda obj: [k8s.obj.secret(name = obj.metadata.name)]
k8s.control("limitranges", reconcile = child, leader_election = True, health_port = 8081)`}), "--watch-namespace", env.Namespace)
	path := env.Get("deployment", in.name).Str("spec.template.spec.containers.0.readinessProbe.httpGet.path")
	awaitProbe := func(p pod, code int, text string) {
		t.Helper()
		p.WaitOutput("serving health checks")
		testenv.Eventually(t, func() error {
			if got, body := probe(t, p.health+path); got != code || !strings.Contains(body, text) {
				return fmt.Errorf("%s answers %d %q, want %d %q", path, got, body, code, text)
			}
			return nil
		})
	}
	env.Apply(`{apiVersion: v1, kind: LimitRange, metadata: {name: parent}}`)
	leader := in.start(t)
	env.WaitExists("secret", "parent")
	awaitProbe(leader, http.StatusOK, "ok")

	role := "kite:" + env.Namespace + ":" + in.name
	rules := env.Get("role", role).Get("rules")
	for _, lost := range []testenv.Request{
		{Verb: "list", Resource: "limitranges"},
		{Verb: "get", Group: "coordination.k8s.io", Resource: "leases", Name: in.name},
	} {
		// The leader keeps its watches, but needs its Lease back within ten seconds. So that comes last.
		lost.Namespace = env.Namespace
		i := slices.IndexFunc(rules.Array(), func(rule gjson.Result) bool {
			return rule.Get("resources.0").Str == lost.Resource && strings.Contains(rule.Get("verbs").Raw, lost.Verb)
		})
		env.Patch("role", role, fmt.Sprintf(`[{op: remove, path: /rules/%d}]`, i))
		testenv.Eventually(t, func() error { return testenv.Equal("allowed", in.allowed(t, lost), false) })
		standby := in.start(t)
		awaitProbe(standby, http.StatusServiceUnavailable, lost.Resource)
		env.Patch("role", role, `{"rules":`+rules.Raw+`}`)
		awaitProbe(standby, http.StatusOK, "ok")
		if code, _ := probe(t, standby.health+"/readyz"); lost.Resource != "leases" && code != http.StatusServiceUnavailable {
			t.Errorf("a standby answers %d on /readyz", code)
		}
		standby.Stop()
	}
}

func TestAPodWithWebhooksStartsOnceItsControllersAreFit(t *testing.T) {
	t.Parallel()
	const control = "\nk8s.control('pods', reconcile = print, leader_election = True, health_port = 8081)"
	for script, want := range map[string]string{
		"k8s.webhook('/', validate = len, block = False)":                       "/standbyz",
		convertingScript + "k8s.apply(CRD)\nk8s.conversion(CRD, block = False)": "/healthz",
	} {
		generated := generateWebhooks(t, script+control)
		generated.WaitExit(0)
		got := parseStream(t, generated.Stdout()).Get(`#(kind=="Deployment").spec.template.spec.containers.0.startupProbe.httpGet.path`).Str
		if got != want {
			t.Errorf("the startup probe asks %q, want %q, for:\n%s", got, want, script)
		}
	}
}
