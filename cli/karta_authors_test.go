package cli

import (
	"strings"
	"testing"

	"kite/internal/karta"
	"kite/internal/testing/testenv"
)

// Definitions apply to a whole cluster, so this test has its own.
func TestKartaAuthorsOnCluster(t *testing.T) {
	t.Parallel()
	env := testenv.NewPrivate(t, testenv.APIServerOnly).Env
	const typo = `{spec: {structureDefinition: {rootComponent: {name: k, kind: {group: run.ai, version: v1alpha1, kind: Karta},
  statusDefinition: {statusMappings: {}}, scaleDefinition: {replicasPath: .spec.experimentl // 1}}}}}`
	expect := func(code int, line, want string) {
		t.Helper()
		kite := env.Start(testenv.Command{Args: strings.Fields("karta " + line), Files: map[string]string{"typo.yaml": typo}})
		kite.WaitExit(code)
		if !strings.Contains(kite.Output(), want) {
			t.Errorf("kite karta %s: want %q in:\n%s", line, want, kite.Output())
		}
	}

	expect(1, "validate typo.yaml --cluster", "no CRD was found for run.ai/v1alpha1/Karta")
	expect(0, "install --crd-only", "kartas.run.ai created")
	if installed := env.List("kartas.run.ai"); len(installed) > 0 {
		t.Errorf("--crd-only installed %d definitions", len(installed))
	}
	expect(1, "validate typo.yaml --cluster", "typo.yaml:2: ")
	expect(1, "validate typo.yaml --cluster", "did you mean experimental?")

	job, err := karta.FindBuiltIn("batch-job-v1")
	if err != nil {
		t.Fatal(err)
	}
	env.Apply(job.JSON)
	env.Patch("karta", job.Name, `{metadata: {annotations: {kite/suspend: null, kite/gaps: "[]", team: ml}}}`)
	expect(0, "install --force", "batch-job-v1 replaced")
	got := env.Get("karta", job.Name).Get("metadata.annotations").Map()
	if got["kite/suspend"].Str != job.Extensions()["kite/suspend"] || got["kite/gaps"].Exists() || got["team"].Str != "ml" {
		t.Errorf("--force must replace the kite/ annotations and keep the others, and left %v", got)
	}
}
