package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"kite/internal/testing/testenv"
)

// processesIn counts the processes whose working folder is, or was, under dir.
func processesIn(dir string) (n int) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if folder, _ := os.Readlink(link); strings.HasPrefix(folder, dir) {
			n++
		}
	}
	return n
}

func TestLocalRunLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	for signal, code := range map[syscall.Signal]int{syscall.SIGTERM: 0, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			kite := testenv.Start(t, testenv.Command{Args: []string{"run", "--local", "pods.star"}, Files: map[string]string{"pods.star": `
k8s.apply(k8s.obj.pod(name = "web", containers = [{"name": "web", "image": "example"}]))
k8s.control("pods", reconcile = lambda pod: print(pod.status.phase))`}})
			kite.WaitOutput("Running")
			dir := filepath.Dir(regexp.MustCompile(`kubeconfig=(\S+)`).FindStringSubmatch(kite.Stderr())[1])
			if n := processesIn(dir); n < 4 {
				t.Fatalf("found %d processes, want etcd, the API server, the controller manager and the simulator", n)
			}
			kite.Signal(signal)
			kite.WaitExit(code)
			testenv.Eventually(t, func() error {
				if _, err := os.Stat(dir); err == nil {
					return fmt.Errorf("%s is left", dir)
				}
				return testenv.Equal("processes", processesIn(dir), 0)
			})
		})
	}
}
