package testenv_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const configMap = `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {team: x}}, data: {k: "0"}}`

func configMaps(env *testenv.Env, id *testenv.Identity) dynamic.ResourceInterface {
	return dynamic.NewForConfigOrDie(id.Config).Resource(schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}).Namespace(env.Namespace)
}

func set(ctx context.Context, client dynamic.ResourceInterface, value string, dryRun ...string) error {
	_, err := client.Patch(ctx, "a", types.MergePatchType, fmt.Appendf(nil, `{"data":{"k":%q}}`, value), metav1.PatchOptions{DryRun: dryRun})
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestObjects(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply("# only a comment\n---\n" + configMap + "\n---\n")
	env.Patch("ConfigMap", "a", `data: {k: "1"}`)
	env.Patch("cm", "a", `[{op: add, path: /data/j, value: "2"}]`)
	must(t, testenv.Equal("data", env.Get("configmaps", "a").Get("data"), `{"j":"2","k":"1"}`))
	must(t, testenv.Equal("matches", len(env.List("cm", "team=x")), 1))
	must(t, testenv.Equal("kubectl's output", env.Kubectl("get", "cm", "-l", "team", "-o", "name"), "configmap/a\n"))
	must(t, testenv.Equal("existence elsewhere", env.NewNamespace().Exists("cm", "a"), false))
	env.Delete("cm", "a")
	env.WaitGone("cm", "a")
}

func TestCleanupGetsPastFinalizers(t *testing.T) {
	t.Parallel()
	var namespace string
	t.Run("leaves an object with a finalizer", func(t *testing.T) {
		env := testenv.New(t)
		namespace = env.Namespace
		env.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, finalizers: [example.com/hold]}}`)
	})
	testenv.New(t).WaitGone("namespace", namespace)
}

func TestGarbageCollectorLearnsOfNewKinds(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	crd := env.InstallCRD("Widget")
	owner := env.Apply(fmt.Sprintf(`{apiVersion: %s, kind: Widget, metadata: {name: w}}`, crd.APIVersion))
	env.Patch(crd.Name, "w", `status: {size: 3}`, "status")
	env.WaitFor(crd.Name, "w", "status.size", 3)
	env.Apply(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: child, ownerReferences: [{apiVersion: %s, kind: Widget, name: w, uid: %q}]}}`,
		crd.APIVersion, owner.Str("metadata.uid")))
	env.Delete(crd.Name, "w")
	env.WaitGone("cm", "child")
}

func TestRequestsAreThoseOfOneIdentity(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(configMap)
	id := env.NewIdentity()
	client := configMaps(env, id)
	must(t, set(t.Context(), configMaps(env, env.NewIdentity()), "other"))
	must(t, set(t.Context(), client, "1"))
	must(t, set(t.Context(), client, "2", metav1.DryRunAll))
	must(t, client.Delete(t.Context(), "a", metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}))
	_, _ = client.Get(t.Context(), "absent", metav1.GetOptions{})
	events, err := client.Watch(t.Context(), metav1.ListOptions{})
	must(t, err)
	defer events.Stop()

	var got []string
	for _, r := range id.Requests().Resource("configmaps") {
		got = append(got, fmt.Sprintln(r.Verb, r.Name, r.Code, r.DryRun, r.Namespace == env.Namespace))
	}
	must(t, testenv.Equal("requests", strings.Join(got, ""),
		"patch a 200 false true\npatch a 200 true true\ndelete a 200 true true\nget absent 404 false true\nwatch  200 false true\n"))
	must(t, testenv.Equal("writes", len(id.Requests().Writes()), 1))
}

func TestProxyInterferesWithWrites(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(configMap)
	proxy := env.NewProxy()
	id := proxy.NewIdentity()
	client := configMaps(env, id)
	stalled, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	proxy.SetHook(func(x *testenv.Exchange) {
		if x.Verb != "patch" || x.Resource != "configmaps" || x.Namespace != env.Namespace || x.Name != "a" {
			t.Errorf("the hook was given %+v", x.Request)
		}
		switch body := x.Body(); {
		case strings.Contains(body, "refused"):
			x.Fail(http.StatusConflict)
		case strings.Contains(body, "reset"):
			x.Reset()
		case strings.Contains(body, "stalled"):
			giveUp()
			x.Stall()
		case strings.Contains(body, "lost"):
			x.ForwardAndDropReply()
		}
	})
	must(t, set(t.Context(), client, "plain"))
	must(t, testenv.Equal("a conflict", apierrors.IsConflict(set(t.Context(), client, "refused")), true))
	for value, ctx := range map[string]context.Context{"reset": t.Context(), "stalled": stalled, "lost": t.Context()} {
		if set(ctx, client, value) == nil {
			t.Errorf("the %s request succeeded", value)
		}
	}
	must(t, testenv.Equal("the value", env.Get("cm", "a").Str("data.k"), "lost"))
	testenv.Eventually(t, func() error { return testenv.Equal("writes", len(id.Requests().Writes()), 2) })
}

func TestProxyInterferesWithWatches(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	proxy := env.NewProxy()
	var gate testenv.Gate
	gate.Close()
	held := make(chan struct{}, 3)
	proxy.SetHook(func(x *testenv.Exchange) {
		x.ForwardEvents(func(event testenv.Object) bool {
			held <- struct{}{}
			x.Await(&gate)
			return event.Str("object.data.k") != "dropped"
		})
	})
	events, err := configMaps(env, proxy.NewIdentity()).Watch(t.Context(), metav1.ListOptions{LabelSelector: "team"})
	must(t, err)
	defer events.Stop()
	env.Apply(configMap)
	env.Patch("cm", "a", `data: {k: dropped}`)
	env.Patch("cm", "a", `data: {k: last}`)
	<-held
	select {
	case event := <-events.ResultChan():
		t.Fatalf("an event passed the closed gate: %v", event)
	default:
	}
	gate.Open()
	for _, want := range []string{"0", "last"} {
		got, _, _ := unstructured.NestedString((<-events.ResultChan()).Object.(*unstructured.Unstructured).Object, "data", "k")
		must(t, testenv.Equal("the event's value", got, want))
	}
	proxy.ResetConnections()
	if event, open := <-events.ResultChan(); open && event.Type != watch.Error {
		t.Errorf("the watch outlived its connection: %v", event)
	}
}

func TestStalledConnectionsCarryNothing(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(configMap)
	proxy := env.NewProxy()
	client := configMaps(env, proxy.NewIdentity())
	must(t, set(t.Context(), client, "before"))
	proxy.StallConnections()
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if set(ctx, client, "after") == nil || ctx.Err() == nil {
		t.Error("the request did not hang")
	}
	must(t, testenv.Equal("the value", env.Get("cm", "a").Str("data.k"), "before"))
}

func TestPrivateClusterRestarts(t *testing.T) {
	t.Parallel()
	env := testenv.NewPrivate(t, testenv.APIServerOnly)
	env.Apply(configMap)
	id := env.NewIdentity()
	client := configMaps(env.Env, id)
	must(t, set(t.Context(), client, "before"))
	testenv.Eventually(t, func() error { return testenv.Equal("writes", len(id.Requests().Writes()), 1) })
	env.StopAPIServer()
	if set(t.Context(), client, "down") == nil {
		t.Error("the stopped server took a write")
	}
	env.StartAPIServer()
	must(t, set(t.Context(), client, "after"))
	must(t, testenv.Equal("writes", len(id.Requests().Writes()), 2))
}
