package admission_test

import (
	"encoding/base64"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"kite/internal/engine/admission"
	"kite/internal/testing/testenv"
)

func TestResults(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.start(`
VERDICTS = {
    "none": None, "true": True, "text": {"allowed": "yes"}, "number": {"allowed": False, "message": 3},
    "warnings": {"allowed": True, "warnings": [3]}, "denied": {"allowed": False, "message": "no"},
}

def mutate(obj):
    name = obj.metadata.name
    if name == "label":
        obj.metadata.labels["a/b~c"] = "1"
    return {"nothing": None, "verdict": {"allowed": True}, "plain": obj.to_dict(), "denied": None}.get(name, obj)

k8s.webhook("/both", validate = lambda obj: VERDICTS.get(obj.metadata.name, {"allowed": True}), mutate = mutate, **TLS)
`)
	for name, want := range map[string]string{
		"none": "returned NoneType, want a dict", "true": "returned bool", "text": `"allowed" is string`, "number": `"message": got int`,
		"warnings": `"warnings": item 0`, "nothing": "mutate: returned NoneType, want the object", "verdict": "want the whole object",
	} {
		response := s.ask("/both", name)
		contains(t, response.Raw, `"allowed":false`)
		contains(t, response.Get("status.message").Str, want)
	}
	patch := base64.StdEncoding.EncodeToString([]byte(`[{"op":"add","path":"/metadata/labels","value":{"a/b~c":"1"}}]`))
	for name, want := range map[string]string{
		"same": `[true]`, "plain": `[true]`, "denied": `[false,"no"]`, "label": `[true,"JSONPatch","` + patch + `"]`,
	} {
		if got := s.ask("/both", name).Get("[allowed,status.message,patchType,patch]").Raw; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestBadRequests(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.start(`
for path in ["/a", "/b"]:
    k8s.webhook(path, validate = lambda obj: {"allowed": True}, block = False, **TLS)
`).WaitOutput("webhook=/b")
	for _, c := range []struct {
		method, path, body string
		code               int
		want               string
	}{
		{"GET", "/a", "", 405, "want a POST"},
		{"POST", "/c", "", 404, "there are /a, /b"},
		{"POST", "/a", "{", 400, "not an AdmissionReview"},
		{"POST", "/a", "{}", 400, "no request.uid"},
		{"POST", "/a", `{"apiVersion": "admission.k8s.io/v1beta1"}`, 400, "want admission.k8s.io/v1"},
		{"POST", "/a", reviewOf("null"), 400, "neither request.object nor"},
		{"POST", "/a", reviewOf("[]"), 400, "must be JSON objects"},
		{"POST", "/a", strings.Repeat("[", 1<<20), 400, "not an AdmissionReview"},
		{"POST", "/a", strings.Repeat(" ", admission.MaxRequestSize+1), 413, "limit of 8 MiB"},
		{"POST", "/b", reviewOf(" {\n} "), 200, `"allowed":true`},
	} {
		if code, reply, err := s.send(c.method, c.path, c.body); code != c.code || !strings.Contains(reply, c.want) {
			t.Errorf("%s %s %.40q: got %d %q, %v; want %d %q", c.method, c.path, c.body, code, reply, err, c.code, c.want)
		}
	}
}

func TestMistakesInTheScript(t *testing.T) {
	t.Parallel()
	const first = `k8s.webhook("/a", validate = len, block = False, **TLS); `
	for call, want := range map[string]string{
		`k8s.webhook("/a", **TLS)`:                                                         "needs a handler",
		`k8s.webhook("validate", validate = len, **TLS)`:                                   `not a path such as "/validate"`,
		`k8s.webhook("/a", validate = lambda: 1, **TLS)`:                                   "want fn(obj) or fn(obj, request)",
		`k8s.webhook("/a", validate = len)`:                                                "needs tls_cert= and tls_key=",
		`k8s.webhook("/a", validate = len, tls_cert = "absent", tls_key = "b")`:            "absent: no such file",
		`k8s.webhook("/a", validate = len, tls_cert = "tls.key", tls_key = "tls.crt")`:     "PEM inputs may have been switched",
		`k8s.webhook("/a", validate = len, tls_cert = "../tls.crt", tls_key = "b")`:        "needs --allow-fs",
		first + `k8s.webhook("/a", mutate = len, **TLS)`:                                   "has the path /a",
		first + `k8s.webhook("/b", mutate = len, tls_cert = "other", tls_key = "tls.key")`: "share one certificate",
	} {
		kite := testenv.Start(t, newSite(t).command("\n"+call))
		kite.WaitExit(1)
		contains(t, kite.Stderr(), "script.star:2:", want)
	}
}

func TestStoppingOnePathKeepsTheOthers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	kite := s.start(`
allow = lambda obj: {"allowed": True}
k8s.webhook("/first", validate = allow, block = False, **TLS).stop()
k8s.webhook("/kept", validate = allow, block = False, **TLS)
k8s.webhook("/last", validate = allow, block = False, **TLS).stop()
print("stopped two")
`)
	kite.WaitOutput("stopped two")
	_, reply, _ := s.send(http.MethodPost, "/last", "")
	contains(t, reply, "there are /kept\n")
	contains(t, s.ask("/kept", "a").Raw, `"allowed":true`)
	kite.Stop()
}

const gatedScript = `
def validate(obj):
    print("entered")
    while not exists("open"):
        time.sleep("10ms")
    return {"allowed": True}

k8s.webhook("/a", validate = validate, workers = 2, **TLS)
`

func TestBusyWorkersAndShutdown(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	kite := s.start(gatedScript)
	var requests sync.WaitGroup
	defer requests.Wait()
	for range 2 {
		requests.Go(func() { contains(t, s.ask("/a", "a").Raw, `"allowed":true`) })
	}
	kite.WaitCount("entered", 2)
	contains(t, s.ask("/a?timeout=100ms", "third").Raw, `"allowed":false`, "all 2 workers stayed busy")

	kite.Signal(syscall.SIGTERM)
	testenv.Eventually(t, func() error {
		_, _, err := s.send(http.MethodGet, "/healthz", "")
		return testenv.Equal("the port is closed", err != nil, true)
	})
	write(t, kite.Dir, "open", "")
	kite.WaitExit(0)
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestCertificateIsReloaded(t *testing.T) {
	t.Parallel()
	const script = "\nk8s.webhook('/a', validate = len, **TLS)"
	for _, byFlag := range []bool{false, true} {
		old, renewed := newSite(t), newSite(t)
		renewed.address = old.address
		command, dir := old.command(script), t.TempDir()
		if byFlag {
			command.Args = append(command.Args, "--webhook-cert-dir", dir)
			write(t, dir, "tls.crt", old.cert)
			write(t, dir, "tls.key", old.key)
		} else {
			command.Dir = dir
		}
		kite := testenv.Start(t, command)
		kite.WaitOutput("serving a webhook")
		connect := func(s *site) error {
			s.client.CloseIdleConnections()
			_, _, err := s.send(http.MethodGet, "/healthz", "")
			return err
		}

		write(t, dir, "tls.crt", renewed.cert)
		testenv.Eventually(t, func() error {
			if err := connect(old); err != nil {
				t.Fatalf("half a renewal broke the server: %v", err)
			}
			return testenv.Equal("warnings", kite.Count("the old one stays"), 1)
		})
		write(t, dir, "tls.key", renewed.key)
		testenv.Eventually(t, func() error { return connect(renewed) })
	}
}
