package karta

import (
	"context"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"kite/internal/base/jsontree"
	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func remoteOf(client dynamic.ResourceInterface, name string) Remote {
	asJSON := func(object *unstructured.Unstructured, err error) (string, error) {
		if err != nil {
			return "", err
		}
		return string(must(object.MarshalJSON())), nil
	}
	return Remote{
		Get: func(ctx context.Context) (string, error) { return asJSON(client.Get(ctx, name, metav1.GetOptions{})) },
		Patch: func(ctx context.Context, patch string) (string, error) {
			return asJSON(client.Patch(ctx, name, types.JSONPatchType, []byte(patch), metav1.PatchOptions{}))
		},
	}
}

func TestSaveAgainstTheAPIServer(t *testing.T) {
	t.Parallel()
	const cronJob = `{apiVersion: batch/v1, kind: CronJob, metadata: {name: c}, spec: {schedule: "@yearly", jobTemplate: {spec: {template:
		{spec: {restartPolicy: Never, containers: [{name: main, image: app, command: [sh, -c, "a && b > c"]}]}}}}}}`
	const template = "/spec/jobTemplate/spec/template"
	env := testenv.New(t)
	env.Apply(cronJob)
	kind := builtIn(cronJob).definition
	remote := remoteOf(env.Dynamic.Resource(kind.Kind.GroupVersion().WithResource(kind.Resource)).Namespace(env.Namespace), "c")
	edit := func(value string, path ...any) *Workload {
		w := builtIn(must(remote.Get(t.Context())))
		check(t, w.Apply(t.Context(), editOf(must(w.Templates(t.Context()))[0], value, path...)))
		return w
	}
	saved := func(w *Workload, path ...any) string {
		expect(t, must(w.Save(t.Context(), remote)), "true")
		return jsontree.Encode(jsontree.Get(must(w.Templates(t.Context()))[0].template.value, path...))
	}

	w := edit("1x", "metadata", "labels", "ours")
	env.Patch("cronjob", "c", `[{op: add, path: `+template+`/metadata, value: {labels: {theirs: 2x}}}]`)
	expect(t, saved(w, "metadata", "labels"), `{"ours":"1x","theirs":"2x"}`)

	w = edit("[run]", "spec", "containers", 0, "command")
	env.Patch("cronjob", "c", `[{op: add, path: `+template+`/spec/containers/0, value: {name: side, image: proxy}}]`)
	expect(t, saved(w, "spec", "containers", 1, "command"), `["run"]`)

	w = edit("ours", "spec", "priorityClassName")
	env.Patch("cronjob", "c", `[{op: add, path: `+template+`/spec/priorityClassName, value: theirs}]`)
	_, err := w.Save(t.Context(), remote)
	expect(t, apierrors.IsConflict(err), "true")

	_, err = edit("Always", "spec", "restartPolicy").Save(t.Context(), remote)
	expect(t, apierrors.IsInvalid(err), "true")
	expectError(t, err, "restartPolicy")

	w = edit("new", "spec", "schedulerName")
	env.Delete("cronjob", "c")
	env.WaitGone("cronjob", "c")
	env.Apply(cronJob)
	_, err = w.Save(t.Context(), remote)
	expectError(t, err, "deleted and made again")
}

func TestRefusedTemplateEditGivesTheCause(t *testing.T) {
	t.Parallel()
	const pod = `{restartPolicy: Never, nodeSelector: {no-such: node}, containers: [{name: main, image: app}]}`
	env := testenv.New(t)
	for object, want := range map[string]string{
		`{apiVersion: batch/v1, kind: Job, metadata: {name: w}, spec: {template: {spec: ` + pod + `}}}`: "spec.template: field is immutable (edited: spec.template.spec.schedulerName)",
		`{apiVersion: v1, kind: Pod, metadata: {name: w}, spec: ` + pod + `}`:                           "(edited: spec.schedulerName)",
	} {
		env.Apply(object)
		kind := builtIn(object).definition
		remote := remoteOf(env.Dynamic.Resource(kind.Kind.GroupVersion().WithResource(kind.Resource)).Namespace(env.Namespace), "w")
		w := builtIn(must(remote.Get(t.Context())))
		check(t, w.Apply(t.Context(), editOf(must(w.Templates(t.Context()))[0], "gang", "spec", "schedulerName")))
		_, err := w.Save(t.Context(), remote)
		expectError(t, err, want)
		if !apierrors.IsInvalid(err) || len(err.Error()) > 500 || strings.ContainsAny(err.Error(), "{\n") {
			t.Errorf("want a short Invalid error, got %v", err)
		}
	}
}

func TestSuspensionThatTheServerDropsIsAnError(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: main, image: app}]}}`)
	remote := remoteOf(env.Dynamic.Resource(schema.GroupVersionResource{Version: "v1", Resource: "pods"}).Namespace(env.Namespace), "p")
	definition := edited(must(FindBuiltIn("pod")).JSON, `{suspendActions: [{path: .spec.suspend, value: "true"}], resumeActions: [{path: .spec.suspend, value: "false"}]}`,
		"spec", "structureDefinition", "rootComponent", "suspendDefinition")
	w := must(NewWorkload(must(Parse(definition)), must(remote.Get(t.Context()))))
	check(t, w.Suspend(t.Context()))
	_, err := w.Save(t.Context(), remote)
	expectError(t, err, "did not keep it")
}

func TestCRDStoresTheCatalogUnchanged(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(CRD())
	for _, definition := range Catalog() {
		name := env.Namespace + "-" + definition.Name
		// Experimental, so that other tests on a shared cluster do not pick it up.
		object := edited(edited(definition.JSON, name, "metadata", "name"), "true", "spec", "experimental")
		env.Apply(object)
		stored := must(Parse(must(remoteOf(env.Dynamic.Resource(DefinitionResource), name).Get(t.Context()))))
		for _, change := range jsontree.Diff(jsontree.Get(tree(object), "spec"), jsontree.Get(tree(stored.JSON), "spec")) {
			if change.Old != nil {
				t.Errorf("%s: %s became %v", definition.Name, change.Path, change.New)
			}
		}
	}
}
