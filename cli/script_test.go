package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestCommands(t *testing.T) {
	t.Parallel()
	runScripts(t, "testdata/offline", func(*testscript.Env) {})
}

// These scripts find a cluster in $KUBECONFIG, and a fresh namespace in $NS.
func TestCommandsOnCluster(t *testing.T) {
	t.Parallel()
	runScripts(t, "testdata/cluster", func(script *testscript.Env) {
		env := testenv.New(script.T().(testing.TB))
		script.Setenv("KUBECONFIG", env.NewIdentity().Kubeconfig)
		script.Setenv("NS", env.Namespace)
	})
}

// runScripts runs testscript files with one more command: "exits CODE PROGRAM ARGS...".
func runScripts(t *testing.T, dir string, setup func(*testscript.Env)) {
	kite, tools := testenv.Binary(t), t.TempDir()
	if err := os.Symlink(kite, filepath.Join(tools, "kite")); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:  dir,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(script *testscript.Env) error {
			script.Setenv("PATH", tools+string(os.PathListSeparator)+os.Getenv("PATH"))
			script.Setenv("GORACE", "atexit_sleep_ms=0")
			script.Setenv("KITE_CLUSTER_DIR", filepath.Join(script.WorkDir, ".cluster"))
			script.Setenv(testenv.AuditVariable, "1")
			setup(script)
			return nil
		},
	})
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARGS...")
	}
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] || strings.Contains(ts.ReadFile("stderr"), "WARNING: DATA RACE") {
		ts.Fatalf("exit code %d, want %s with no data race", code, args[0])
	}
}
