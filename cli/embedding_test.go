package cli

import (
	"context"
	"os"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"kite/internal/run"
	"kite/internal/testing/reference"
	"kite/runtime"
)

// moduleWithPing returns options that add a module whose ping() counts its calls.
func moduleWithPing(name string, calls *int) Options {
	return Options{Modules: func() []*runtime.Module {
		ping := func(*runtime.Call) (starlark.Value, error) { *calls++; return nil, nil }
		return []*runtime.Module{{Name: name, Doc: "Ours.", Builtins: []*runtime.Builtin{{Name: "ping", Doc: "Pings.", Run: ping}}}}
	}}
}

func TestAddedModulesReachEveryCommand(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"plain.star":      "ours.ping()",
		"plain_test.star": "def test_ping(): ours.ping()",
		"controller.star": "def reconcile(obj): ours.ping()\nk8s.control('configmaps', reconcile = reconcile)",
		"webhook.star":    `k8s.webhook("/v", validate = lambda obj: ours.ping())`,
	} {
		must(t, os.WriteFile(name, []byte(text), 0o644))
	}
	for line, wantCalls := range map[string]int{
		"plain.star":          1,
		"run plain.star":      1,
		"exec ours.ping()":    1,
		"repl":                1,
		"test":                1,
		"validate plain.star": 0,
		"kube gen-controller-artifacts --explain":                   0,
		"kube gen-webhook-artifacts --explain --rule=resource=pods": 0,
	} {
		var calls int
		var output strings.Builder
		root := newRootCommand()
		root.SetArgs(strings.Fields(line))
		root.SetIn(strings.NewReader("ours.ping()\n"))
		root.SetOut(&output)
		root.SetErr(&output)
		err := root.ExecuteContext(context.WithValue(t.Context(), optionsKey{}, moduleWithPing("ours", &calls)))
		if err != nil || calls != wantCalls {
			t.Errorf("kite %s: %d calls, want %d; error %v\n%s", line, calls, wantCalls, err, &output)
		}
	}
}

func TestAddedModulesReachTheReference(t *testing.T) {
	modules, release := moduleWithPing("ours", nil).newModules()
	defer release()
	if page := reference.Pages(modules, newRootCommand())["ours.md"]; !strings.Contains(page, "Pings.") {
		t.Errorf("the page is %q", page)
	}
}

func TestAddedModuleCannotHideAName(t *testing.T) {
	for name, free := range map[string]bool{"ours": true, "": true, "k8s": false, "len": false} {
		if err := run.Extra(moduleWithPing(name, nil).Modules).Check(); (err == nil) != free {
			t.Errorf("%q: got %v", name, err)
		}
	}
	twice := Options{Modules: func() []*runtime.Module {
		global := moduleWithPing("", nil).Modules
		return append(global(), global()...)
	}}
	if code := Execute(twice, "version"); code != run.ExitFailure {
		t.Errorf("with two global functions of one name, the exit code is %d", code)
	}
}
