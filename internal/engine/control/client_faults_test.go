package control_test

import (
	"net/http"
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

func TestWatchOfAKindThatHasNoWatch(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	kite := env.Run(`print([e["type"] for e in k8s.watch("componentstatuses", timeout = "3s") if e["object"]["metadata"]["name"] == "etcd-0"])`)
	kite.WaitExit(0)
	expect(t, "output", kite.Stdout(), `["ADDED"]`+"\n")
	expectRequests(t, kite.Requests().Verb("watch"), 0)
}
