package lsp_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

// labels returns those of a completion, each with a space on both sides.
func labels(items gjson.Result) string {
	text := " "
	for _, label := range items.Get("#.label").Array() {
		text += label.Str + " "
	}
	return text
}

const library = `LIMIT = 3
_hidden = 1

# 😀
größe = "😀"; tools = struct(twice = lambda n, by = 2: n * by)

def containers(pod, init = False, *more, **options):
    """Lists the containers.

    With init, those that run first."""
    return pod.spec.initContainers if init else pod.spec.containers
`

const loadLibrary = "load(\"./lib/util.star\", \"containers\", \"util\", \"tools\", size = \"größe\")\n"

func startWithLibrary(t *testing.T) *editor {
	e := start(t)
	e.save("lib/util.star", library)
	return e
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	e := startWithLibrary(t)
	// An item of want that starts with ! must not be offered, and "" means that nothing may be.
	for _, test := range []struct{ name, text, want string }{
		{"modules and words", "‸", "k8s json fail len def"},
		{"a module's members", "k8s.‸", "control try_get obj !k8s"},
		{"a module in a module", "x = k8s.obj.dep‸", "deployment"},
		{"a module by another name", "o = k8s.obj\no.‸", "deployment"},
		{"a module in code that never runs", "if False:\n    json.‸", "encode"},
		{"a variable that hides a module", "def f(json):\n    json.‸", ""},
		{"variables in scope", "top = 1\ndef other(far):\n    pass\n" + handler("near = 1", "‸"), "near pod top other !far"},
		{"fields", handler("pod.status.‸"), "phase podIP get !spec"},
		{"half a field", handler("print(pod.status.pha‸)"), "phase"},
		{"half a field that is a keyword", handler("print(pod.spec.in‸)"), "initContainers"},
		{"after wide characters", handler(`print("😀日本", pod.status.‸, "é")`), "phase"},
		{"in an open call", handler("log.info(str(pod.status.‸", "return None"), "phase"},
		{"in a header with no colon and no body", handler("if pod.status.‸"), "phase"},
		{"in an open header", handler("if len(pod.spec.‸", "    print(1)"), "containers"},
		{"in an elif", handler("if pod.spec:", "    pass", "elif pod.status.‸"), "phase"},
		{"in a loop's header", handler("for c in pod.spec.‸"), "containers"},
		{"in a loop", handler("for c in pod.spec.containers:", "    c.‸"), "image"},
		{"in a comprehension", handler("x = [c.‸ for c in pod.spec.containers]"), "image"},
		{"in an open comprehension", handler("x = [c for c in pod.spec.containers if c.‸"), "image"},
		{"in half a condition", handler("x = 1 if pod.status.‸"), "phase"},
		{"in a dict that lacks commas", handler("return {", `    "a": 1`, `    "b": pod.status.‸`, `    "c": 3`, "}"), "phase"},
		{"in a comparison", handler("if pod.metadata.name == pod.status.‸:", "    pass"), "phase"},
		{"indented too far", handler("x = 1", "    pod.status.‸"), "phase"},
		{"with other lines broken", "def broken(:\n    x = = 1\n" + handler("y = (", "pod.status.‸", "else"), "phase"},
		{"in a lambda", `k8s.control("nodes", predicate = lambda n: n.spec.‸`, "taints"},
		{"after a call and an index", `k8s.list("pods")[0].spec.containers[0].‸`, "image"},
		{"through a result", `k8s.try_get("nodes", "a").value.status.‸`, "allocatable"},
		{"a result", `k8s.try_get("nodes", "a").‸`, "ok value error"},
		{"a client", "c = k8s.config()\nc.‸", "get list"},
		{"text", handler("pod.metadata.name.‸"), "startswith"},
		{"through a loaded helper", loadLibrary + handler("containers(pod)[0].‸"), "image"},
		{"a loaded file", loadLibrary + "util.‸", "LIMIT containers !_hidden"},
		{"a script's own CRD", siteCRD + `k8s.control("sites", reconcile = lambda s: s.spec.‸`, "domain"},
		{"a field that no dot reaches", `k8s.get("networkpolicies", "a").spec.ingress[0].‸`, `get("from") ports`},
		{"a field in brackets", handler(`pod.status["‸`), "phase"},
		{"a field for get", handler(`pod.status.get("‸")`), "phase !pods"},
		{"the start of a path", handler(`dig(pod.status, "‸")`), "phase !spec"},
		{"a step of a path", handler(`if dig(pod, "spec.containers[0].‸`), "image !containers"},
		{"no field for a default", handler(`dig(pod, "spec", "‸")`), ""},
		{"a builtin's dict", `k8s.wait_for("pods", "a").‸`, "ready resource get"},
		{"a field in a patch", `k8s.patch("deployments", "a", {"spec": {"‸"}})`, "replicas !spec"},
		{"a field in a child", handler(`return [{"apiVersion": "v1", "kind": "Service", "spec": {"‸`), "ports"},
		{"kinds", `k8s.control("‸`, "pods deployments"},
		{"kinds by keyword", `k8s.get(name = "a", kind = 'dep‸')`, "deployments"},
		{"kinds in full", `k8s.list("apps/‸")`, "apps/v1/Deployment"},
		{"kinds in a list", `k8s.control("pods", watch_owned = ["secrets", "‸"])`, "configmaps"},
		{"kinds in a tuple", `k8s.control("pods", watch_related = [("‸`, "configmaps"},
		{"a manifest's kind", `x = {"kind": "‸"}`, "ConfigMap !configmaps"},
		{"a script's own kind", siteCRD + `k8s.control("‸`, "sites"},
		{"no kind for a name", `k8s.get("pods", "‸")`, ""},
		{"choices", `k8s.child({}, update = "‸")`, "apply never recreate"},
		{"keywords", `k8s.control("pods", ‸`, "reconcile= workers= !kind="},
		{"keywords not yet given", "k8s.control(\n    \"pods\",\n    workers = 2,\n    ‸\n    poll = \"1m\",\n)", "reconcile= !workers= !poll= !k8s"},
		{"a helper's keywords", loadLibrary + "containers(1, ‸)", "init= !pod= !more="},
		{"no keyword in a value", `k8s.control("pods", reconcile = ‸`, "k8s !workers="},
		{"files to load", `load("./lib/‸`, "./lib/util.star"},
		{"names to load", `load("./lib/util.star", "‸")`, "containers util !_hidden"},
		{"a comment", "# k8s.‸", ""},
		{"plain text", `print("k8s.‸")`, ""},
		{"a number", "x = 1.‸", ""},
		{"a new name", "def f(a, ‸", ""},
	} {
		got := labels(e.ask("completion", test.text))
		if test.want == "" && got != " " {
			t.Errorf("%s: got%s", test.name, got)
		}
		for word := range strings.FieldsSeq(test.want) {
			if label, unwanted := strings.CutPrefix(word, "!"); strings.Contains(got, " "+label+" ") == unwanted {
				t.Errorf("%s: want %s, got%.300s", test.name, word, got)
			}
		}
	}
}

func TestACompletionReplacesWhatWasTyped(t *testing.T) {
	t.Parallel()
	e := start(t)
	for _, test := range []struct{ text, label, want string }{
		{handler(`print("😀", pod.status.pha‸`), "phase", "pha → phase: string"},
		{handler(`print("😀", pod.status.‸)`), "phase", " → phase: string"},
		{`k8s.get("apps/v‸", "é")`, "apps/v1/Deployment", "apps/v → apps/v1/Deployment: apps/v1/Deployment"},
		{`k8s.control("pods", wor‸)`, "workers=", "wor → workers=: int from 1 to 1000"},
		{`k8s.control("pods", wor‸ = 2)`, "workers=", "wor → workers: int from 1 to 1000"},
	} {
		item := e.ask("completion", test.text).Get(fmt.Sprintf("#(label==%q)", test.label))
		got := fmt.Sprintf("%s → %s: %s", e.textIn("main.star", item.Get("textEdit.range")), item.Get("textEdit.newText"), item.Get("detail"))
		if got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestOnlySomeCharactersOpenTheMenu(t *testing.T) {
	t.Parallel()
	e := start(t)
	for text, opens := range map[string]bool{"k8s.": true, `k8s.get("`: true, `k8s.get("apps/`: true, `k8s.get("pods"`: false, "x = 1 /": false} {
		at := e.write("main.star", text)
		at["context"] = object{"triggerKind": 2, "triggerCharacter": text[len(text)-1:]}
		if got := labels(e.result("textDocument/completion", at)); (got != " ") != opens {
			t.Errorf("%s: got%.100s", text, got)
		}
	}
}

func TestAHelperGetsItsTypesFromAnOpenScriptThatLoadsIt(t *testing.T) {
	t.Parallel()
	e := startWithLibrary(t)
	e.write("main.star", loadLibrary+handler("containers(pod)", "broken("))
	at := e.write("lib/util.star", strings.Replace(library, "    return pod", "    pod.status.‸\n    return pod", 1))
	expectText(t, labels(e.result("textDocument/completion", at)), " phase ")
}

func TestHover(t *testing.T) {
	t.Parallel()
	e := startWithLibrary(t)
	for _, test := range []struct{ text, word, want string }{
		{`k8s.g‸et("pods", "a")`, "get", "```python\nk8s.get(kind, name, *, "},
		{`k8s.try_g‸et("pods", "a")`, "try_get", "Returns a `Result`"},
		{"c = k8s.config()\nc.li‸st", "list", "k8s.client.list(kind"},
		{"k8s.o‸bj.pod()", "obj", "Constructors of Kubernetes objects"},
		{"l‸en([])", "len", "part of the Starlark language"},
		{`k8s.control("pods", wor‸kers = 2)`, "workers", "workers=1\n```\n\n- A parameter of `k8s.control`\n- Type: int"},
		{`k8s.list("de‸ploy")`, `"deploy"`, "apps/v1/Deployment"},
		{handler(`dig(pod, "status.cond‸itions[0].type")`), `"status.conditions[0].type"`, "conditions: list of PodCondition"},
		{handler(`print("😀é", pod.status.ph‸ase)`), "phase", "phase: string\n```\n\nThe phase of a Pod is"},
		{handler("print(pod.st‸atus.phase)", "broken(("), "status", "status: PodStatus"},
		{handler("print(pod.status.ph‸ase, "), "phase", "phase: string"},
		{handler("print(p‸od)"), "pod", "pod: Pod\n"},
		{handler(`print(pod.spec["node‸Name"])`), `"nodeName"`, "nodeName: string"},
		{`k8s.patch("deployments", "a", {"spec": {"rep‸licas": 1}})`, `"replicas"`, "Number of desired pods"},
		{siteCRD + `k8s.get("sites", "a").spec.dom‸ain`, "domain", `Where \<b> is \*served\*.`},
		{loadLibrary + "cont‸ainers", "containers", "containers(pod, init = False, *more, **options)\n```\n\nLists the containers.\n\nWith init"},
		{handler("print(pod.status.ph‸aes)"), "", ""},
		{"x = 1 ‸ + 2", "", ""},
		{"# k8s.g‸et", "", ""},
	} {
		got := e.ask("hover", test.text)
		expectText(t, got.Get("contents.value").Str, test.want)
		expectText(t, e.textIn("main.star", got.Get("range")), test.word)
	}
}

func TestSignatureHelp(t *testing.T) {
	t.Parallel()
	e := startWithLibrary(t)
	for text, want := range map[string]string{
		"k8s.get(‸":                                      "k8s.get: kind",
		`k8s.get("😀, (", ‸)`:                             "k8s.get: name",
		`k8s.get("pods", "a‸`:                            "k8s.get: name",
		`k8s.get("pods", "a", ‸`:                         "k8s.get: ",
		`k8s.get("pods", "a", namespace = ‸`:             "k8s.get: namespace=None",
		`k8s.get(json.encode([1, 2]), [3, ‸`:             "k8s.get: name",
		`k8s.get("pods", k8s.ready(‸))`:                  "k8s.ready: obj=None",
		"k8s.control(\n  \"pods\",\n  workers = ‸\n":     "k8s.control: workers=1",
		"c = k8s.config()\nc.try_list(‸":                 "k8s.client.try_list: kind",
		loadLibrary + "containers(lambda a, b: 1, ‸":     "containers: init = False",
		loadLibrary + "util.containers(1, 2, 3, 4, ‸":    "containers: *more",
		loadLibrary + "containers(1, other = ‸":          "containers: **options",
		loadLibrary + "tools.twice(1, ‸":                 "lambda: by = 2",
		"def f(a = \"😀,\",  # b\n  é = 1): pass\nf(1, ‸": "f: é = 1",
		`k8s.get("pods", "a")‸`:                          "",
		"def f(a, ‸":                                     "",
		"unknown(‸":                                      "",
	} {
		got := ""
		if help := e.ask("signatureHelp", text); help.IsObject() {
			label := help.Get("signatures.0.label").Str
			active := help.Get(fmt.Sprintf("signatures.0.parameters.%d.label", help.Get("activeParameter").Int()))
			name, _, _ := strings.Cut(label, "(")
			got = name + ": " + string(utf16.Decode(utf16.Encode([]rune(label))[active.Get("0").Int():active.Get("1").Int()]))
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestDefinition(t *testing.T) {
	t.Parallel()
	e := startWithLibrary(t)
	e.save("outer.star", loadLibrary+"passed = struct(on = containers)\n")
	for text, want := range map[string]string{
		handler("x = 1", "print(‸x)"):                  "main.star:2 x",
		handler("print(po‸d.spec)"):                    "main.star:1 pod",
		loadLibrary + "contai‸ners(1)":                 "lib/util.star:7 containers",
		loadLibrary + "if contai‸ners(":                "lib/util.star:7 containers",
		loadLibrary + "containers(1, in‸it = True)":    "lib/util.star:7 init",
		loadLibrary + `print("😀", si‸ze)`:              "lib/util.star:5 größe",
		loadLibrary + "too‸ls":                         "lib/util.star:5 tools",
		loadLibrary + "tools.tw‸ice":                   "lib/util.star:5 lambda",
		loadLibrary + "util.LI‸MIT":                    "lib/util.star:1 LIMIT",
		loadLibrary + "ut‸il.LIMIT":                    "lib/util.star:1 ",
		`load("./lib/ut‸il.star", "LIMIT")`:            "lib/util.star:1 ",
		`load("./lib/util.star", "LI‸MIT")`:            "lib/util.star:1 LIMIT",
		"load(\"outer.star\", \"passed\")\npassed.o‸n": "lib/util.star:7 containers",
		`load("./mis‸sing.star", "x")`:                 "",
		"k8s.g‸et":                                     "",
		"undef‸ined":                                   "",
	} {
		got := ""
		for _, found := range e.ask("definition", text).Array() {
			name := strings.TrimPrefix(found.Get("uri").Str, e.uri("")+"/")
			got += fmt.Sprintf("%s:%d %s", name, found.Get("range.start.line").Int()+1, e.textIn(name, found.Get("range")))
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
