package generator_test

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"kite/internal/karta"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/internal/testing/testenv"
)

// A grant is one verb of one rule.
type grant struct {
	role, rule testenv.Object
	verb       string
	// path leads to the verb within the role, as in a JSON patch.
	path string
}

func (in *installation) grants() (all []grant) {
	for _, role := range in.objects {
		for i, rule := range role.Get("rules").Array() {
			for k, verb := range rule.Get("verbs").Array() {
				all = append(all, grant{role, testenv.Object{Result: rule}, verb.Str, fmt.Sprintf("/rules/%d/verbs/%d", i, k)})
			}
		}
	}
	return all
}

func (g grant) String() string {
	return fmt.Sprintf("%s of %s in %q", g.verb, g.rule.Raw, g.role.Str("metadata.namespace"))
}

// isForOwners and isForBindings tell the grants that no request names. The server asks for them while it handles another.
func (g grant) isForOwners() bool   { return strings.HasSuffix(g.rule.Str("resources.0"), "/finalizers") }
func (g grant) isForBindings() bool { return g.verb == "bind" }

// isSecondLook tells a get on what the script watches, other than children. kite makes it after
// a write that lost a race, which a job cannot bring about, and it shows nothing that list does not.
func (g grant) isSecondLook() bool {
	verbs := g.rule.Get("verbs").Raw
	return g.verb == "get" && strings.Contains(verbs, `"list"`) && !strings.Contains(verbs, `"create"`)
}

// isOutOfReach tells a grant on a workload of a kind that the job does not have.
func (g grant) isOutOfReach(j job) bool {
	resource := g.rule.Str("resources.0")
	return awaitsAnOperator(g.rule) ||
		j.saved != nil && g.verb == "patch" && resource != "events" && !slices.Contains(j.saved, resource)
}

// usesIn returns the requests that the grant allows.
func (g grant) usesIn(requests testenv.Requests) (uses testenv.Requests) {
	for _, r := range requests {
		if g.verb == "create" && r.Verb == "patch" && r.Code == http.StatusCreated {
			r.Verb = "create" // an apply needs both
		}
		if r.Verb == g.verb && r.Group == g.rule.Str("apiGroups.0") &&
			strings.TrimSuffix(r.Resource+"/"+r.Subresource, "/") == g.rule.Str("resources.0") &&
			slices.Contains([]string{"", r.Namespace}, g.role.Str("metadata.namespace")) &&
			slices.Contains([]string{"", r.Name}, g.rule.Str("resourceNames.0")) {
			uses = append(uses, r)
		}
	}
	return uses
}

// checkRights does a job under the generated rights. It then takes each verb away in
// turn, and the server must refuse something that the job did.
func checkRights(t *testing.T, in *installation, j job) {
	in.env = in.env.For(t)
	in.env.WaitFor("deployment", in.name, "status.availableReplicas", 1)
	if j.parent != "" {
		in.awaitOwnerCheck(t, j.parent)
	}
	if slices.ContainsFunc(in.grants(), func(g grant) bool { return g.rule.Str("resources.0") == karta.DefinitionResource.Resource }) {
		in.env.Apply(karta.CRD()) // without it there is nothing to watch
		in.env.Kubectl("wait", "--for=condition=Established", "crd/"+karta.DefinitionResource.GroupResource().String())
	}
	var flags []string
	if j.prepare != nil {
		flags = j.prepare(t, in)
	}
	kite := in.start(t, flags...)
	j.do(t, in.env.NewNamespace(), kite)
	var requests testenv.Requests
	testenv.Eventually(t, func() (unused error) {
		// The log lags a little behind the job.
		requests = kite.Requests()
		for _, g := range in.grants() {
			if !g.isForOwners() && !g.isForBindings() && !g.isSecondLook() && !g.isOutOfReach(j) && len(g.usesIn(requests)) == 0 {
				unused = errors.Join(unused, fmt.Errorf("the job has not used %s", g))
			}
		}
		return unused
	})
	if refused := requests.Code(http.StatusForbidden); len(refused) > 0 {
		t.Fatalf("refused:\n%s", refused)
	}

	for _, g := range in.grants() {
		switch uses := g.usesIn(requests); {
		case g.isForBindings():
			in.without(g, func() { in.awaitBind(t, g.rule.Str("resourceNames.0"), false) })
		case g.isForOwners() && j.parent != "":
			in.without(g, func() {
				owner := filepath.Dir(g.rule.Str("resources.0"))
				in.awaitRefusal(t, g, testenv.Requests{{Verb: g.verb, Group: g.rule.Str("apiGroups.0"), Resource: owner, Subresource: "finalizers"}})
				in.env.NewNamespace().Apply(j.parent)
				kite.WaitOutput("cannot set blockOwnerDeletion")
			})
		case len(uses) > 0:
			in.without(g, func() { in.awaitRefusal(t, g, uses) })
		}
	}
}

// without takes a grant away while check runs.
func (in *installation) without(g grant, check func()) {
	setVerb := func(verb string) {
		in.env.In(g.role.Str("metadata.namespace")).Patch(g.role.Str("kind"), g.role.Name(),
			fmt.Sprintf(`[{"op":"replace","path":%q,"value":%q}]`, g.path, verb))
	}
	setVerb("none")
	check()
	setVerb(g.verb)
}

func (in *installation) awaitRefusal(t *testing.T, g grant, uses testenv.Requests) {
	testenv.Eventually(t, func() error {
		if !slices.ContainsFunc(uses, func(r testenv.Request) bool { return !in.allowed(t, r) }) {
			return fmt.Errorf("the job does not need %s", g)
		}
		return nil
	})
}

// awaitBind waits until the server lets the ServiceAccount bind a ClusterRole, or refuses that as an escalation.
func (in *installation) awaitBind(t *testing.T, role string, allowed bool) {
	t.Helper()
	testenv.Eventually(t, func() error {
		_, stderr, err := in.env.TryKubectl("", "create", "rolebinding", "trial", "--clusterrole", role, "--group=team", "--dry-run=server", "--as", in.user())
		if allowed {
			return err
		}
		return testenv.Equal("binding "+role+" is refused: "+stderr, strings.Contains(stderr, "permissions not currently held"), true)
	})
}

func TestTenantOperatorBindsEditAndNotClusterAdmin(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	p := generate(t, filepath.Join(testenv.Root(), "examples", "tenant-operator"), "--controller=tenant-operator.star", "--image=kite", "-n", env.Namespace)
	p.WaitExit(0)
	// Another test installs the CRD, which comes first.
	_, stream, _ := strings.Cut(p.Stdout(), "---\n")
	in := applyStream(t, env, stream)
	in.awaitBind(t, "edit", true)
	in.awaitBind(t, "cluster-admin", false)
	in.awaitBind(t, "admin", false)
}

const controllerLabel = "metadata.labels." + kube.ControllerLabel

// warnings counts the events that the jobs provoke, with their repeats.
func warnings(env *testenv.Env) (count int) {
	for _, event := range env.List("events") {
		if slices.Contains([]string{"ChildConflict", "InvalidTTL"}, event.Str("reason")) {
			count += event.Int("count")
		}
	}
	return count
}

func waitWarnings(t *testing.T, env *testenv.Env, least int) {
	t.Helper()
	testenv.Eventually(t, func() error { return testenv.Equal(fmt.Sprint(least, " warnings"), warnings(env) >= least, true) })
}

// conflicts makes a child someone else's until kite has reported that, and then lets kite make it again.
func conflicts(t *testing.T, parents, children *testenv.Env, kind, name string) {
	t.Helper()
	awaitChild := func() {
		testenv.Eventually(t, func() error {
			child, err := children.TryGet(kind, name)
			return errors.Join(err, testenv.Equal(kind+" is a child", child.Has(controllerLabel), true))
		})
	}
	awaitChild()
	before := warnings(parents)
	children.Patch(kind, name, `{metadata: {labels: {kite/controller: another}, annotations: null, ownerReferences: null}}`)
	waitWarnings(t, parents, before+1)
	children.Delete(kind, name)
	awaitChild()
}

// repairs takes the label off each child, so that kite has to get it and patch it.
func repairs(env *testenv.Env, name string, kinds ...string) {
	for _, kind := range kinds {
		controller := env.WaitExists(kind, name).Str(controllerLabel)
		env.Patch(kind, name, `{metadata: {labels: {`+kube.ControllerLabel+`: null}}}`)
		env.WaitFor(kind, name, controllerLabel, controller)
	}
}

// repairsAndPrunes also leaves a copy of each child as an earlier version of the script would have, and sees it go.
func repairsAndPrunes(t *testing.T, env *testenv.Env, name string, kinds ...string) {
	t.Helper()
	repairs(env, name, kinds...)
	for _, kind := range kinds {
		child := env.Get(kind, name)
		leftover := rawjson.Set(child.Get("{apiVersion,kind,spec}").Raw, "metadata", child.Get("metadata.{labels,annotations,ownerReferences}").Raw)
		leftover = rawjson.Set(leftover, "metadata.name", rawjson.Quote(name+"-old"))
		if gjson.Get(leftover, "spec.clusterIP").Exists() {
			leftover = rawjson.Delete(rawjson.Delete(leftover, "spec.clusterIP"), "spec.clusterIPs")
		}
		if _, _, err := env.TryKubectl(leftover, "apply", "--server-side", "--field-manager", kube.DefaultManager, "-f", "-"); err != nil {
			t.Fatal(err)
		}
		env.WaitGone(kind, name+"-old")
	}
}
