package localcluster

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func writeProgram(t *testing.T, path, script string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o755))
}

// bareMachine leaves no tool on PATH and nothing in the cache, whose folder it returns.
func bareMachine(t *testing.T) string {
	cache := t.TempDir()
	t.Setenv("KITE_CACHE_DIR", cache)
	t.Setenv("PATH", t.TempDir())
	t.Setenv("KITE_KUBERNETES", "")
	t.Setenv("KUBEBUILDER_ASSETS", "")
	return cache
}

func TestChoiceOfKubernetes(t *testing.T) {
	for _, test := range []struct {
		name, setting, cached string
		micromamba            bool
		want                  string
	}{
		{name: "only Go", want: "1.37.2"},
		{name: "micromamba", micromamba: true, want: "1.34.3"},
		{name: "downloaded before", cached: "kubernetes-1.34.3", want: "1.34.3"},
		{name: "asked for 1.37", setting: "1.37", micromamba: true, want: "1.37.2"},
		{name: "asked for 1.34", setting: "1.34", want: "1.34.3"},
	} {
		t.Run(test.name, func(t *testing.T) {
			cache := bareMachine(t)
			t.Setenv("KITE_KUBERNETES", test.setting)
			must(t, os.MkdirAll(filepath.Join(cache, test.cached), 0o755))
			if test.micromamba {
				writeProgram(t, filepath.Join(os.Getenv("PATH"), "micromamba"), "")
			}
			got, err := chooseKubernetes(cache)
			must(t, err)
			if got.version != test.want {
				t.Errorf("chose %s, want %s", got.version, test.want)
			}
		})
	}
}

func TestAssetsComeBeforeTheCache(t *testing.T) {
	cache, assets := bareMachine(t), t.TempDir()
	t.Setenv("KUBEBUILDER_ASSETS", assets)
	want := Binaries{
		Etcd: filepath.Join(assets, "etcd"), APIServer: filepath.Join(assets, "kube-apiserver"), Kubectl: filepath.Join(assets, "kubectl"),
		ControllerManager: filepath.Join(cache, "kubernetes-1.37.2", "kube-controller-manager"),
	}
	for _, path := range []string{want.Etcd, want.APIServer, want.Kubectl, want.ControllerManager} {
		writeProgram(t, path, "")
	}
	got, err := FindBinaries(t.Context(), nil)
	must(t, err)
	if got != want {
		t.Errorf("found %+v, want %+v", got, want)
	}
}

func TestBadSettingsNameTheirRemedy(t *testing.T) {
	for _, test := range []struct{ name, value, want string }{
		{"KITE_KUBERNETES", "1.20", "must be 1.34 or 1.37"},
		{"KUBEBUILDER_ASSETS", t.TempDir(), "holds no kube-apiserver"},
		{"PATH", t.TempDir(), "needs Go"},
	} {
		t.Run(test.name, func(t *testing.T) {
			bareMachine(t)
			t.Setenv(test.name, test.value)
			_, err := FindBinaries(t.Context(), nil)
			wantError(t, err, test.name, test.want)
		})
	}
}

func TestReleaseIsFetchedOnceAndWhole(t *testing.T) {
	cache := t.TempDir()
	var calls atomic.Int32
	r := release{name: "tool", version: "1", remedy: "Try again.", fetch: func(_ context.Context, work string, _ io.Writer) error {
		if calls.Add(1) == 1 {
			return errors.Join(errors.New("disk full"), os.WriteFile(filepath.Join(work, "bin", "half"), nil, 0o755))
		}
		return os.WriteFile(filepath.Join(work, "bin", "whole"), nil, 0o755)
	}}
	var progress strings.Builder
	wantError(t, r.ensure(t.Context(), cache, &progress), "tool 1", "disk full", "Try again.")
	if exists(r.dir(cache)) || !strings.Contains(progress.String(), "Getting tool 1") {
		t.Fatalf("after a failure: in the cache: %t, progress: %q", exists(r.dir(cache)), progress.String())
	}

	writeProgram(t, filepath.Join(r.dir(cache)+".partial", "bin", "left-by-a-killed-process"), "")
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if err := r.ensure(t.Context(), cache, nil); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	files, err := filepath.Glob(filepath.Join(cache, "*", "*"))
	must(t, err)
	if calls.Load() != 2 || len(files) != 1 || files[0] != filepath.Join(r.dir(cache), "whole") {
		t.Errorf("%d fetches left %v", calls.Load(), files)
	}
}

func TestPinsHaveTheStatedVersions(t *testing.T) {
	for file, want := range map[string]string{
		"pins/etcd.mod":       "go.etcd.io/etcd/server/v3 v" + etcdVersion,
		"pins/kubernetes.mod": "k8s.io/kubernetes v" + sourceKubernetesVersion,
	} {
		content, err := pins.ReadFile(file)
		must(t, err)
		if !strings.Contains(string(content), want) {
			t.Errorf("%s does not require %s", file, want)
		}
	}
}
