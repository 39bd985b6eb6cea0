package localcluster

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

func wantEntries(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("the folder holds %v, want %v", got, want)
	}
}

// leaveStaleState writes what a reboot leaves of a cluster, beside a file of the user's.
func leaveStaleState(t *testing.T, s Shared) {
	must(t, syscall.Mkfifo(s.path(controlFile), 0o600))
	must(t, os.Mkdir(s.path(dataPrefix+"old"), 0o700))
	must(t, s.publish(Access{Dir: s.path(dataPrefix + "old"), Kubeconfig: s.path(dataPrefix + "old/kubeconfig")}))
	must(t, os.WriteFile(s.path("kubeconfig"), nil, 0o600))
}

func TestSharedClusterIsJoinedUntilDown(t *testing.T) {
	t.Setenv("KITE_CLUSTER_DIR", t.TempDir())
	shared, err := FindShared()
	must(t, err)
	leaveStaleState(t, shared)
	self, err := os.Executable()
	must(t, err)
	serve := []string{self, "serve", shared.dir}

	access, started, err := shared.Up(t.Context(), serve, nil)
	must(t, err)
	again, startedAgain, err := shared.Up(t.Context(), serve, nil)
	must(t, err)
	if !started || startedAgain || again != access {
		t.Errorf("Up gave %+v (started: %t), then %+v (started: %t)", access, started, again, startedAgain)
	}
	kubeconfig, stop, err := JoinOrStart(t.Context(), Options{})
	must(t, err)
	must(t, stop())
	if kubeconfig != access.Kubeconfig {
		t.Errorf("JoinOrStart gave %s, want %s", kubeconfig, access.Kubeconfig)
	}
	must(t, access.Check(t.Context()))
	client, err := httpClient(access.Kubeconfig)
	must(t, err)

	// A cluster from another version of kite cannot be joined, but can be stopped.
	must(t, os.WriteFile(shared.path(stateFile), []byte(`{"format": 2}`), 0o600))
	_, _, err = JoinOrStart(t.Context(), Options{})
	wantError(t, err, "format 2", "kite cluster down")

	for _, want := range []bool{true, false} {
		wasRunning, err := shared.Down(t.Context(), nil)
		must(t, err)
		if wasRunning != want {
			t.Errorf("Down says it was running: %t", wasRunning)
		}
	}
	if probe(t.Context(), client, access.Server+"/readyz") == nil {
		t.Error("the API server still answers")
	}
	wantEntries(t, shared.dir, lockFile, "kubeconfig")
}

func TestStaleStateIsNotJoined(t *testing.T) {
	shared := Shared{t.TempDir()}
	t.Setenv("KITE_CLUSTER_DIR", shared.dir)
	leaveStaleState(t, shared)
	if _, err := shared.Join(t.Context()); !errors.Is(err, ErrNotRunning) {
		t.Fatalf("Join gave %v", err)
	}
	kubeconfig, stop, err := JoinOrStart(t.Context(), Options{NoControllerManager: true})
	must(t, err)
	usable := exists(kubeconfig)
	must(t, stop())
	if !usable || exists(filepath.Dir(kubeconfig)) {
		t.Errorf("%s is not a throwaway cluster's", kubeconfig)
	}
}

func TestUpShowsWhyTheBackgroundProcessFailed(t *testing.T) {
	t.Parallel()
	_, _, err := Shared{t.TempDir()}.Up(t.Context(), []string{"/bin/sh", "-c", "echo out of memory >&2"}, nil)
	wantError(t, err, "did not start", "out of memory")
}
