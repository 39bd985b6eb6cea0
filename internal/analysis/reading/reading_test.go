package reading_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"kite/internal/analysis/reading"
	"kite/internal/base/trim"
	"kite/internal/run"
	"kite/internal/testing/testenv"
	"kite/internal/values/object"
	"kite/k8smod"
	"kite/runtime"
)

var patternSeeds = flag.Int("pattern-seeds", 300, "number of scripts in TestTrimmingIsInvisibleToOddReads")

func TestMain(m *testing.M) { testenv.Main(m) }

// fieldsOf returns all that a script reads of a kind.
func fieldsOf(t *testing.T, script, kind string) *trim.Fields {
	t.Helper()
	modules, release := run.Modules(k8smod.Options{}, nil)
	defer release()
	program, err := runtime.Compile("script.star", script, modules)
	if err != nil {
		t.Fatalf("%v\n%s", err, script)
	}
	readings, err := reading.Of(t.Context(), program, nil)
	if err != nil {
		t.Fatalf("%v\n%s", err, script)
	}
	fields := new(trim.Fields)
	for _, all := range readings {
		for _, one := range all {
			if one.AnyKind || slices.Contains(one.Kinds, kind) {
				fields = trim.Union(fields, one.Fields)
			}
		}
	}
	return fields
}

func TestWhatIsRead(t *testing.T) {
	for body, want := range map[string]string{
		`pass`: "",
		`print(pod.metadata.name, pod.spec.containers[1].image)`:                "metadata.name spec.containers[].image",
		`print([c.name for c in pod.spec.containers if "image" in c])`:          "spec.containers[].image spec.containers[].name",
		`print(dig(pod, "status.phase"), pod.spec.get("nodeName") == None)`:     "spec.nodeName status.phase",
		`k8s.label(pod, {"a": pod.spec.nodeName}); k8s.event(pod, "A", "b")`:    "metadata.labels.a spec.nodeName",
		`k8s.annotate(pod, {"seen": "yes"})`:                                    "metadata.annotations.seen",
		`k8s.annotate(pod, {env("KEY"): "yes"})`:                                "metadata.annotations",
		`k8s.patch(pod, {"spec": {"priority": 1, "tolerations": []}})`:          "spec.priority spec.tolerations",
		`k8s.patch("pod", "a", {"spec": {"priority": 1}})`:                      "spec.priority",
		`k8s.patch(pod, [{"op": "remove", "path": "/a"}], type = "json")`:       "everything for script.star:2",
		`print(dig({"copy": pod}, "copy.spec.priority"))`:                       "spec.priority",
		`print(sum([], pod.spec.containers)[0].name)`:                           "spec.containers",
		`all = json.decode(env("L")); all += [pod.spec]`:                        "spec",
		`k8s.condition.set(pod, "Seen")`:                                        "status",
		`return {"status": {"phase": "Running"}}`:                               "status",
		`return [k8s.obj.config_map(name = "a", data = pod.metadata.labels)]`:   "metadata.labels",
		`print(k8s.get("pod", "a").spec.priority, k8s.get("secret", "a").data)`: "spec.priority",
		`print([p.status.podIP for p in k8s.list("pod", watch = True)])`:        "status.podIP",
		`print(pod)`:                      "everything for script.star:2",
		`json.encode({"all": [pod]})`:     "everything for script.star:2",
		`karta.workload(pod)`:             "everything for script.star:2",
		`pod.spec.nodeName = "a"`:         "everything for script.star:2",
		`return [pod]`:                    "everything for script.star:2",
		`print(k8s.get(env("KIND"), ""))`: "everything for script.star:2",
	} {
		fields := fieldsOf(t, "def reconcile(pod):\n    "+body+"\nk8s.control(\"pod\", reconcile = reconcile)", "pod")
		got := strings.Join(fields.Paths(), " ")
		if fields.Whole {
			got = "everything for " + fields.Why
		}
		if got != want {
			t.Errorf("%s\n got %q\nwant %q", body, got, want)
		}
	}
}

func TestEachKindOfARelatedWatchIsRead(t *testing.T) {
	const script = `k8s.control("pod", reconcile = lambda pod: None, watch_related = [
	    ("secret", lambda s: s.metadata.annotations.get("pod")), {"kind": "node", "map": lambda n: n.spec.owner}])`
	for kind, want := range map[string]string{"secret": "metadata.annotations.pod", "node": "spec.owner"} {
		if got := fieldsOf(t, script, kind).Paths(); !slices.Contains(got, want) {
			t.Errorf("%s: got %v, want %s among them", kind, got, want)
		}
	}
}

// outputOf calls a script's reconcile with an object, and returns what it prints and how it fails.
func outputOf(t *testing.T, script, text string) (output string, failed bool) {
	given := &runtime.Module{Name: "given", Builtins: []*runtime.Builtin{{
		Name: "object", Run: func(*runtime.Call) (starlark.Value, error) { return object.DictFromJSON(text), nil },
	}}}
	modules, release := run.Modules(k8smod.Options{}, func() []*runtime.Module { return []*runtime.Module{given} })
	defer release()
	program, err := runtime.Compile("script.star", script+"reconcile(given.object())", modules)
	if err != nil {
		t.Fatal(err)
	}
	var printed strings.Builder
	err = runtime.NewHost(program, runtime.Options{Stdout: &printed}).Run(t.Context())
	return fmt.Sprint(printed.String(), err), err != nil
}

func TestTrimmingIsInvisibleToOddReads(t *testing.T) {
	t.Parallel()
	var trimmed, failures int
	for seed := range *patternSeeds {
		script := pattern(rand.New(rand.NewPCG(uint64(seed), 0)))
		kept := string(fieldsOf(t, script+`k8s.control("thing", reconcile = reconcile)`, "thing").Append(nil, sample))
		want, failed := outputOf(t, script, sample)
		if got, _ := outputOf(t, script, kept); got != want {
			t.Errorf("seed %d:\n%s got %s\nwant %s", seed, script[strings.Index(script, "def reconcile"):], got, want)
		}
		if failed {
			failures++
		} else if trim.IsTrimmed(kept) {
			trimmed++
		}
	}
	t.Logf("of %d scripts, %d ran on a trimmed object and %d failed either way", *patternSeeds, trimmed, failures)
	if trimmed < *patternSeeds/2 {
		t.Error("too few scripts have tested anything")
	}
}

func TestOddReadsInACluster(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	things := env.InstallCRD("Thing")
	env.Apply(strings.Replace(sample, `"v1"`, `"`+things.APIVersion+`"`, 1))
	env.Patch(things.Name, "one", "{"+sample[strings.Index(sample, `"status"`):], "status")
	for seed := range 6 {
		script := pattern(rand.New(rand.NewPCG(uint64(seed), 1)))
		script = strings.ReplaceAll(script, "    print(", "    report(obj, ") + fmt.Sprintf(`
def report(obj, value):
    print(value)
    k8s.annotate(obj, {"seen": str(value)})
k8s.control(%q, reconcile = reconcile)`, things.Name)
		output := env.CompareWithWholeObjects(env.Script(script))
		if !strings.Contains(output, "seen") {
			t.Errorf("seed %d wrote nothing:\n%s", seed, cmp.Or(output, script))
		}
	}
}
