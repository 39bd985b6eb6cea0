package control_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/internal/testing/testenv"
)

var (
	driftSeeds     = flag.Int("drift-seeds", 2, "how many seeds TestAnyEditIsRepaired runs")
	firstDriftSeed = flag.Int("first-drift-seed", 1, "the first of them")
)

// Each seed gives every sample one random edit of each class, one on top of the other.
// The server is the judge: in the end a dry run of a forced apply of the returned child changes nothing.
func TestAnyEditIsRepaired(t *testing.T) {
	w := newWorld(t)
	w.InstallCRD("Gadget")
	testdata := func(name string) string {
		text, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(text), "GROUP", w.crd.Group)
	}
	w.Apply(testdata("gizmos.yaml"))
	t.Cleanup(func() { w.Delete("crd", "gizmos."+w.crd.Group) })
	for seed := *firstDriftSeed; seed < *firstDriftSeed+*driftSeeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			r := &driftRun{world: world{w.For(t).NewNamespace(), w.crd}, t: t, dice: rand.New(rand.NewPCG(uint64(seed), 0)), tally: map[string]int{}}
			if err := yaml.UnmarshalStrict([]byte(testdata("drift_samples.yaml")), &r.samples); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("repeat it with: go test ./internal/engine/control -run TestAnyEditIsRepaired -drift-seeds 1 -first-drift-seed %d", seed)
				}
			})
			r.play()
		})
	}
}

// A driftSample is one child. Its parent has the same name and no other child, so that no other's event runs its pass.
type driftSample struct {
	Child, Theirs json.RawMessage
	Stays         []string

	name   string
	client dynamic.ResourceInterface
	uid    string
	// returned is what the handler returns now.
	returned string
	// edited is the child after the last edit, and expected what an apply makes of that, unless the server refuses it.
	edited, expected gjson.Result
	history          []string
}

type driftRun struct {
	world
	t       *testing.T
	dice    *rand.Rand
	samples []*driftSample
	// tally counts the edits that an apply would undo, by class, and under mergeRefused those that block it.
	tally map[string]int

	kite  *testenv.Process
	proxy *testenv.Proxy
	// gate holds back kite's writes, so that the server can judge an edit first.
	gate     testenv.Gate
	mu       sync.Mutex
	writes   []string
	revision int
}

const mergeRefused = "the merged object is invalid"

func (r *driftRun) play() {
	r.setUp()
	offsets := r.dice.Perm(len(r.samples))
	for round := range editClasses {
		whileDown := r.dice.IntN(3) == 0
		if whileDown {
			r.kite.Stop()
		}
		r.gate.Close()
		for i, s := range r.samples {
			r.editAtRandom(s, editClasses[(offsets[i]+round)%len(editClasses)])
		}
		r.gate.Open()
		if whileDown {
			r.start()
		}
		r.awaitRepairs()
		for _, s := range r.samples {
			if s.returned != string(s.Child) {
				r.gate.Close()
				r.rewrite(s, string(s.Child))
			}
		}
		r.gate.Open()
		r.awaitRepairs()
	}
	r.passOverAll()
	r.expectNoWrites(r.passOverAll)
	r.kite.Stop()
	r.expectNoWrites(func() { r.start(); r.passOverAll() })

	r.t.Log(r.tally)
	for _, class := range editClasses {
		expect(r.t, "some drift came from: "+class.name, r.tally[class.name] > 0, true)
	}
	expect(r.t, "at some time "+mergeRefused, r.tally[mergeRefused] > 0, true)
}

func (r *driftRun) setUp() {
	r.proxy = r.NewProxy()
	r.proxy.SetHook(func(x *testenv.Exchange) {
		if x.IsWrite() && x.Resource != "widgets" && x.Resource != "events" {
			r.mu.Lock()
			r.writes = append(r.writes, x.URI)
			r.mu.Unlock()
			x.Await(&r.gate)
		}
		x.Forward()
	})
	r.WaitExists("serviceaccount", "default")
	for _, s := range r.samples {
		child := gjson.ParseBytes(s.Child)
		resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(child.Get("apiVersion").Str, child.Get("kind").Str))
		s.name, s.client, s.returned = child.Get("metadata.name").Str, r.Dynamic.Resource(resource).Namespace(r.Namespace), string(s.Child)
		r.put(s.name, "options: {ready: true}")
		r.order(s)
	}
	r.start()
	for _, s := range r.samples {
		r.settled(s.name, "Reconciled")
		format := types.StrategicMergePatchType
		if strings.Contains(s.returned, r.crd.Group) {
			format = types.MergePatchType
		}
		s.Stays = append(s.Stays, "metadata.annotations.theirs")
		theirs := rawjson.Set(gjson.Get("["+string(s.Theirs)+"]", "0").Raw, "metadata.annotations.theirs", `"x"`)
		live := r.must(asJSON(s.client.Patch(context.Background(), s.name, format, []byte(theirs), metav1.PatchOptions{FieldManager: "bystander"})))
		s.uid = live.Get("metadata.uid").Str
		for _, path := range s.Stays {
			expect(r.t, s.name+" has "+path, live.Get(path).Exists(), true)
		}
	}
}

func (r *driftRun) start() {
	command := r.command(echo)
	command.Proxy = r.proxy
	r.kite = r.Start(command)
	r.kite.WaitOutput("watching")
}

// order makes the sample's parent return it, in a new generation.
func (r *driftRun) order(s *driftSample) {
	r.revision++
	r.edit(s.name, fmt.Sprintf(`{"spec":{"revision":%d,"children":[%s]}}`, r.revision, rawjson.AsYAML(s.returned)))
}

// passOverAll runs a pass over each parent, which must end with Ready=True.
func (r *driftRun) passOverAll() {
	for _, s := range r.samples {
		r.order(s)
	}
	testenv.Eventually(r.t, func() error {
		for _, parent := range r.List(r.crd.Name) {
			if parent.Str(readyStatus) != "True" || parent.Int("status.observedGeneration") != parent.Int("metadata.generation") {
				return fmt.Errorf("%s has the status %s", parent.Name(), parent.Str("status"))
			}
		}
		return nil
	})
}

func (r *driftRun) expectNoWrites(during func()) {
	take := func() (writes []string) {
		r.mu.Lock()
		defer r.mu.Unlock()
		writes, r.writes = r.writes, nil
		return writes
	}
	take()
	during()
	expect(r.t, "the writes to converged children", take(), []string{})
}

// editAtRandom makes the first edit of the class that the server accepts, if there is one.
func (r *driftRun) editAtRandom(s *driftSample, class editClass) {
	type proposal struct {
		spot
		edit
	}
	live := r.must(s.get())
	var proposals []proposal
	for _, at := range spotsOf(gjson.Parse(s.returned), live) {
		for _, e := range class.propose(at) {
			proposals = append(proposals, proposal{at, e})
		}
	}
	r.dice.Shuffle(len(proposals), func(i, j int) { proposals[i], proposals[j] = proposals[j], proposals[i] })
	for _, p := range proposals {
		manifest := p.at(p.inManifest, s.returned)
		var edited gjson.Result
		var err error
		way := []string{"update", "update", "update", "apply", "restore"}[r.dice.IntN(5)]
		if class.byScript {
			way = "script"
		}
		if way == "apply" {
			// The other manager comes to share all other fields. If the server refuses, an update may do.
			edited, err = s.apply(manifest, metav1.ApplyOptions{FieldManager: "applier", Force: true})
		}
		if !edited.Exists() {
			edited, err = s.update(way, live, func(current string) string { return p.at(p.inLive, current) })
		}
		if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) {
			continue
		}
		if len(contentChanges(live, r.must(edited, err))) == 0 {
			live = edited
			continue
		}
		s.history = append(s.history, fmt.Sprintf("%s (%s): %s = %s", class.name, way, p.inManifest, p.edit(p.value)))
		if class.byScript {
			r.rewrite(s, manifest)
		} else {
			r.predict(s, edited)
		}
		if !s.expected.Exists() || len(contentChanges(s.edited, s.expected)) > 0 {
			r.tally[class.name]++
		}
		return
	}
}

func (r *driftRun) rewrite(s *driftSample, manifest string) {
	s.returned = manifest
	s.edited, s.expected = r.must(s.get()), gjson.Result{}
	r.order(s)
}

// predict asks the server what an apply makes of the edited child.
func (r *driftRun) predict(s *driftSample, edited gjson.Result) {
	s.edited = edited
	expected, err := s.tryApply()
	// An item that has lost its key is an internal error to the server.
	if apierrors.IsInvalid(err) || err != nil && strings.Contains(err.Error(), "has an element that omits") {
		r.tally[mergeRefused]++
		err = nil
	}
	s.expected = r.must(expected, err)
}

func (r *driftRun) awaitRepairs() {
	waiting := slices.DeleteFunc(slices.Clone(r.samples), func(s *driftSample) bool { return !s.edited.Exists() })
	testenv.Eventually(r.t, func() (problems error) {
		waiting = slices.DeleteFunc(waiting, func(s *driftSample) bool {
			err := s.checkRepaired()
			if err != nil {
				problems = errors.Join(problems, fmt.Errorf("%s: %w\n  after %s", s.name, err, strings.Join(s.history, "\n  and ")))
				return false
			}
			s.edited = gjson.Result{}
			return true
		})
		return problems
	})
}

func (s *driftSample) checkRepaired() error {
	live, err := s.get()
	if err != nil {
		return err
	}
	applied, err := s.tryApply()
	if err != nil {
		return fmt.Errorf("an apply would fail: %w", err)
	}
	if changes := contentChanges(live, applied); len(changes) > 0 {
		return fmt.Errorf("an apply would change %s", changes)
	}
	if expected := s.expected; expected.Exists() {
		// A dry run only pretends to give a Service an address.
		for _, path := range []string{"spec.clusterIP", "spec.clusterIPs"} {
			if !s.edited.Get(path).Exists() && expected.Get(path).Exists() && live.Get(path).Exists() {
				expected = gjson.Parse(rawjson.Set(expected.Raw, path, live.Get(path).Raw))
			}
		}
		if changes := contentChanges(live, expected); len(changes) > 0 {
			return fmt.Errorf("an apply would have left it otherwise: %s", changes)
		}
	}
	problems := errors.Join(
		testenv.Equal("the UID", live.Get("metadata.uid").Str, s.uid),
		testenv.Equal("the controller's label", live.Get("metadata.labels.kite/controller").Str, "script"))
	for _, path := range s.Stays {
		if before := s.edited.Get(path); before.Exists() {
			problems = errors.Join(problems, testenv.Equal(path, live.Get(path).Raw, before.Raw))
		}
	}
	return problems
}

// notContent is what kite adds to a child, and what the cluster's controllers do.
var notContent = []string{
	"labels.kite/controller", "annotations.kite/parent", "annotations.kite/hash",
	`annotations.deployment\.kubernetes\.io/revision`, `annotations.deprecated\.daemonset\.template\.generation`,
}

// contentChanges describes how two versions of a child differ.
func contentChanges(before, after gjson.Result) (changes []string) {
	content := func(version gjson.Result) gjson.Result {
		text := kube.WithoutServerFields(version.Raw)
		for _, path := range notContent {
			// Setting it, unlike deleting it, leaves no difference between an empty mapping and none.
			text = rawjson.Set(text, "metadata."+path, `""`)
		}
		return gjson.Parse(text)
	}
	before, after = content(before), content(after)
	for _, path := range rawjson.Differences(before, after) {
		changes = append(changes, fmt.Sprintf("%s from %s to %s", path, path.In(before).Raw, path.In(after).Raw))
	}
	return changes
}

func (s *driftSample) get() (gjson.Result, error) {
	return asJSON(s.client.Get(context.Background(), s.name, metav1.GetOptions{}))
}

func (s *driftSample) tryApply() (gjson.Result, error) {
	return s.apply(s.returned, metav1.ApplyOptions{FieldManager: "judge", Force: true, DryRun: []string{metav1.DryRunAll}})
}

func (s *driftSample) apply(manifest string, options metav1.ApplyOptions) (gjson.Result, error) {
	manifest = rawjson.AsYAML(manifest)
	return asJSON(s.client.Patch(context.Background(), s.name, types.ApplyPatchType, []byte(manifest), options.ToPatchOptions()))
}

// update replaces the child. A restore also erases who owns its fields, and for the script it is only a dry run.
func (s *driftSample) update(way string, current gjson.Result, change func(current string) string) (gjson.Result, error) {
	options := metav1.UpdateOptions{FieldManager: "editor"}
	if way == "script" {
		options.DryRun = []string{metav1.DryRunAll}
	}
	for {
		text := change(current.Raw)
		if way == "restore" {
			text = rawjson.Set(text, "metadata.managedFields", "[{}]")
		}
		var edited unstructured.Unstructured
		if err := edited.UnmarshalJSON([]byte(text)); err != nil {
			return current, err
		}
		stored, err := asJSON(s.client.Update(context.Background(), &edited, options))
		if !apierrors.IsConflict(err) {
			return stored, err
		}
		if current, err = s.get(); err != nil {
			return current, err
		}
	}
}

func asJSON(object *unstructured.Unstructured, err error) (gjson.Result, error) {
	if err != nil {
		return gjson.Result{}, err
	}
	return gjson.Parse(rawjson.Encode(object.Object)), nil
}

func (r *driftRun) must(value gjson.Result, err error) gjson.Result {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
	return value
}
