package k8sobj

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kite/internal/base/input"
	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestOnAPIServer(t *testing.T) {
	t.Parallel()
	env := testenv.NewPrivate(t, testenv.APIServerOnly)
	t.Run("every resource is valid", func(t *testing.T) { checkEveryResource(t, env.For(t)) })
	t.Run("the manual's CRD is enforced", func(t *testing.T) { checkCRD(t, env.For(t)) })
}

func checkEveryResource(t *testing.T, env *testenv.Env) {
	namespaced := strings.Fields(env.Kubectl("api-resources", "--namespaced", "-o", "name"))
	env.Needs(testenv.AllBuiltInKinds)
	built := map[string]bool{}
	for _, text := range emitted(t, must(input.ReadFile("testdata/server/every_resource.star"))) {
		var manifest unstructured.Unstructured
		if err := manifest.UnmarshalJSON([]byte(text)); err != nil {
			t.Fatal(err)
		}
		kind := manifest.GroupVersionKind()
		built[constructed(kind).Kind] = true
		if strings.HasPrefix(kind.Kind, "MutatingAdmissionPolicy") && !env.Has(testenv.MutatingPolicies) {
			t.Logf("this Kubernetes has no %s", kind)
			continue
		}
		plural, _ := meta.UnsafeGuessKindToResource(kind)
		namespace := ""
		if slices.Contains(namespaced, plural.GroupResource().String()) {
			namespace = env.Namespace
		}
		for _, c := range resources() {
			if c.kind() == kind.Kind && c.clusterScoped != (namespace == "") {
				t.Errorf("%s has the wrong scope", kind.Kind)
			}
		}
		options := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict}
		if _, err := env.Dynamic.Resource(plural).Namespace(namespace).Create(t.Context(), &manifest, options); err != nil {
			t.Errorf("%v\n%s", err, text)
		}
	}
	for _, b := range Module.Builtins {
		if kind := b.Returns.Kind; kind != "" && !built[kind] {
			t.Errorf("no %s was built for %s", kind, b.Name)
		}
	}
}

func checkCRD(t *testing.T, env *testenv.Env) {
	_, examples := manual()
	example := examples[slices.IndexFunc(examples, func(text string) bool { return strings.Contains(text, "k8s.obj.crd(") })]
	env.Apply(emitted(t, example+"emit(sites)")[0])

	site := func(rest string) string {
		return fmt.Sprintf("apiVersion: example.com/v1\nkind: Site\nmetadata: {name: a}\n%s", rest)
	}
	for rest, want := range map[string]string{
		"":                               "spec: Required value",
		"spec: {}":                       "spec.host: Required value",
		"spec: {host: A!}":               "should match",
		"spec: {host: a, tier: gold}":    "Unsupported value",
		"spec: {host: a, replicas: 0}":   "greater than or equal to 1",
		"spec: {host: a, replicas: 11}":  "less than or equal to 10",
		"spec: {host: a, replicas: 3}":   "the free tier has one replica",
		"spec: {host: a, aliases: [3]}":  "string",
		"spec: {host: a, replicaz: 1}":   "not declared in schema",
		"spec: {host: a, replicas: two}": "replicas",
	} {
		if _, err := env.TryApply(site(rest)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", rest, err, want)
		}
	}

	stored := env.Apply(site("spec: {host: shop, settings: {any: {depth: 1}}}"))
	if stored.Int("spec.replicas") != 1 || stored.Int("spec.settings.any.depth") != 1 {
		t.Errorf("want the default and the free-form settings, got %s", stored.Raw)
	}
	env.Patch("sites", "a", `{status: {conditions: [{type: Ready, status: "True"}]}}`, "status")
	table := strings.Fields(env.Kubectl("get", "st"))
	if want := strings.Fields("NAME READY HOST AGE a True shop"); !slices.Equal(table[:len(table)-1], want) {
		t.Errorf("kubectl get: got %q, want %q and an age", table, want)
	}
}
