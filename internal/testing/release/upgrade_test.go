package release_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

// A scenario is one Shop that the release left converged.
type scenario struct {
	name string
	// whileDown runs before today's kite starts, and check after.
	whileDown func(env *testenv.Env)
	check     func(t *testing.T, env *testenv.Env, kite *testenv.Process)
}

var scenarios = []scenario{
	{
		name:      "shrunk",
		whileDown: func(env *testenv.Env) { env.Patch(shops, "shrunk", `spec: {sale: false}`) },
		check: func(t *testing.T, env *testenv.Env, _ *testenv.Process) {
			env.WaitFor("configmap", "shrunk-page", "data", `{"theme":"light"}`)
			env.WaitGone("serviceaccount", "shrunk-sale")
			shop := env.WaitFor(shops, "shrunk", `status.conditions.#(type=="Ready").observedGeneration`, 2)
			must(t, testenv.Equal("the number of conditions", shop.Int("status.conditions.#"), 2))
		},
	},
	{
		name: "drifted",
		whileDown: func(env *testenv.Env) {
			env.Patch("configmap", "drifted-page", `data: {theme: edited, note: theirs}`)
			env.Patch("secret", "drifted-login", `data: {password: bmV3}`)
			env.Delete("service", "drifted-web")
		},
		check: func(t *testing.T, env *testenv.Env, _ *testenv.Process) {
			env.WaitFor("configmap", "drifted-page", "data", `{"banner":"Sale","note":"theirs","theme":"light"}`)
			env.WaitExists("service", "drifted-web")
		},
	},
	{
		name:      "deleted",
		whileDown: func(env *testenv.Env) { env.Delete(shops, "deleted") },
		check: func(t *testing.T, env *testenv.Env, kite *testenv.Process) {
			env.WaitGone(shops, "deleted")
			kite.WaitOutput("finalizing deleted")
			testenv.Eventually(t, func() error {
				for _, event := range env.List("events") {
					if event.Str("involvedObject.name") == "deleted" && event.Str("reason") == "Closed" {
						return nil
					}
				}
				return errors.New("the event of finalize is missing")
			})
		},
	},
	{
		name:      "unselected",
		whileDown: func(env *testenv.Env) { env.Patch(shops, "unselected", `metadata: {labels: {managed: null}}`) },
		check: func(t *testing.T, env *testenv.Env, kite *testenv.Process) {
			shop := env.WaitFor(shops, "unselected", "metadata.finalizers", "")
			must(t, testenv.Equal("the finalizer's mark", shop.Str(`metadata.annotations.kite/finalizer\.operator`), ""))
			must(t, testenv.Equal("the calls of finalize", kite.Count("finalizing unselected"), 0))
		},
	},
	{
		name: "reopened",
		whileDown: func(env *testenv.Env) {
			env.Patch("configmap", "reopened-orders", `data: {format: "0", order: kept}`)
			env.Patch(shops, "reopened", `metadata: {finalizers: null}`)
			env.Delete(shops, "reopened")
			// The garbage collector may not know the kind yet.
			for kind, part := range map[string]string{"cm": "page", "deploy": "web", "svc": "web", "secret": "login", "sa": "sale"} {
				_ = env.TryDelete(kind, "reopened-"+part)
				env.WaitGone(kind, "reopened-"+part)
			}
		},
		check: func(t *testing.T, env *testenv.Env, _ *testenv.Process) {
			openShop(env, "reopened")
			must(t, testenv.Equal("the kept child", env.Get("configmap", "reopened-orders").Str("data"), `{"format":"1","order":"kept"}`))
		},
	},
}

func TestStartsOnWhatTheReleaseStored(t *testing.T) {
	t.Parallel()
	for _, v := range variants {
		t.Run(v.name, func(t *testing.T) {
			t.Parallel()
			upgrade(t, v)
		})
	}
}

func upgrade(t *testing.T, v variant) {
	env, s := install(t), load(t, v)
	restore(t, env, strings.ReplaceAll(string(s.Lease), storedNamespace, env.Namespace))
	restoreShop(t, env, v, s, "steady")
	for _, scenario := range scenarios {
		restoreShop(t, env, v, s, scenario.name)
		scenario.whileDown(env)
	}

	before := steadyContent(env)
	address := fmt.Sprintf("127.0.0.1:%d", testenv.FreePort(t))
	command := operator(t, env, v)
	command.Args = append(command.Args, "--health-address", address)
	kite := env.Start(command)
	kite.WaitOutput("reconciling steady")
	for _, scenario := range scenarios {
		t.Run(scenario.name, func(t *testing.T) { scenario.check(t, env.For(t), kite) })
	}

	// There is one worker, so the passes that have begun are over when a new Shop is ready.
	openShop(env, "new")
	writes := kite.Requests().Writes().Where(func(r testenv.Request) bool { return strings.HasPrefix(r.Name, "steady") })
	checkMigration(t, v, writes)
	must(t, testenv.Equal("what had converged", steadyContent(env), before))
	must(t, testenv.Equal("the password that is never updated", env.Get("secret", "drifted-login").Str("data.password"), "bmV3"))
	if env.Get("leases", "operator").Str("spec.holderIdentity") == "" || len(env.List("leases")) != 1 {
		t.Errorf("kite does not lead by the stored Lease: %s", env.List("leases"))
	}
	checkRoutes(t, address)

	// The second event repeats the first.
	for _, theme := range []string{"dark", "light"} {
		env.Patch("configmap", "settings", "data: {theme: "+theme+"}")
		env.WaitFor("configmap", "steady-page", "data.theme", theme)
		env.WaitFor(shops, "steady", "status.theme", theme)
	}
	kite.Stop()
	forbidden := kite.Requests().Code(http.StatusForbidden).Where(func(r testenv.Request) bool { return !hasFallback(r) })
	if len(forbidden) > 0 {
		t.Errorf("the release's rights do not allow:\n%s", forbidden)
	}

	again := env.Start(operator(t, env, v))
	again.WaitOutput("reconciling steady")
	again.Stop()
	if writes := again.Requests().Writes().Where(func(r testenv.Request) bool { return strings.HasPrefix(r.Name, "steady") }); len(writes) > 0 {
		t.Errorf("a second start wrote to what had converged:\n%s", writes)
	}
}

// checkMigration allows the writes that docs/compatibility.md lists for a first start, and no others.
func checkMigration(t *testing.T, v variant, writes testenv.Requests) {
	// The parent gets its selector and its observedGeneration, and the kept child its mark.
	want := map[string]int{"shops steady": 2, "configmaps steady-orders": 1}
	if v.option == "" {
		for _, child := range []string{
			"configmaps steady-page", "deployments steady-web", "services steady-web", "secrets steady-login",
			"configmaps steady-orders", "serviceaccounts steady-sale",
		} {
			want[child]++ // its fields move to the controller's own manager
		}
	}
	got := map[string]int{}
	for _, write := range writes {
		got[write.Resource+" "+write.Name]++
	}
	must(t, testenv.Equal("the writes to what had converged", got, want))
}

// steadyContent returns all of the converged children that a migration must leave as it is.
func steadyContent(env *testenv.Env) (content []string) {
	for _, kind := range []string{"configmaps", "deployments", "services", "secrets", "serviceaccounts"} {
		for _, child := range env.List(kind) {
			if strings.HasPrefix(child.Name(), "steady") {
				content = append(content, child.Str("[metadata.uid,metadata.generation,metadata.labels,metadata.ownerReferences,spec,data]"))
			}
		}
	}
	return content
}

// hasFallback names the requests that kite may try beyond the release's rights. docs/compatibility.md lists them.
func hasFallback(r testenv.Request) bool { return r.Verb == "patch" && r.Resource == "events" }

func checkRoutes(t *testing.T, address string) {
	for _, path := range []string{"/healthz", "/readyz", "/metrics", "/debug/controllers"} {
		testenv.Eventually(t, func() error {
			reply, err := http.Get("http://" + address + path)
			if err != nil {
				return err
			}
			_ = reply.Body.Close()
			return testenv.Equal("the status of "+path, reply.StatusCode, http.StatusOK)
		})
	}
}
