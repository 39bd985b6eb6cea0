package control_test

import (
	"fmt"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

var anywhere = strings.Replace(echo, "backoff =", `children_anywhere = True, labels = "!ignored", finalize_on_release = var_bool("release"), backoff =`, 1)

// A spread is a world whose Widgets have children in a second namespace, and cluster-scoped ones.
type spread struct {
	world
	far *testenv.Env
}

func newSpread(t *testing.T) spread {
	w := newWorld(t)
	return spread{w, w.NewNamespace()}
}

func (s spread) remote(name string) string {
	return configMap(name, "v: ours", "namespace: "+s.far.Namespace)
}

func (s spread) role() string {
	return fmt.Sprintf("{kind: ClusterRole, metadata: {name: %s}}", s.Namespace)
}

func TestChildrenAnywhereAreLookedAfter(t *testing.T) {
	s := newSpread(t)
	s.put("a", children(configMap("near", ""), s.remote("far"), s.remote("dropped"), s.role()))
	s.put("b", children(s.remote("other")))
	refusing := s.run(echo)
	expectInOrder(t, s.settled("a", "ReconcileError").Str(readyMessage), s.far.Namespace+"/far", "children_anywhere=True")
	refusing.Stop()

	kite := s.run(anywhere)
	s.settled("a", "Reconciled")
	s.settled("b", "Reconciled")
	expect(t, "owners", []int{s.Get("cm", "near").Int("metadata.ownerReferences.#"), s.far.Get("cm", "far").Int("metadata.ownerReferences.#")}, "[1 0]")
	s.far.Patch("cm", "far", "data: {v: theirs}")
	s.far.WaitFor("cm", "far", "data.v", "ours")
	s.Delete("clusterrole", s.Namespace)
	s.WaitExists("clusterrole", s.Namespace)

	marks := s.far.Get("cm", "far")
	s.far.Apply(configMap("lookalike", "", "labels: "+marks.Str("metadata.labels"), "annotations: "+marks.Str("metadata.annotations")))
	pending := strings.Replace(job("j", "", "pending", "example"), "name: j", "name: j, namespace: "+s.far.Namespace, 1)
	s.put("a", children(s.remote("far"), s.role(), pending))
	expectInOrder(t, s.settled("a", "ChildNotReady").Str(readyMessage), "Job "+s.far.Namespace+"/j")
	expect(t, "the dropped child exists", s.far.Exists("cm", "dropped"), false)
	s.put("b", children(s.remote("other"), s.remote("far")))
	expectInOrder(t, s.settled("b", "ChildConflict").Str(readyMessage), "belongs to")
	expectRequests(t, kite.Requests().Verb("watch").Resource("configmaps"), 1)

	s.put("b", children())
	expect(t, "finalizers with no such child", s.settled("b", "Reconciled").Str("metadata.finalizers"), "")
	kite.Stop()
	s.Delete(s.crd.Name, "a")
	expectInOrder(t, s.preview(t, 0, anywhere), "ClusterRole")
	s.run(anywhere)
	s.WaitGone(s.crd.Name, "a")
	for kind, name := range map[string]string{"cm": "far", "job": "j", "clusterrole": s.Namespace} {
		expect(t, kind+" exists", s.far.Exists(kind, name), false)
	}
	expect(t, "the lookalike exists", s.far.Exists("cm", "lookalike"), true)
}

func TestHowChildrenAnywhereEnd(t *testing.T) {
	leave := func(s spread) {
		s.edit("a", "metadata: {labels: {ignored: x}}")
		s.await("a", "metadata.finalizers", "")
	}
	remove := func(args ...string) func(spread) {
		return func(s spread) {
			s.Kubectl(append([]string{"delete", s.crd.Name, "a", "--wait=false"}, args...)...)
			s.WaitGone(s.crd.Name, "a")
		}
	}
	for name, c := range map[string]struct {
		options string
		release bool
		end     func(spread)
		stays   bool
	}{
		"deleted":             {end: remove()},
		"kept":                {options: "keep: true", end: remove(), stays: true},
		"orphaned":            {end: remove("--cascade=orphan"), stays: true},
		"released":            {end: leave, stays: true},
		"released as deleted": {release: true, end: leave},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSpread(t)
			kite := s.run(anywhere, fmt.Sprint("--var=release=", c.release))
			s.put("a", "options: {"+c.options+"}, "+children(s.remote("c")))
			s.settled("a", "Reconciled")
			c.end(s)
			// There is one worker, so the departure has been dealt with when a later object is ready.
			s.put("later", children())
			s.settled("later", "Reconciled")
			kite.Stop()
			expect(t, "the child exists", s.far.Exists("cm", "c"), c.stays)
		})
	}
}

func TestChildrenAnywhereGoEvenIfTheFinalizerWasTakenOff(t *testing.T) {
	s := newSpread(t)
	var events testenv.Gate
	s.runBehind(lagWhere("/widgets", &events), anywhere)
	s.put("a", children(s.remote("c")))
	s.settled("a", "Reconciled")
	events.Close()
	s.edit("a", "metadata: {finalizers: null, annotations: null}")
	s.Delete(s.crd.Name, "a")
	events.Open()
	s.far.WaitGone("cm", "c")
}

func TestChildrenAnywhereAreFoundOutsideAHandler(t *testing.T) {
	s := newSpread(t)
	before := s.put("a", children(configMap("near", ""), s.remote("far"), s.role()))
	s.put("b", children(s.remote("other")))
	s.run(anywhere)
	s.settled("a", "Reconciled")
	s.settled("b", "Reconciled")
	s.far.Apply(configMap("lookalike", "", "labels: "+s.far.Get("cm", "far").Str("metadata.labels")))
	const script = `
for parent in [k8s.get(KIND, "a"), json.decode(var_str("before"))]:
    print(sorted([child.metadata.name for child in k8s.children(parent, "configmaps")]), len(k8s.children(parent, "clusterroles")))`
	want := strings.Repeat(`["far", "near"] 1`+"\n", 2)
	for _, flag := range []string{"--dry-run=false", "--dry-run"} {
		expectInOrder(t, s.once(0, script, "--var=before="+before.Raw, flag).Stdout(), want)
	}
	s.Delete(s.crd.Name, "a")
	s.WaitGone("clusterrole", s.Namespace)
}
