package k8smod_test

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"go.starlark.net/starlark"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kite/internal/kube"
	"kite/internal/testing/testenv"
	"kite/k8smod"
	"kite/runtime"
)

func TestAnUndeclaredRequestEndsTheProcess(t *testing.T) {
	if script := os.Getenv("MISDECLARED_SCRIPT"); script != "" {
		runMisdeclared(t, script)
		return
	}
	t.Parallel()
	kubeconfig := testenv.New(t).NewIdentity().Kubeconfig
	const controller = `k8s.control("secrets", reconcile = print, block = False); `
	for name, test := range map[string]struct{ script, want string }{
		"a declared one":     {`k8s.try_get("secrets", "a")`, ""},
		"another verb":       {`k8s.try_delete("secrets", "a")`, "/secrets/a is not among the Uses of delete"},
		"another resource":   {`k8s.try_list("secrets")`, "/secrets is not among the Uses of list"},
		"a cache's watch":    {`k8s.try_watch("secrets", timeout = "1m")`, "/secrets is not among the engine's needs"},
		"the engine's":       {controller + `delete_as_engine()`, "/secrets/a is not among the engine's needs"},
		"the engine's right": {controller + `k8s.try_delete("secrets", "a")`, "/secrets/a is not among the Uses of delete"},
	} {
		t.Run(name, func(t *testing.T) {
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestAnUndeclaredRequestEndsTheProcess$")
			child.Env = append(os.Environ(), "MISDECLARED_SCRIPT="+test.script, "KUBECONFIG="+kubeconfig)
			output, _ := child.CombinedOutput()
			want := 70
			if test.want == "" {
				want = 0
			}
			if code := child.ProcessState.ExitCode(); code != want || !strings.Contains(string(output), test.want) {
				t.Errorf("got the status %d, want %d and %q in:\n%s", code, want, test.want, output)
			}
		})
	}
}

// runMisdeclared runs a script with builtins whose declarations are wrong.
func runMisdeclared(t *testing.T, script string) {
	k8s := k8smod.New(k8smod.Options{})
	defer k8s.Close()
	module := k8s.Module()
	for _, b := range module.Builtins {
		switch b.Name {
		case "delete", "watch":
			b.Uses = []runtime.Use{{Param: "kind", Verbs: []string{"get"}}}
		case "list":
			b.Uses = []runtime.Use{{Resource: "pods", Verbs: []string{"list"}}}
		}
	}
	engine := &runtime.Builtin{Name: "delete_as_engine", Run: func(c *runtime.Call) (starlark.Value, error) {
		client, err := k8s.Client(c)
		if err != nil {
			return nil, err
		}
		secrets, _ := client.Known("secrets")
		return nil, client.Delete(context.Background(), secrets, kube.Key{Namespace: client.Namespace, Name: "a"}, "", metav1.DeleteOptions{})
	}}
	program, err := runtime.Compile("a.star", script, []*runtime.Module{module, {Builtins: []*runtime.Builtin{engine}}})
	if err == nil {
		err = runtime.NewHost(program, runtime.Options{Permissions: runtime.DefaultPermissions, Stdout: io.Discard}).Run(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
}
