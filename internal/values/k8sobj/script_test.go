package k8sobj

import (
	"regexp"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"kite/internal/base/input"
	"kite/internal/testing/scripttest"
	"kite/internal/values/object"
	"kite/runtime"
)

var k8s = &runtime.Module{Name: "k8s", Builtins: []*runtime.Builtin{Quantity}, Modules: []*runtime.Module{Module}}

func with(modules ...*runtime.Module) scripttest.Config {
	return scripttest.Config{Modules: func(*testing.T) []*runtime.Module { return append(modules, k8s) }}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// emitted runs a script and returns the JSON of each value that it passed to emit.
func emitted(t *testing.T, script string) (all []string) {
	t.Helper()
	emit := &runtime.Builtin{Name: "emit", Params: []runtime.Param{runtime.Any.Arg("value")}, Run: func(c *runtime.Call) (starlark.Value, error) {
		text, err := object.ToJSON(c.Value("value"))
		all = append(all, text)
		return nil, err
	}}
	scripttest.RunText(t, "script.star", script, with(&runtime.Module{Builtins: []*runtime.Builtin{emit}}))
	return all
}

func TestScripts(t *testing.T) {
	t.Parallel()
	scripttest.Run(t, "testdata/*.star", with())
}

func manual() (page string, examples []string) {
	page = must(input.ReadFile("../../../docs/objects.md"))
	for _, block := range regexp.MustCompile("(?s)```python\n(.*?)```").FindAllStringSubmatch(page, -1) {
		examples = append(examples, block[1])
	}
	return page, examples
}

// In the manual, a comment after print() is its output, and "# error:" gives the line's error.
func TestManual(t *testing.T) {
	t.Parallel()
	page, examples := manual()
	if len(examples) == 0 {
		t.Fatal("the manual has no examples")
	}
	printed, failed := regexp.MustCompile(`(?m)^(print\(.*\)) +# (.*)$`), regexp.MustCompile(`# error: .*`)
	for _, example := range examples {
		example = printed.ReplaceAllString(example, "$1; assert.eq(assert.printed().strip(), '''$2''')")
		example = failed.ReplaceAllStringFunc(example, func(comment string) string {
			return "### " + regexp.QuoteMeta(strings.TrimPrefix(comment, "# error: "))
		})
		scripttest.RunText(t, "objects.md", example, with())
	}
	for _, b := range Module.Builtins {
		if !strings.Contains(page, "`"+b.Name+"`") {
			t.Errorf("the manual does not list %s", b.Name)
		}
	}
}

func BenchmarkModule(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		structFields.Clear()
		newModule()
	}
}

// BenchmarkChildren builds a Deployment and a Service, and turns them into JSON.
func BenchmarkChildren(b *testing.B) {
	const script = `
def constructors():
    return [
        k8s.obj.deployment(name = "site", namespace = "shop", replicas = 2, containers = [
            k8s.obj.container(name = "web", image = "nginx", resources = {"requests": {"cpu": "100m", "memory": "64Mi"}}),
        ]),
        k8s.obj.service(name = "site", namespace = "shop", ports = [k8s.obj.service_port(port = 80, target_port = 80)]),
    ]

def dicts():
    return [
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "site", "namespace": "shop"}, "spec": {
            "replicas": 2, "selector": {"matchLabels": {"app": "site"}},
            "template": {"metadata": {"labels": {"app": "site"}}, "spec": {"containers": [
                {"name": "web", "image": "nginx", "resources": {"requests": {"cpu": "100m", "memory": "64Mi"}}},
            ]}},
        }},
        {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "site", "namespace": "shop"}, "spec": {
            "type": "ClusterIP", "selector": {"app": "site"}, "ports": [{"port": 80, "targetPort": 80, "protocol": "TCP"}],
        }},
    ]

measure(constructors)
measure(dicts)
`
	measure := &runtime.Builtin{Name: "measure", Params: []runtime.Param{runtime.Func("fn()", 0).Arg("fn")}, Run: func(c *runtime.Call) (starlark.Value, error) {
		b.Run(c.Callable("fn").Name(), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(object.ToJSON(must(starlark.Call(c.Thread, c.Callable("fn"), nil, nil))))
			}
		})
		return nil, nil
	}}
	program := must(runtime.Compile("bench.star", script, []*runtime.Module{k8s, {Builtins: []*runtime.Builtin{measure}}}))
	if err := runtime.NewHost(program, runtime.Options{}).Run(b.Context()); err != nil {
		b.Fatal(err)
	}
}
