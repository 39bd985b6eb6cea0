package control_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"kite/internal/kube"
	"kite/internal/testing/testenv"
)

// siteOperator has every step that a pass can have. Its ledger stands for
// something outside the cluster, which only finalize removes. It never polls,
// so a lost event stays lost.
const siteOperator = `
def ledger(site):
    return "%s-ledger-%d" % (site.metadata.name, site.spec.life)

def reconcile(site):
    print("pass", site.metadata.name, site.metadata.annotations.get("nudge"))
    if not k8s.get("cm", ledger(site), missing_ok = True):
        k8s.apply(k8s.obj.config_map(name = ledger(site)))
    return {"status": {"rev": site.spec.rev}, "children": [
        {"kind": kind, "metadata": {"name": site.metadata.name + "-" + name, "annotations": {"rev": str(site.spec.rev)}}}
        for kind, name in [part.split("/") for part in site.spec.parts]
    ]}

def finalize(site):
    result = k8s.try_delete("cm", ledger(site))
    if not result.ok and result.reason != "NotFound":
        fail(result.error)

k8s.control(KIND, reconcile = reconcile, finalize = finalize, finalizer = "example.com/ours", finalize_on_release = True,
    labels = "!ignored", watch_fields = ["metadata.annotations.nudge"], backoff = var_str("backoff", "20ms"),
    workers = var_int("workers", 2), leader_election = var_bool("elect", False))`

const (
	ourFinalizer     = "example.com/ours"
	foreignFinalizer = "example.com/foreign"
)

// Sites are shared by all tests, since the garbage collector is slow to learn of a kind.
var siteCRD = testenv.CRD{Name: "sites.faults.kite.test", Group: "faults.kite.test", APIVersion: "faults.kite.test/v1", Kind: "Site"}

func installSites(t *testing.T, env *testenv.Env) {
	if !env.Exists("crd", siteCRD.Name) {
		env.Apply(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s},
  spec: {group: %s, scope: Namespaced, names: {plural: sites, kind: Site}, versions: [{name: v1, served: true, storage: true,
    subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, siteCRD.Name, siteCRD.Group))
	}
	testenv.Eventually(t, func() error {
		_, err := env.TryGet(siteCRD.Name, "absent")
		return testenv.Equal("the kind is served", err != nil && strings.Contains(err.Error(), `"absent" not found`), true)
	})
}

// A site is what a test has asked of siteOperator.
type site struct {
	uid       string
	life, rev int
	// parts are children, as "Kind/suffix".
	parts []string
	// held says that it has a foreign finalizer.
	ignored, held, deleted bool
}

func (s *site) active() bool { return !s.ignored && !s.deleted }

// A model changes a namespace, and knows what siteOperator must make of it.
type model struct {
	world
	t     *testing.T
	proxy *testenv.Proxy
	kite  *testenv.Process
	lives int
	sites map[string]*site
	// foreign gives the resource version of each object that kite must not touch, by "Kind/name".
	foreign map[string]string
	// abandoned holds the ledgers of sites whose finalizer was taken off by force.
	abandoned map[string]bool
	// collected says to wait for the garbage collector, too.
	collected bool
}

func newModel(t *testing.T, env *testenv.Env) *model {
	installSites(t, env)
	return &model{
		world: world{env, siteCRD}, t: t, proxy: env.NewProxy(),
		sites: map[string]*site{}, foreign: map[string]string{}, abandoned: map[string]bool{},
	}
}

// start runs the operator behind the proxy, and waits until it watches.
func (m *model) start(args ...string) {
	m.kite = m.runVia(m.proxy, siteOperator, args...)
}

func (m *model) create(name string, parts ...string) {
	m.lives++
	m.sites[name] = &site{life: m.lives}
	m.change(name, parts...)
}

func (m *model) change(name string, parts ...string) {
	s := m.sites[name]
	s.rev, s.parts = s.rev+1, parts
	m.save(name)
}

func (m *model) save(name string) {
	s := m.sites[name]
	var metadata []string
	if s.ignored {
		metadata = append(metadata, "labels: {ignored: x}")
	}
	if s.held {
		metadata = append(metadata, "finalizers: ["+foreignFinalizer+"]")
	}
	s.uid = m.put(name, fmt.Sprintf("life: %d, rev: %d, parts: [%s]", s.life, s.rev, strings.Join(s.parts, ", ")), metadata...).Str("metadata.uid")
}

func (m *model) remove(name string) {
	m.sites[name].deleted = true
	m.Delete(m.crd.Name, name)
}

func (w world) deleteIfPresent(t *testing.T, kind, name string) {
	t.Helper()
	if err := w.TryDelete(kind, name); kube.IgnoreNotFound(err) != nil {
		t.Fatal(err)
	}
}

func ledgerOf(name string, s *site) string {
	return fmt.Sprintf("ConfigMap/%s-ledger-%d", name, s.life)
}

func childOf(name, part string) string { return strings.Replace(part, "/", "/"+name+"-", 1) }

// converge waits until the cluster is as the model says.
func (m *model) converge() {
	m.t.Helper()
	testenv.Eventually(m.t, m.differences)
}

// differences compares the namespace with the model.
func (m *model) differences() error {
	found := map[string]testenv.Object{}
	for _, kind := range []string{m.crd.Name, "cm", "secret"} {
		for _, obj := range m.List(kind) {
			found[obj.Str("kind")+"/"+obj.Name()] = obj
		}
	}
	var problems []error
	// take checks an object, given pairs of path and value, and marks it as explained.
	take := func(id string, want ...any) {
		obj, ok := found[id]
		delete(found, id)
		if !ok {
			problems = append(problems, fmt.Errorf("%s is missing", id))
			return
		}
		for pair := range slices.Chunk(want, 2) {
			problems = append(problems, testenv.Equal(fmt.Sprint(pair[0], " of ", id), obj.Str(pair[0].(string)), pair[1]))
		}
	}
	const owner = "metadata.ownerReferences.0.uid"
	active := map[string]bool{} // by UID, for the sites that exist
	for name, s := range m.sites {
		if s.deleted && !s.held {
			continue
		}
		active[s.uid] = s.active()
		finalizer := func(name string, present bool) []any {
			return []any{fmt.Sprintf("metadata.finalizers.#(==%q)", name), map[bool]string{true: name}[present]}
		}
		want := slices.Concat(finalizer(ourFinalizer, s.active()), finalizer(foreignFinalizer, s.held))
		if s.active() {
			want = append(want, "status.rev", s.rev, readyStatus, "True")
			take(ledgerOf(name, s))
			for _, part := range s.parts {
				take(childOf(name, part), "metadata.annotations.rev", s.rev, owner, s.uid)
			}
		}
		take(m.crd.Kind+"/"+name, want...)
	}
	for id, version := range m.foreign {
		take(id, "metadata.resourceVersion", version)
	}
	for _, id := range slices.Sorted(maps.Keys(found)) {
		isActive, exists := active[found[id].Str(owner)]
		switch {
		case id == "ConfigMap/kube-root-ca.crt", m.abandoned[id]:
		case exists && !isActive: // the children of a released or terminating site stay
		case found[id].Has(owner) && !exists && !m.collected:
		default:
			problems = append(problems, fmt.Errorf("%s should not exist: %s", id, found[id].Get("metadata.{finalizers,ownerReferences}")))
		}
	}
	return errors.Join(problems...)
}

// lifeCycle takes a site through every step of a pass.
func (m *model) lifeCycle(name string) {
	m.t.Helper()
	m.create(name, "ConfigMap/a", "Secret/b")
	m.converge()
	m.change(name, "ConfigMap/a", "ConfigMap/c")
	m.converge()
	m.Delete("cm", name+"-a")
	m.converge()
	m.remove(name)
	m.converge()
}
