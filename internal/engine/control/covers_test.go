package control_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"kite/internal/engine/control/reads"
	"kite/internal/testing/testenv"
)

// beyondFew is a number of reads of which the last get no watches of their own.
const beyondFew = reads.FewWatches + 5

// account returns the token of a ServiceAccount that may watch the world's kind, and has further rules in its namespace.
func (w world) account(rules string) string {
	w.Apply(fmt.Sprintf(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: narrow}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: narrow},
 rules: [{apiGroups: [%s], resources: [widgets], verbs: [get, list, watch]}, %s]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: narrow},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: narrow}, subjects: [{kind: ServiceAccount, name: narrow, namespace: %s}]}`,
		w.crd.Group, rules, w.Namespace))
	return w.Token("narrow")
}

func awaitWatches(t *testing.T, kite *testenv.Process, resource string, want int) {
	t.Helper()
	testenv.Eventually(t, func() error {
		return testenv.Equal("watches", len(kite.Requests().Resource(resource).Verb("watch").Code(200)), want)
	})
}

func TestManySelectorsShareAWatchAndRunOnlyForTheirOwnChanges(t *testing.T) {
	w := newWorld(t)
	for i := range beyondFew {
		w.put(fmt.Sprintf("p%02d", i), "")
	}
	kite := w.run(`
def reconcile(obj):
    found = k8s.list("cm", labels = "app=web,of=" + obj.metadata.name, watch = True)
    print(obj.metadata.name, "sees", [cm.metadata.name + cm.data.v for cm in found])

k8s.control(KIND, reconcile = reconcile)`)
	kite.WaitCount("sees []", beyondFew)
	awaitWatches(t, kite, "configmaps", reads.FewWatches+1)

	w.Apply(configMap("unselected", "v: x", "labels: {app: db, of: p27}"))
	w.Apply(configMap("c", "v: '1'", "labels: {app: web, of: p28}"))
	kite.WaitOutput(`p28 sees ["c1"]`)
	w.Patch("cm", "c", "data: {v: '2'}")
	kite.WaitOutput(`p28 sees ["c2"]`)
	w.Patch("cm", "c", "metadata: {labels: {of: p29}}")
	kite.WaitOutput(`p29 sees ["c2"]`)
	kite.WaitCount("p28 sees []", 2)
	w.Patch("cm", "c", "metadata: {labels: {of: p00}}")
	kite.WaitOutput(`p00 sees ["c2"]`)
	kite.WaitCount("p29 sees []", 2)
	w.Delete("cm", "c")
	kite.WaitCount("p00 sees []", 2)
	expect(t, "passes", kite.Count(" sees "), beyondFew+7)
	expectRequests(t, kite.Requests().Resource("configmaps").Verb("list"), reads.FewWatches+1)
}

// readsMany is a script that gets many ConfigMaps, whose names and namespaces are expressions of i.
func readsMany(name, namespace string) string {
	return fmt.Sprintf(`
def reconcile(obj):
    found = [k8s.get("cm", %s, namespace = %s, watch = True, missing_ok = True) for i in range(%d)]
    print("sees", [cm.data.v for cm in found if cm])

k8s.control(KIND, reconcile = reconcile)`, name, namespace, beyondFew)
}

func TestOneNameInManyNamespacesSharesAWatchOfThatName(t *testing.T) {
	w := newWorld(t)
	w.put("a", "")
	last, unread := w.NewNamespace(), w.NewNamespace()
	name := "for-" + w.Namespace
	kite := w.run(readsMany(`"`+name+`"`, fmt.Sprintf(`%q if i == %d else "absent-%%d" %% i`, last.Namespace, beyondFew-1)))
	kite.WaitOutput("sees []")
	awaitWatches(t, kite, "configmaps", reads.FewWatches+1)
	expectRequests(t, kite.Requests().Resource("configmaps").Where(func(r testenv.Request) bool { return r.Name != name }), 0)
	unread.Apply(configMap(name, "v: unread"))
	last.Apply(configMap(name, "v: one"))
	kite.WaitOutput(`sees ["one"]`)
	expect(t, "passes", kite.Count("sees"), 2)
}

func TestWatchedGetsNeedOnlyTheRightsToTheirNames(t *testing.T) {
	w := newWorld(t)
	var names []string
	for i := range beyondFew {
		names = append(names, fmt.Sprint("c", i))
	}
	w.put("a", "")
	health := newHealth(t)
	script := strings.Replace(readsMany(`"c%d" % i`, "None"), "    print(", `    k8s.patch("cm", "other", {"data": {"v": str(len([cm for cm in found if cm]))}})
    k8s.get("cm", "other")
    k8s.get("cm", "", watch = True, missing_ok = True)
    print(`, 1)
	w.Apply(configMap("other", ""))
	command := w.command(script, health.flag())
	command.Token = w.account(`{apiGroups: [""], resources: [configmaps], verbs: [get, patch], resourceNames: [other]},
 {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch], resourceNames: [` + strings.Join(names, ", ") + "]}")
	kite := w.Start(command)
	kite.WaitOutput("sees []")
	health.await(t, "/readyz", 200, "")
	w.Apply(configMap(names[beyondFew-1], "v: one"))
	kite.WaitOutput(`sees ["one"]`)
	expect(t, "passes", kite.Count("sees"), 2)
	expect(t, "complaints", kite.Count("forbidden"), 0)
}

func TestGuestsOfACoverThatIsForbiddenLoseNoChange(t *testing.T) {
	for name, c := range map[string]struct {
		verbs     string
		fromStart bool
	}{
		"from the start":      {verbs: "list watch", fromStart: true},
		"only its watch":      {verbs: "watch", fromStart: true},
		"after it has worked": {verbs: "list watch"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.put("a", "")
			last, health, proxy := w.NewNamespace(), newHealth(t), w.NewProxy()
			var forbidden atomic.Bool
			forbidden.Store(c.fromStart)
			var events testenv.Gate
			events.Close()
			proxy.SetHook(func(x *testenv.Exchange) {
				switch {
				case x.Resource != "configmaps" || x.Namespace != "":
				case forbidden.Load() && strings.Contains(c.verbs, x.Verb):
					x.Fail(403)
				default:
					holdWatches(&events)(x)
				}
			})
			name := "for-" + w.Namespace
			kite := w.runVia(proxy, readsMany(`"`+name+`"`, fmt.Sprintf(`%q if i == %d else "absent-%%d" %% i`, last.Namespace, beyondFew-1)), health.flag())
			kite.WaitOutput("sees []")
			last.Apply(configMap(name, "v: one"))
			if !c.fromStart {
				forbidden.Store(true)
				proxy.ResetConnections()
			}
			kite.WaitOutput(`sees ["one"]`)
			health.await(t, "/readyz", 200, "")
			last.Patch("cm", name, "data: {v: two}")
			kite.WaitOutput(`sees ["two"]`)
			expect(t, "failed passes", kite.Count("ERROR"), 0)
		})
	}
}

func TestWatchedGetOfAKindThatCannotBeSelectedByName(t *testing.T) {
	w := newWorld(t)
	w.put("a", "")
	kite := w.runBehind(func(x *testenv.Exchange) {
		if x.Resource == "configmaps" && strings.Contains(x.URI, "fieldSelector") {
			x.Fail(400)
		}
	}, `k8s.control(KIND, reconcile = lambda obj: print("has", k8s.get("cm", "c", watch = True, missing_ok = True) != None))`)
	kite.WaitOutput("has False")
	w.Apply(configMap("unread", ""))
	w.Apply(configMap("c", ""))
	kite.WaitOutput("has True")
	expect(t, "passes", kite.Count("has "), 2)
	expect(t, "failed passes", kite.Count("ERROR"), 0)
}

func TestLongListsFollowChangesAndAreEachHandlersOwn(t *testing.T) {
	w := newWorld(t)
	const count = 40
	for i := range count {
		w.Apply(configMap(fmt.Sprintf("c%02d", i), "v: old", "labels: {listed: x}"))
	}
	w.put("a", "")
	kite := w.run(`
def describe():
    found = k8s.list("cm", labels = "listed", watch = True)
    names = [cm.metadata.name for cm in found]
    text = "%d %s %s" % (len(found), found[0].data.v, names == sorted(names))
    found[0].data["v"] = "edited"
    found.pop()
    return text

def reconcile(obj):
    print(describe(), "and", describe())
    if obj.spec.adds:
        k8s.apply(k8s.obj.config_map(name = "b", labels = {"listed": "x"}, data = {"v": "own"}))
        print("after the write", describe())

k8s.control(KIND, reconcile = reconcile)`)
	kite.WaitOutput("40 old True and 40 old True")
	w.Patch("cm", "c00", "data: {v: new}")
	kite.WaitOutput("40 new True and 40 new True")
	w.Delete("cm", "c00")
	kite.WaitOutput("39 old True and 39 old True")
	w.edit("a", "spec: {adds: true}")
	kite.WaitOutput("after the write 40 own True")
	expect(t, "lists without the own write", kite.Count("after the write 39"), 0)
}
