package control_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"kite/internal/testing/testenv"
)

// These tests run Starkite's published tutorial scripts, unedited.

func tutorial(t *testing.T, name string) string {
	return filepath.Join(testenv.CompatDir(t), "guides", name+".star")
}

func TestStarkitePodLogger(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{nil, {"--allow-all"}} {
		t.Run(fmt.Sprint(flags), func(t *testing.T) {
			t.Parallel()
			env := testenv.New(t)
			kite := env.Start(testenv.Command{Args: append([]string{"run", tutorial(t, "pod-logger-controller")}, flags...)})
			pods, name := env.In("default"), env.Namespace
			printed := func(event, phase string) {
				kite.WaitOutput(fmt.Sprintf("Event: %s | Pod Name: %s | Status: %s", event, name, phase))
			}
			kite.WaitOutput("watching pods")
			pods.Apply("{apiVersion: v1, kind: Pod, metadata: {name: " + name + ", annotations: {kite/simulate: pending}}, spec: {containers: [{name: main, image: example}]}}")
			printed("ADDED", "Pending")
			pods.Patch("pod", name, "metadata: {annotations: {kite/simulate: running}}")
			printed("MODIFIED", "Running")
			pods.Delete("pod", name)
			printed("DELETED", "Running")
			kite.Stop()
			expectRequests(t, kite.Requests().Writes(), 0)
		})
	}
}

func TestStarkiteMaxReplicas(t *testing.T) {
	t.Parallel()
	for limit, flags := range map[int][]string{3: nil, 5: {"--allow-all", "--var", "max_replicas=5"}} {
		t.Run(fmt.Sprint(flags), func(t *testing.T) {
			t.Parallel()
			env, health := testenv.New(t), newHealth(t)
			const optIn = `metadata: {labels: {enforce-max-replicas: "true"}}`
			kite := env.RunFile(tutorial(t, "max-replicas-controller"), append(flags, health.flag())...)
			health.await(t, "/healthz", 200, "ok")
			health.await(t, "/readyz", 200, "ok")
			env.Apply(deployment("web", 10))
			env.Patch("deployment", "web", optIn)
			env.WaitFor("deployment", "web", "spec.replicas", limit)
			awaitEvents(t, env, "DriftCorrected", 1)

			// The watch delivers in order, so the echo of the patch came before this.
			env.Apply(deployment("later", 0))
			env.Patch("deployment", "later", optIn)
			kite.WaitOutput("/later replicas=0")
			expect(t, "reconciles", kite.Count("/web replicas="), 1)
			expectRequests(t, kite.Requests().Writes().Resource("deployments"), 1)

			env.Patch("deployment", "web", "spec: {replicas: 8}")
			awaitEvents(t, env, "DriftCorrected", 2)
			expect(t, "replicas", env.Get("deployment", "web").Int("spec.replicas"), limit)
			kite.Stop()
		})
	}
}

func TestStarkiteOperator(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	script, crd := tutorial(t, "staticsite-operator"), env.InstallCRD("StaticSite")
	sites := world{env, crd}
	kite := env.RunFile(script, newHealth(t).flag())
	site := sites.put("blog", "replicas: 2")
	sites.await("blog", readyStatus, "True")
	for _, kind := range []string{"deployment", "service"} {
		expect(t, kind+" owner", env.Get(kind, "blog").Str("metadata.ownerReferences.#(controller==true).uid"), site.Str("metadata.uid"))
	}
	expect(t, "ready replicas", env.Get("deployment", "blog").Int("status.readyReplicas"), 2)
	expect(t, "selected pods", len(env.List("pods", "app="+env.Get("service", "blog").Str("spec.selector.app"))), 2)

	env.Delete(crd.Name, "blog")
	for _, kind := range []string{crd.Name, "deployment", "service"} {
		env.WaitGone(kind, "blog")
	}
	kite.Stop()
	expect(t, "finalize calls", kite.Count("pre-deletion cleanup for blog"), 1)
}
