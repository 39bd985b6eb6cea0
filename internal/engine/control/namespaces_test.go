package control_test

import (
	"fmt"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

// A team is a world with a second namespace. Its scripts choose namespaces by the label TEAM.
type team struct {
	world
	other world
}

func newTeam(t *testing.T) team {
	w := newWorld(t)
	return team{w, world{w.NewNamespace(), w.crd}}
}

func (m team) label() string { return "team=" + m.Namespace }

func (m team) admit(w world) {
	w.Patch("namespace", w.Namespace, "metadata: {labels: {team: "+m.Namespace+"}}")
}

func (m team) expel(w world) { w.Patch("namespace", w.Namespace, "metadata: {labels: {team: null}}") }

func (m team) script(keywords string) string {
	return strings.ReplaceAll(`
def reconcile(event, obj):
    print(event, obj.metadata.name)
    if event != "DELETED":
        return [k8s.obj.config_map(name = obj.metadata.name, data = {"v": str(obj.spec.v)})]

k8s.control(KIND, reconcile = reconcile, finalize = lambda obj: print("finalizing", obj.metadata.name),
            namespace = "*", `+keywords+")", "TEAM", `"`+m.label()+`"`)
}

func (w world) awaitRelease(name string) { w.await(name, "metadata.finalizers", "") }

func TestNamespacesComeAndGoByLabel(t *testing.T) {
	m := newTeam(t)
	m.admit(m.world)
	m.put("first", "v: 1")
	m.other.put("second", "v: 1")
	kite := m.run(m.script(`namespace_labels = TEAM, watch_related = [("sa", lambda sa: print("mapped", sa.metadata.name))]`))
	m.await("first", readyStatus, "True")
	m.other.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: outside}}")
	m.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: inside}}")
	kite.WaitOutput("mapped inside")
	expect(t, "calls for another namespace", kite.Count("second")+kite.Count("mapped outside"), 0)

	m.admit(m.other)
	expect(t, "finalizers", m.other.await("second", readyStatus, "True").Int("metadata.finalizers.#"), 1)
	kite.WaitOutput("mapped outside")
	child := m.other.Get("cm", "second").Str("metadata.uid")

	m.expel(m.other)
	kite.WaitOutput("DELETED second")
	expect(t, "has a finalizer", m.other.Get(m.crd.Name, "second").Has("metadata.finalizers"), false)
	m.other.edit("second", "spec: {v: 2}")
	m.edit("first", "spec: {v: 2}")
	m.WaitFor("cm", "first", "data.v", "2")
	expect(t, "the child that was left", m.other.Get("cm", "second").Str("data.v"), "1")

	m.admit(m.other)
	expect(t, "the child's UID", m.other.WaitFor("cm", "second", "data.v", "2").Str("metadata.uid"), child)
	expect(t, "arrivals", kite.Count("ADDED second"), 2)
	expect(t, "calls of finalize", kite.Count("finalizing"), 0)
}

func TestFinalizeOnReleaseCoversANamespaceThatLeaves(t *testing.T) {
	m := newTeam(t)
	m.admit(m.world)
	m.put("a", "")
	kite := m.run(m.script("namespace_labels = TEAM, finalize_on_release = True"))
	m.await("a", readyStatus, "True")
	m.expel(m.world)
	kite.WaitOutput("finalizing a")
	m.awaitRelease("a")
}

func TestChangedNamespaceLabelsReleaseNothingUnasked(t *testing.T) {
	m := newTeam(t)
	once := func(keywords string, args ...string) *testenv.Process {
		kite := m.Start(m.command(m.script(keywords+", finalize_on_release = True"), append(args, "--once")...))
		kite.WaitExit(0)
		return kite
	}
	held := func(w world, name string) bool { return w.Get(m.crd.Name, name).Has("metadata.finalizers") }
	m.admit(m.world)
	m.put("stays", "")
	m.other.put("leaves", "")
	preview := once("namespace_labels = TEAM", "--dry-run")
	expect(t, "previewed", fmt.Sprint(preview.Count("ADDED stays"), preview.Count("leaves"), held(m.world, "stays")), "1 0 false")
	m.admit(m.other)
	once("namespace_labels = TEAM")

	typo := once(`namespace_labels = TEAM + "x"`)
	expect(t, "warnings", typo.Count("2 objects were claimed under the selector"), 1)
	expect(t, "held after a typo", held(m.world, "stays") && held(m.other, "leaves"), true)

	m.expel(m.other)
	expect(t, "finalized in a preview", once("namespace_labels = TEAM", "--dry-run").Count("finalizing leaves"), 1)
	expect(t, "held after a preview", held(m.other, "leaves"), true)
	expect(t, "finalized", once("namespace_labels = TEAM").Count("finalizing"), 1)
	expect(t, "held", fmt.Sprint(held(m.world, "stays"), held(m.other, "leaves")), "true false")

	once(`namespace_labels = TEAM + "x", release_from = ["namespaces:" + TEAM]`)
	expect(t, "held after release_from", held(m.world, "stays"), false)
}

func TestStandbyFollowsNamespacesAndActsOnlyAsTheLeader(t *testing.T) {
	m := newTeam(t)
	m.admit(m.world)
	m.put("first", "")
	m.other.put("second", "")
	script := m.script("namespace_labels = TEAM, leader_election = True")
	// The leader never hears of a change of the namespaces.
	var deaf testenv.Gate
	deaf.Close()
	leader := m.runBehind(lagWhere("/namespaces?", &deaf), script)
	m.await("first", readyStatus, "True")
	standby := m.run(script)
	m.expel(m.world)
	m.admit(m.other)
	standby.WaitOutput("has joined the selection")
	expectRequests(t, exceptLeases(standby.Requests().Writes()), 0)

	leader.Stop()
	m.other.await("second", readyStatus, "True")
	m.awaitRelease("first")
	expect(t, "passes over what has left", standby.Count("ADDED first"), 0)
}

func TestNamespaceLabelsNeedANamespacedKind(t *testing.T) {
	t.Parallel()
	kite := testenv.New(t).Run(`k8s.control("namespaces", namespace_labels = "team=shop", reconcile = print)`)
	kite.WaitExit(1)
	kite.WaitOutput("namespace_labels: namespaces are in no namespace; choose among them with labels=")
}
