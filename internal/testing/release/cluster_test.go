package release_test

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"kite/internal/localcluster"
	"kite/internal/testing/testenv"
)

// The test plays the release's background process, which holds a pipe open until a byte arrives.
func TestJoinsAndStopsTheReleasesLocalCluster(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("KITE_CLUSTER_DIR", dir)
	state, control := filepath.Join(dir, "kite-cluster.json"), filepath.Join(dir, "kite-cluster.fifo")
	data := filepath.Join(dir, "kite-cluster.data-1")
	must(t, os.WriteFile(state, []byte(readFile(t, "testdata/kite-cluster.json")), 0o600))
	must(t, os.Mkdir(data, 0o700))
	must(t, syscall.Mkfifo(control, 0o600))
	pipe, err := os.OpenFile(control, os.O_RDWR, 0)
	must(t, err)
	defer func() { _ = pipe.Close() }()
	go func() {
		_, _ = io.ReadFull(pipe, make([]byte, 1))
		_ = pipe.Close()
	}()

	shared, err := localcluster.FindShared()
	must(t, err)
	access, err := shared.Join(t.Context())
	must(t, err)
	must(t, testenv.Equal("the cluster", []string{access.Server, access.Kubeconfig, access.Kubectl, access.Dir, access.AuditLog}, []string{
		"https://127.0.0.1:26109", "/cache/cluster/kite-cluster.kubeconfig", "/cache/kubernetes-1.34.3/kubectl",
		"/cache/cluster/kite-cluster.data-1", "/cache/cluster/kite-cluster.data-1/audit.log",
	}))

	wasRunning, err := shared.Down(t.Context(), nil)
	must(t, err)
	must(t, testenv.Equal("whether it was running", wasRunning, true))
	for _, path := range []string{state, control, data} {
		if _, err := os.Stat(path); !os.IsNotExist(err) {
			t.Errorf("%s is left", path)
		}
	}
}
