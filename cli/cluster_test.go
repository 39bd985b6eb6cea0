package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

func TestClusterManualExample(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "local-cluster.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```sh\n")
	example, _, _ = strings.Cut(example, "```")

	// The name checks that what "up" prints is quoted for the shell.
	dir, tools := filepath.Join(t.TempDir(), "it's $a folder"), t.TempDir()
	if err := os.Symlink(testenv.Binary(t), filepath.Join(tools, "kite")); err != nil {
		t.Fatal(err)
	}
	shell := exec.Command("/bin/sh", "-ec", example)
	shell.Env = append(os.Environ(), "KITE_CLUSTER_DIR="+dir, "PATH="+tools+":"+os.Getenv("PATH"),
		"KUBECONFIG="+filepath.Join(tools, "none"), "KUBECACHEDIR="+tools)
	// If "up" fails, a kubectl of the user's must not go looking for a server.
	if err := os.WriteFile(filepath.Join(tools, "kubectl"), []byte("#!/bin/sh\nexit 1\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	for _, want := range []string{"deployment.apps/web created", "is running at https://127.0.0.1:", "is stopped"} {
		if !strings.Contains(string(output), want) {
			t.Errorf("the output lacks %q:\n%s", want, output)
		}
	}
}

func TestClusterCommandsWithNoCluster(t *testing.T) {
	t.Parallel()
	status := testenv.Start(t, testenv.Command{Args: []string{"cluster", "status"}})
	status.WaitExit(1)
	status.WaitOutput("start one with `kite cluster up`")

	down := testenv.Start(t, testenv.Command{Args: []string{"cluster", "down"}})
	down.WaitExit(0)
	down.WaitOutput("No local cluster is running")

	mistyped := testenv.Start(t, testenv.Command{Args: []string{"cluster", "upp"}})
	mistyped.WaitOutput(`unknown command "upp"`)
	if mistyped.Wait() == 0 {
		t.Error("a mistyped subcommand succeeded")
	}
}
