package cli

import (
	"syscall"
	"testing"

	"kite/internal/testing/testenv"
)

func TestSignalsStopAScript(t *testing.T) {
	t.Parallel()
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		kite := testenv.Start(t, testenv.Command{Args: []string{"exec", `defer(lambda: print("cleaned up")); print("ready"); time.sleep("1h")`}})
		kite.WaitOutput("ready")
		kite.Signal(signal)
		kite.WaitExit(code)
		kite.WaitOutput("cleaned up")
	}
}

func TestSecondSignalEndsKiteAtOnce(t *testing.T) {
	t.Parallel()
	kite := testenv.Start(t, testenv.Command{Args: []string{"exec", `defer(lambda: [print("stuck"), time.sleep("1h")]); print("ready"); time.sleep("1h")`}})
	kite.WaitOutput("ready")
	kite.Signal(syscall.SIGTERM)
	kite.WaitOutput("stuck")
	kite.Signal(syscall.SIGINT)
	kite.WaitExit(130)
}

func TestSignalStopsTheTestsAfterTeardown(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	kite := env.Start(testenv.Command{Args: []string{"test", "-n", env.Namespace}, Files: map[string]string{"a_test.star": `
def teardown():
    k8s.delete("configmap", "started")

def test_a():
    k8s.create(k8s.obj.config_map(name="started"))
    time.sleep("1h")

def test_b():
    pass
`}})
	env.WaitExists("configmap", "started")
	kite.Signal(syscall.SIGINT)
	kite.WaitExit(130)
	kite.WaitOutput("0 passed, 1 failed")
	env.WaitGone("configmap", "started")
}
