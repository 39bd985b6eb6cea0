package control_test

import (
	"bufio"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

const repeatsAnEvent = `
config = k8s.get("configmap", "settings")
names = set([k8s.event(config, "Checked", "All is well")["name"] for _ in range(95)])
print("names:", len(names))
`

func TestIdenticalEventsAreCountedAndPaced(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(configMap("settings", ""))
	kite := env.Run(repeatsAnEvent)
	kite.WaitExit(0)
	events := eventsOf(env, "Checked")
	expect(t, "events", len(events), 1)
	expect(t, "count", events[0].Int("count"), 25)
	expect(t, "output", kite.Stdout(), "names: 1\n")
}

func TestEventsNeedOnlyTheRightToCreate(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(configMap("settings", "") + `
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: script}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: script}, rules: [
  {apiGroups: [""], resources: [configmaps], verbs: [get]}, {apiGroups: [""], resources: [events], verbs: [create]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: script},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: script}, subjects: [{kind: ServiceAccount, name: script}]}`)
	testenv.Eventually(t, func() error {
		_, _, err := env.TryKubectl("", "auth", "can-i", "create", "events", "--as=system:serviceaccount:"+env.Namespace+":script")
		return err
	})
	command := env.Script(repeatsAnEvent)
	command.Token = env.Token("script")
	kite := env.Start(command)
	kite.WaitExit(0)
	expect(t, "events", len(eventsOf(env, "Checked")), 25)
	expectRequests(t, kite.Requests().Code(http.StatusForbidden), 1)
}

func TestDistinctEventsAreAllRecorded(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(configMap("settings", ""))
	env.Run(`
config = k8s.get("configmap", "settings")
[k8s.event(config, "Step", "Step %d" % i) for i in range(40)]
k8s.event(config, "Ste", "pStep 0")`).WaitExit(0)
	expect(t, "events", len(eventsOf(env, "Step")), 40)
	expect(t, "events whose words run together alike", len(eventsOf(env, "Ste")), 1)
}

func TestExpiredEventIsRecordedAnew(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(configMap("settings", ""))
	env.Run(`
config = k8s.get("configmap", "settings")
k8s.delete("event", k8s.event(config, "Checked", "All is well")["name"])
[k8s.event(config, "Checked", "All is well") for _ in range(2)]`).WaitExit(0)
	events := eventsOf(env, "Checked")
	expect(t, "events", len(events), 1)
	expect(t, "count", events[0].Int("count"), 2)
}

func TestPreviewShowsARepeatedEventOnce(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(configMap("settings", ""))
	kite := env.Run(repeatsAnEvent, "--dry-run")
	kite.WaitExit(0)
	expect(t, "events shown", kite.Count("event on ConfigMap"), 1)
	expect(t, "events stored", len(eventsOf(env, "Checked")), 0)
}

func TestListOutlivesItsContinueToken(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(configMap("a", "", "labels: {app: shop}"))
	env.Apply(configMap("b", "", "labels: {app: shop}"))
	command := env.Script(`print([c.metadata.name for c in k8s.list("configmaps", labels = "app=shop")])`)
	command.Proxy = env.NewProxy()
	command.Proxy.SetHook(func(x *testenv.Exchange) {
		if strings.Contains(x.URI, "continue=") {
			x.Fail(http.StatusGone)
		}
		x.HTTP.URL.RawQuery = strings.Replace(x.HTTP.URL.RawQuery, "limit=500", "limit=1", 1)
	})
	kite := env.Start(command)
	kite.WaitExit(0)
	expect(t, "output", kite.Stdout(), `["a", "b"]`+"\n")
}

var resourceVersions = regexp.MustCompile(`(resourceVersion(?:=|":"))(\w+)`)

// respell swaps digits and the letters a to j in each resource version of a text.
func respell(text string) string {
	const from, to = "0123456789abcdefghij", "abcdefghij0123456789"
	return resourceVersions.ReplaceAllStringFunc(text, func(match string) string {
		parts := resourceVersions.FindStringSubmatch(match)
		return parts[1] + strings.Map(func(r rune) rune { return rune(to[strings.IndexRune(from, r)]) }, parts[2])
	})
}

// letterVersions makes ConfigMaps look like a kind whose resource versions are no numbers.
// Its watch skips the result of kite's first write, as a watch does when it has to list again.
func letterVersions(x *testenv.Exchange) {
	if x.Resource != "configmaps" {
		return
	}
	x.HTTP.URL.RawQuery = respell(x.HTTP.URL.RawQuery)
	x.HTTP.Body = io.NopCloser(strings.NewReader(respell(x.Body())))
	x.ForwardThen(func(reply *http.Response) {
		original := reply.Body
		respelt, into := io.Pipe()
		reply.Body = respelt
		go func() {
			defer func() { _ = original.Close() }()
			lines := bufio.NewScanner(original)
			for lines.Scan() {
				if x.Verb != "watch" || !strings.Contains(lines.Text(), `{"seen":"first","step":"first"}`) {
					_, _ = io.WriteString(into, respell(lines.Text())+"\n")
				}
			}
			_ = into.CloseWithError(lines.Err())
		}()
	})
}

func TestVersionsThatAreNoNumbersFreezeNothing(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(configMap("settings", "step: first", "labels: {app: shop}"))
	command := env.Script(`
def reconcile(config):
    k8s.patch(config, {"data": {"seen": config.data.step}})
    print("version is a number:", config.metadata.resourceVersion.isdigit())

k8s.control("configmaps", reconcile = reconcile, labels = "app=shop")`)
	command.Proxy = env.NewProxy()
	command.Proxy.SetHook(letterVersions)
	kite := env.Start(command)
	kite.WaitOutput("version is a number: False")
	for _, step := range []string{"second", "third"} {
		env.Patch("configmap", "settings", "data: {step: "+step+"}")
		env.WaitFor("configmap", "settings", "data.seen", step)
	}
}

func TestWatchOfAKindThatHasNoWatch(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	kite := env.Run(`print([e["type"] for e in k8s.watch("componentstatuses", timeout = "3s") if e["object"]["metadata"]["name"] == "etcd-0"])`)
	kite.WaitExit(0)
	expect(t, "output", kite.Stdout(), `["ADDED"]`+"\n")
	expectRequests(t, kite.Requests().Verb("watch"), 0)
}
