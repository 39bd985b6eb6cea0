package control_test

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more can run than there are cores. The command line overrides this.
	_ = flag.Set("test.parallel", strconv.Itoa(max(8, runtime.GOMAXPROCS(0))))
	testenv.Main(m)
}

const (
	readyStatus  = `status.conditions.#(type=="Ready").status`
	readyReason  = `status.conditions.#(type=="Ready").reason`
	readyMessage = `status.conditions.#(type=="Ready").message`
)

// A world is a namespace with a custom kind of its own, which scripts know as KIND.
type world struct {
	*testenv.Env
	crd testenv.CRD
}

func newWorld(t *testing.T) world {
	t.Parallel()
	env := testenv.New(t)
	return world{env, env.InstallCRD("Widget")}
}

func (w world) command(script string, args ...string) testenv.Command {
	return w.Script(strings.ReplaceAll(script, "KIND", `"`+w.crd.Name+`"`), args...)
}

// run starts a controller and waits until it watches.
func (w world) run(script string, args ...string) *testenv.Process {
	kite := w.Start(w.command(script, args...))
	kite.WaitOutput("watching")
	return kite
}

// put creates or replaces a Widget; fields is the inside of a YAML flow mapping.
func (w world) put(name, spec string, metadata ...string) testenv.Object {
	return w.Apply(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {%s}, spec: {%s}}",
		w.crd.APIVersion, w.crd.Kind, strings.Join(append(metadata, "name: "+name), ", "), spec))
}

func (w world) edit(name, patch string, subresource ...string) {
	w.Patch(w.crd.Name, name, patch, subresource...)
}

func (w world) await(name, path string, want any) testenv.Object {
	return w.WaitFor(w.crd.Name, name, path, want)
}

func deployment(name string, replicas int) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {replicas: %d, selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: main, image: example}]}}}}`, name, replicas)
}

func configMap(name, data string, metadata ...string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {%s}, data: {%s}}", strings.Join(append(metadata, "name: "+name), ", "), data)
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if err := testenv.Equal(what, got, want); err != nil {
		t.Error(err)
	}
}

// expectRequests checks how many requests there are, and shows them if it is another number.
func expectRequests(t *testing.T, requests testenv.Requests, want int) {
	t.Helper()
	if len(requests) != want {
		t.Errorf("got %d requests, want %d:\n%s", len(requests), want, requests)
	}
}

func exceptLeases(requests testenv.Requests) testenv.Requests {
	return requests.Where(func(r testenv.Request) bool { return r.Resource != "leases" })
}

func eventsOf(env *testenv.Env, reason string) (found []testenv.Object) {
	for _, event := range env.List("events") {
		if event.Str("reason") == reason {
			found = append(found, event)
		}
	}
	return found
}

func awaitEvents(t *testing.T, env *testenv.Env, reason string, n int) []testenv.Object {
	t.Helper()
	testenv.Eventually(t, func() error { return testenv.Equal(reason+" events", len(eventsOf(env, reason)), n) })
	return eventsOf(env, reason)
}

// A health is the address of a process's health server.
type health string

func newHealth(t *testing.T) health { return health(fmt.Sprint("127.0.0.1:", testenv.FreePort(t))) }

func (h health) flag() string { return "--health-address=" + string(h) }

// await waits for a reply with the code whose body has the text.
func (h health) await(t *testing.T, path string, code int, text string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+string(h)+path, nil)
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer func() { _ = reply.Body.Close() }()
		body, _ := io.ReadAll(reply.Body)
		if reply.StatusCode != code || !strings.Contains(string(body), text) {
			return fmt.Errorf("%s answers %d %q, want %d with %q", path, reply.StatusCode, body, code, text)
		}
		return nil
	})
}
