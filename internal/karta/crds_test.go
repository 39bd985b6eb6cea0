package karta

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/scheme"

	"kite/internal/base/input"
	"kite/internal/base/jsontree"
	"kite/internal/testing/testenv"
)

// A crdSource is an entry of testdata/crds.yaml.
type crdSource struct {
	repository, commit string
	files, lacks       []string
}

func crdSources() (sources []crdSource) {
	texts := func(entry any, key string) (all []string) {
		for _, text := range listAt(entry, key) {
			all = append(all, text.(string))
		}
		return all
	}
	for _, entry := range tree(must(input.ReadFile("testdata/crds.yaml"))).(jsontree.List) {
		sources = append(sources, crdSource{jsontree.Text(entry, "repository"), jsontree.Text(entry, "commit"), texts(entry, "files"), texts(entry, "lacks")})
	}
	return sources
}

// fetch returns the CRDs as JSON. The clone is kept for later runs, and holds only the files that were asked for.
func (s crdSource) fetch(t *testing.T, base string) (crds []string) {
	git := func(args ...string) string {
		output, err := exec.CommandContext(t.Context(), "git", args...).Output()
		if failed, ok := errors.AsType[*exec.ExitError](err); ok {
			t.Fatalf("git %s: %s", strings.Join(args, " "), failed.Stderr)
		}
		check(t, err)
		return string(output)
	}
	clone := filepath.Join(must(os.UserCacheDir()), "kite-ci", "crds", s.repository, s.commit)
	if _, err := os.Stat(clone); err != nil {
		git("clone", "--quiet", "--bare", "--filter=blob:none", base+"/"+s.repository, clone)
	}
	for _, file := range s.files {
		for _, crd := range must(input.Objects(file, git("-C", clone, "show", s.commit+":"+file))) {
			// No operator runs, so there is no webhook to convert.
			crds = append(crds, edited(crd.JSON, "null", "spec", "conversion"))
		}
	}
	return crds
}

// TestRealCRDs has the API server check the catalog's fixtures, as written and as edited,
// against each project's own CRDs, and checks each definition's paths against them.
func TestRealCRDs(t *testing.T) {
	base := os.Getenv("KITE_GIT_BASE")
	if base == "" {
		t.Skip("it clones other projects; run make test-crds")
	}
	cluster := testenv.NewPrivate(t, testenv.APIServerOnly)
	t.Run("kubernetes", func(t *testing.T) {
		for _, fixture := range fixtures() {
			if scheme.Scheme.Recognizes(workloadOf(fixture).definition.Kind) {
				checkAccepted(t, cluster.For(t), fixture)
			}
		}
	})
	for _, source := range crdSources() {
		t.Run(source.repository, func(t *testing.T) { checkSource(t, cluster.For(t), source, source.fetch(t, base)) })
	}
}

// install waits longer than Env.Apply does, since some of these CRDs have megabytes of schema.
func install(t *testing.T, env *testenv.Env, json string) {
	crd := new(unstructured.Unstructured)
	check(t, crd.UnmarshalJSON([]byte(json)))
	// Two projects have a CRD named mpijobs.kubeflow.org.
	if env.Exists("crd", crd.GetName()) {
		env.Delete("crd", crd.GetName())
		env.WaitGone("crd", crd.GetName())
	}
	crds := env.Dynamic.Resource(crd.GroupVersionKind().GroupVersion().WithResource("customresourcedefinitions"))
	served := env.Dynamic.Resource(schema.GroupVersionResource{
		Group: gjson.Get(json, "spec.group").Str, Version: gjson.Get(json, "spec.versions.#(storage==true).name").Str,
		Resource: gjson.Get(json, "spec.names.plural").Str,
	})
	check(t, wait.PollUntilContextTimeout(t.Context(), time.Second/4, 10*time.Minute, true, func(ctx context.Context) (bool, error) {
		_, err := crds.Create(ctx, crd, metav1.CreateOptions{})
		if apierrors.IsTimeout(err) || apierrors.IsAlreadyExists(err) {
			return apierrors.IsAlreadyExists(err), nil
		}
		return true, err
	}))
	check(t, wait.PollUntilContextTimeout(t.Context(), time.Second/4, 10*time.Minute, true, func(ctx context.Context) (bool, error) {
		_, err := served.List(ctx, metav1.ListOptions{})
		return err == nil, nil
	}))
}

func checkSource(t *testing.T, env *testenv.Env, source crdSource, crds []string) {
	var kinds []schema.GroupVersionKind
	for _, crd := range crds {
		install(t, env, crd)
		spec := jsontree.Get(must(jsontree.Decode(crd)), "spec")
		for _, version := range listAt(spec, "versions") {
			kinds = append(kinds, schema.GroupVersionKind{
				Group: jsontree.Text(spec, "group"), Version: jsontree.Text(version, "name"), Kind: jsontree.Text(spec, "names", "kind"),
			})
		}
	}
	checked := 0
	for _, fixture := range fixtures() {
		if slices.Contains(kinds, workloadOf(fixture).definition.Kind) {
			checked++
			checkAccepted(t, env, fixture)
		}
	}
	if checked == 0 {
		t.Error("no fixture is of these CRDs")
	}
	for _, definition := range Catalog() {
		if !slices.Contains(kinds, definition.Kind) {
			continue
		}
		err := definition.CheckPaths(crds)
		invalid, ok := errors.AsType[*InvalidError](err)
		if !ok {
			check(t, err)
			continue
		}
		for _, fault := range invalid.Faults {
			if !slices.ContainsFunc(source.lacks, func(field string) bool { return strings.Contains(fault.Message+" ", field+" ") }) {
				t.Errorf("%s: %s: %s", definition.Name, fault.Field, fault.Message)
			}
		}
	}
}

func checkAccepted(t *testing.T, env *testenv.Env, fixture any) {
	for _, object := range listAt(fixture, "with") {
		accepted(t, env, jsontree.Encode(object))
	}
	w := workloadOf(fixture)
	if stored := accepted(t, env, w.Object()); stored != nil {
		// The server's defaults must not change the totals. It drops the status.
		stored["status"] = jsontree.Get(fixture, "object", "status")
		checkTotals(t, must(jsontree.Set(fixture, jsontree.Path{"object"}, stored)))
	}
	if jsontree.Get(fixture, "takesNoLabels") != true {
		labelAll(t, w)
	}
	for _, instance := range must(w.Templates(t.Context())) {
		if placeable(instance) {
			check(t, w.Apply(t.Context(), editOf(instance, "{pool: a}", "spec", "nodeSelector"),
				editOf(instance, "[{key: gpu, operator: Exists}]", "spec", "tolerations"), editOf(instance, "gang", "spec", "schedulerName")))
		}
	}
	accepted(t, env, w.Object())
	if jsontree.Text(fixture, "refusal") == "" {
		check(t, w.Suspend(t.Context()))
		accepted(t, env, w.Object())
	}
}

// accepted returns the object as the server would store it. An unknown field fails the test.
func accepted(t *testing.T, env *testenv.Env, json string) jsontree.Map {
	t.Helper()
	object := new(unstructured.Unstructured)
	check(t, object.UnmarshalJSON([]byte(json)))
	object.SetName("fixture")
	kind, namespace := object.GroupVersionKind(), env.Namespace
	if strings.HasPrefix(kind.Kind, "Cluster") {
		namespace = ""
	}
	resource := env.Dynamic.Resource(kind.GroupVersion().WithResource(strings.ToLower(kind.Kind) + "s")).Namespace(namespace)
	stored, err := resource.Create(t.Context(), object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict})
	if err != nil {
		t.Errorf("%v\nin %s", err, json)
		return nil
	}
	return must(jsontree.DecodeMap(string(must(stored.MarshalJSON()))))
}
