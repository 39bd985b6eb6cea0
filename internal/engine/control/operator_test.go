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
// so a lost event stays lost. Under the name "annex" it is a second script on
// the same sites, with the same finalizer, which makes the parts called x.
const siteOperator = `
NAME = var_str("name", "script")

def ledger(site):
    return "%s-%s-%d" % (site.metadata.name, {"script": "ledger"}.get(NAME, NAME), site.spec.life)

def reconcile(site):
    print("pass", site.metadata.name, site.metadata.annotations.get("nudge"))
    if not k8s.get("cm", ledger(site), missing_ok = True):
        k8s.apply(k8s.obj.config_map(name = ledger(site)))
    parts = [part for part in site.spec.parts if part.endswith("/x") == (NAME == "annex")]
    report = {"rev": site.spec.rev, "parts": parts}
    if var_bool("look"):
        live = {child.kind + "/" + child.metadata.name[len(site.metadata.name) + 1:]: child for child in k8s.children(site)}
        report["saw"] = {part: live[part].metadata.resourceVersion for part in parts if part in live}
    return {"status": {NAME: report}, "children": [
        {"kind": kind, "metadata": {"name": site.metadata.name + "-" + name, "annotations": {"rev": str(site.spec.rev)}}}
        for kind, name in [part.split("/") for part in parts]
    ]}

def finalize(site):
    result = k8s.try_delete("cm", ledger(site))
    if not result.ok and result.reason != "NotFound":
        fail(result.error)

k8s.control(KIND, reconcile = reconcile, finalize = finalize, finalizer = "example.com/ours", finalize_on_release = True,
    name = NAME, labels = var_str("labels", "!ignored"), release_from = var_list("from"),
    watch_fields = ["metadata.annotations.nudge"], backoff = var_str("backoff", "20ms"),
    workers = var_int("workers", 2), leader_election = var_bool("elect", False) or None, shards = var_int("shards", 0) or None)`

const (
	ourFinalizer     = "example.com/ours"
	foreignFinalizer = "example.com/foreign"
)

// These kinds are shared by all tests, since the garbage collector is slow to learn of one.
// A Pump is a child that is healthy unless its status says otherwise.
var (
	siteCRD = testenv.CRD{Name: "sites.faults.kite.test", Group: "faults.kite.test", APIVersion: "faults.kite.test/v1", Kind: "Site"}
	pumpCRD = testenv.CRD{Name: "pumps.faults.kite.test", Group: "faults.kite.test", APIVersion: "faults.kite.test/v1", Kind: "Pump"}
)

func installSites(t *testing.T, env *testenv.Env) {
	installShared(t, env, siteCRD)
	installShared(t, env, pumpCRD)
}

func installShared(t *testing.T, env *testenv.Env, crd testenv.CRD) {
	if !env.Exists("crd", crd.Name) {
		env.Apply(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s},
  spec: {group: %s, scope: Namespaced, names: {plural: %s, kind: %s}, versions: [{name: v1, served: true, storage: true,
    subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
			crd.Name, crd.Group, strings.TrimSuffix(crd.Name, "."+crd.Group), crd.Kind))
	}
	testenv.Eventually(t, func() error {
		_, err := env.TryGet(crd.Name, "absent")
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
	// parked is a label that only the narrow selector leaves out, and narrow says that this is the one in use.
	parked   bool
	narrow   *bool
	restored bool
}

func (s *site) active() bool {
	leftOut := s.ignored || s.parked && *s.narrow
	return !leftOut && !s.deleted
}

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
	// guests gives the owner's UID for those of them that a site controls, and that go with it.
	guests map[string]string
	// abandoned holds the ledgers of sites whose finalizer was taken off by force.
	abandoned map[string]bool
	// restored holds children that came from a backup. They have no owner unless a script has returned them since.
	restored map[string]bool
	// scripts has the names under which siteOperator runs.
	scripts []string
	narrow  bool
	// collected says to wait for the garbage collector, too.
	collected bool
}

func newModel(t *testing.T, env *testenv.Env) *model {
	installSites(t, env)
	return &model{
		world: world{env, siteCRD}, t: t, proxy: env.NewProxy(),
		sites: map[string]*site{}, foreign: map[string]string{}, guests: map[string]string{},
		abandoned: map[string]bool{}, restored: map[string]bool{}, scripts: []string{"script"},
	}
}

// start runs the operator behind the proxy, and waits until it watches.
func (m *model) start(args ...string) {
	m.kite = m.runVia(m.proxy, siteOperator, args...)
}

func (m *model) create(name string, parts ...string) {
	m.lives++
	m.sites[name] = &site{life: m.lives, narrow: &m.narrow}
	m.change(name, parts...)
}

func (m *model) change(name string, parts ...string) {
	s := m.sites[name]
	s.rev, s.parts = s.rev+1, parts
	m.save(name)
}

func (m *model) save(name string) {
	s := m.sites[name]
	var metadata, labels []string
	if s.ignored {
		labels = append(labels, "ignored: x")
	}
	if s.parked {
		labels = append(labels, "parked: x")
	}
	if len(labels) > 0 {
		metadata = append(metadata, "labels: {"+strings.Join(labels, ", ")+"}")
	}
	if s.held {
		metadata = append(metadata, "finalizers: ["+foreignFinalizer+"]")
	}
	s.uid = m.put(name, s.spec(), metadata...).Str("metadata.uid")
}

func (s *site) spec() string {
	return fmt.Sprintf("life: %d, rev: %d, parts: [%s]", s.life, s.rev, strings.Join(s.parts, ", "))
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

func ledgerOf(name, script string, s *site) string {
	if script == "script" {
		script = "ledger"
	}
	return fmt.Sprintf("ConfigMap/%s-%s-%d", name, script, s.life)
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
	for _, kind := range []string{m.crd.Name, pumpCRD.Name, "cm", "secret"} {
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
			ready := "True"
			for _, part := range s.parts {
				if found[childOf(name, part)].Str(readyStatus) == "False" {
					ready = "False"
				}
				take(childOf(name, part), "metadata.annotations.rev", s.rev, owner, s.uid)
			}
			want = append(want, readyStatus, ready, "status.observedGeneration", found[m.crd.Kind+"/"+name].Str("metadata.generation"))
			for _, script := range m.scripts {
				want = append(want, "status."+script+".rev", s.rev, `metadata.annotations.kite/finalizer\.`+script, ourFinalizer)
				take(ledgerOf(name, script, s))
			}
		}
		take(m.crd.Kind+"/"+name, want...)
	}
	for id, version := range m.foreign {
		host, isGuest := m.guests[id]
		if _, hostExists := active[host]; hostExists || !isGuest {
			take(id, "metadata.resourceVersion", version)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(found)) {
		isActive, exists := active[found[id].Str(owner)]
		switch {
		case id == "ConfigMap/kube-root-ca.crt", m.abandoned[id], m.restored[id] && !found[id].Has(owner):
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
