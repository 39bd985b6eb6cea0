package lsp_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"kite/internal/testing/testenv"
)

func (e *editor) expectError(response gjson.Result, code int64) {
	e.t.Helper()
	if response.Get("error.code").Int() != code {
		e.t.Errorf("want the error %d, got %s", code, response)
	}
}

func TestLifeCycle(t *testing.T) {
	t.Parallel()
	e := launch(t, nil, "--stdio")
	e.expectError(e.response(e.request("textDocument/hover", object{})), -32002)
	offered := e.result("initialize", json.RawMessage(`{"capabilities": {"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}}}}`))
	expectText(t, offered.Get("capabilities.[positionEncoding,textDocumentSync.change,hoverProvider,definitionProvider]").Raw, `["utf-16",1,true,true]`)
	expectText(t, offered.Get("capabilities.completionProvider.triggerCharacters").Raw, `"."`)
	expectText(t, offered.Get("capabilities.signatureHelpProvider.triggerCharacters").Raw, `"("`)
	e.notify("initialized", object{})
	registration := e.await(func(m gjson.Result) bool { return m.Get("method").Str == "client/registerCapability" })
	expectText(t, registration.Raw, "**/*.star")
	e.send(object{"id": registration.Get("id").Int(), "result": nil})

	// This editor takes no Markdown.
	expectText(t, e.ask("hover", "k8s.re‸ady").Get("contents.[kind,value]").Raw, `["plaintext","k8s.ready(`)

	e.expectError(e.response(e.request("initialize", object{})), -32600)
	e.expectError(e.response(e.request("textDocument/rename", object{})), -32601)
	e.result("shutdown", nil)
	e.expectError(e.response(e.request("textDocument/hover", object{})), -32600)
	e.notify("exit", nil)
	if code := e.exitCode(); code != 0 || e.stderr() != "" {
		t.Errorf("exit code %d, log %q", code, e.stderr())
	}
}

func TestOtherEnds(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		end  func(*editor)
		code int
		log  string
	}{
		"exit without shutdown": {func(e *editor) { e.notify("exit", nil) }, 1, "exit before shutdown"},
		"the editor dies":       {func(e *editor) { e.must(e.in.Close()) }, 0, ""},
		"no header":             {func(e *editor) { _, _ = io.WriteString(e.in, "hello\r\n\r\n") }, 1, "not the Language Server Protocol"},
		"a wrong length":        {func(e *editor) { _, _ = io.WriteString(e.in, "Content-Length: -1\r\n\r\n") }, 1, `Content-Length is "-1"`},
	} {
		t.Run(name, func(t *testing.T) {
			e := start(t)
			test.end(e)
			if code := e.exitCode(); code != test.code {
				t.Errorf("exit code %d, want %d", code, test.code)
			}
			expectText(t, e.stderr(), test.log)
		})
	}
}

func TestWrongMessagesDoNotEndTheSession(t *testing.T) {
	t.Parallel()
	e := start(t)
	for body, code := range map[string]int64{`{"jsonrpc": `: -32700, "": -32700, "\xff" + strings.Repeat(" ", 9000): -32700, `{}`: -32600, `[1]`: -32600, `null`: -32600} {
		e.sendRaw(body)
		e.expectError(e.await(func(m gjson.Result) bool { return m.Get("id").Raw == "null" }), code)
	}
	for _, params := range []any{nil, 7, object{"position": "here"}, object{"textDocument": object{"uri": e.uri("closed.star")}}} {
		e.expectError(e.response(e.request("textDocument/completion", params)), -32602)
		e.notify("textDocument/didChange", params)
		e.notify("$/cancelRequest", params)
	}
	e.notify("unheard/of", nil)
	at := e.write("main.star", "k8s.")
	for _, outside := range []object{{"line": 0, "character": 999}, {"line": 999, "character": 0}} {
		at["position"] = outside
		expectText(t, labels(e.result("textDocument/completion", at)), " control ")
	}
	at["position"] = object{"line": -1, "character": -1}
	expectText(t, labels(e.result("textDocument/completion", at)), " k8s ")
}

// An editor asks after every key, so each start of a script is an input.
func TestEveryStageOfTypingGetsAnAnswer(t *testing.T) {
	t.Parallel()
	e := start(t)
	typed := []rune(`load("./lib.star", "size")
def on(p, n = {"é": [1]}):
    if not [c.name for c in p.spec.containers if "😀" in c.env]:
        k8s.patch(p, {'spec': lambda a, b: a})
`)
	e.save("lib.star", "def size(*a, **k): return 1\n")
	methods := []string{"completion", "hover", "signatureHelp", "definition"}
	for n := range len(typed) {
		at := e.write("main.star", string(typed[:n])+cursor+"\nk8s.control(\"pods\", reconcile = on)\n")
		e.result("textDocument/"+methods[n%len(methods)], at)
		e.notices = nil
	}
	for _, junk := range []string{"\x00‸", ")]}‸", "\\‸", "'''‸", "\t x\n  y\n‸", strings.Repeat("(", 1500) + cursor, "x" + strings.Repeat(".y", 300) + ".‸"} {
		for _, method := range methods {
			e.ask(method, junk)
		}
		if found := e.check("main.star", junk); !strings.Contains(found, " error «") {
			t.Errorf("%.20q has the diagnostics %q", junk, found)
		}
	}
}

func kubeconfigFor(t *testing.T, server string) string {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	config := fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}],
  clusters: [{name: c, cluster: {server: %q}}]}`, server)
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// refusingServer counts its requests.
func refusingServer(t *testing.T) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

const siteCRD = `crd = k8s.obj.crd("example.com", "v1", "Site", "sites", spec = {"domain": {"type": "string", "description": "Where <b> is *served*."}})` + "\n"

func TestScriptsHaveNoEffects(t *testing.T) {
	t.Parallel()
	url, requests := refusingServer(t)
	e := launch(t, []string{"KUBECONFIG=" + kubeconfigFor(t, url)}).initialize()
	// The CRD comes last, so its fields show that the top level was followed to its end.
	script := fmt.Sprintf(`print("Content-Length: 5")
log.info("loud")
http.url(%q).get()
k8s.delete("pods", "web")
time.sleep("1h")
k8s.list("widgets.example.org")
`, url) + siteCRD + `k8s.apply(crd)
k8s.control("sites", reconcile = lambda site: print(site.spec.‸domian))
`
	expectText(t, e.check("main.star", script), "error «domian» Site.spec has no field domian")
	expectText(t, labels(e.ask("completion", script)), " domain ")
	if n := requests.Load(); n != 0 || e.stderr() != "" {
		t.Errorf("%d requests, and the log %q", n, e.stderr())
	}
	expectText(t, e.check("main.star", `load("/dev/stdin", "x")`), "/dev/stdin is not a regular file")
}

func TestSchemasOfAClusterWhenAsked(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	crd := env.InstallCRD("Gadget")
	e := start(t, "--kubeconfig", env.NewIdentity().Kubeconfig)
	expectText(t, labels(e.ask("completion", `k8s.get("`+crd.Group+`/‸`)), crd.APIVersion+"/Gadget")
	// The server's schema has this kind, and kite's own types do not.
	expectText(t, labels(e.ask("completion", `k8s.get("apiservices", "x").spec.‸`)), " groupPriorityMinimum ")
}

func TestAClusterThatFailsIsToldOfAndDoneWithout(t *testing.T) {
	t.Parallel()
	url, requests := refusingServer(t)
	e := start(t, "--kubeconfig", kubeconfigFor(t, url))
	expectText(t, e.check("main.star", handler("print(pod.spce)")), "«spce»")
	message := e.await(func(m gjson.Result) bool { return m.Get("method").Str == "window/showMessage" })
	expectText(t, message.Get("params.message").Str, "without the cluster's schemas")
	if requests.Load() == 0 {
		t.Error("the cluster was not asked")
	}
}

// tooMuch returns a script whose values take more rounds to settle than the analysis has.
func tooMuch() string {
	var script strings.Builder
	script.WriteString("def helper(first, second):\n    while first:\n")
	for i := range 1100 {
		fmt.Fprintf(&script, "        v%d = v%d\n", i, i+1)
	}
	return script.String() + "        v1100 = 1\n"
}

func TestPastTheLimitsTheEditorGoesOn(t *testing.T) {
	t.Parallel()
	e, script := start(t), tooMuch()
	script += "helper(k8s.list(\"pods\"), 2)\n"
	cancelled := e.request("textDocument/hover", e.write("main.star", script+"‸helper"))
	e.notify("$/cancelRequest", object{"id": cancelled})
	e.expectError(e.response(cancelled), -32800)

	found := e.check("main.star", script+"k8s.gte()\n")
	expectText(t, found, "no field is checked: the analysis stops at its limit of")
	expectText(t, found, "error «gte» k8s has no gte")
	expectText(t, labels(e.ask("completion", script+"k8s.‸")), " control ")
	expectText(t, e.ask("signatureHelp", script+"helper(‸").Get("signatures.0.label").Str, "helper(first, second)")
	expectText(t, e.textIn("main.star", e.ask("definition", script+"‸helper()").Get("0.range")), "helper")

	expectText(t, e.check("main.star", handler("print(pod.spce)")), "«spce»")
	expectText(t, labels(e.ask("completion", handler("pod.‸"))), " spec ")
}
