package localcluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Binaries holds the absolute paths of the programs that make a cluster.
type Binaries struct {
	Etcd              string
	APIServer         string
	ControllerManager string
	Kubectl           string
}

// FindBinaries takes each program from the folder KUBEBUILDER_ASSETS if it is
// there, else from kite's cache, which it fills on first use while reporting to
// progress. Any number of processes may call it at once.
func FindBinaries(ctx context.Context, progress io.Writer) (Binaries, error) {
	cache, err := cacheDir()
	if err != nil {
		return Binaries{}, err
	}
	kubernetes, err := chooseKubernetes(cache)
	if err != nil {
		return Binaries{}, err
	}
	assets, err := assetsDir()
	if err != nil {
		return Binaries{}, err
	}
	var found Binaries
	for _, program := range []struct {
		name string
		from release
		path *string
	}{
		{"etcd", etcdFromSource, &found.Etcd},
		{"kube-apiserver", kubernetes, &found.APIServer},
		{"kube-controller-manager", kubernetes, &found.ControllerManager},
		{"kubectl", kubernetes, &found.Kubectl},
	} {
		if path := filepath.Join(assets, program.name); assets != "" && exists(path) {
			*program.path = path
			continue
		}
		if err := program.from.ensure(ctx, cache, progress); err != nil {
			return Binaries{}, err
		}
		*program.path = filepath.Join(program.from.dir(cache), program.name)
	}
	return found, nil
}

func cacheDir() (string, error) {
	if dir := os.Getenv("KITE_CACHE_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder for the cluster's programs: %w; set KITE_CACHE_DIR", err)
	}
	return filepath.Join(dir, "kite"), nil
}

// assetsDir returns "" when KUBEBUILDER_ASSETS is not set.
func assetsDir() (string, error) {
	dir := os.Getenv("KUBEBUILDER_ASSETS")
	if dir == "" {
		return "", nil
	}
	if !exists(filepath.Join(dir, "kube-apiserver")) {
		return "", fmt.Errorf("KUBEBUILDER_ASSETS names %s, which holds no kube-apiserver; correct or unset it", dir)
	}
	return filepath.Abs(dir)
}

func chooseKubernetes(cache string) (release, error) {
	switch version := os.Getenv("KITE_KUBERNETES"); version {
	case "1.34":
		return kubernetesFromConda, nil
	case "1.37":
		return kubernetesFromSource, nil
	case "":
	default:
		return release{}, fmt.Errorf("KITE_KUBERNETES is %q; it must be 1.34 or 1.37", version)
	}
	if _, err := exec.LookPath("micromamba"); err == nil || exists(kubernetesFromConda.dir(cache)) {
		return kubernetesFromConda, nil
	}
	return kubernetesFromSource, nil
}

// A release is a set of programs that are fetched together into one folder of the cache.
type release struct {
	name, version string
	// tool is the command that fetch needs; remedy says what to do when fetch fails.
	tool, remedy string
	// duration tells the user how long to expect to wait.
	duration string
	// fetch puts the programs in work/bin, and may leave anything else in work.
	fetch func(ctx context.Context, work string, progress io.Writer) error
}

func (r release) dir(cache string) string {
	return filepath.Join(cache, r.name+"-"+r.version)
}

// ensure fetches the release unless the cache has it. Its folder appears whole or not at all.
func (r release) ensure(ctx context.Context, cache string, progress io.Writer) (err error) {
	dir := r.dir(cache)
	if exists(dir) {
		return nil
	}
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return fmt.Errorf("making the cache folder (KITE_CACHE_DIR moves it): %w", err)
	}
	unlock, err := lock(ctx, dir+".lock", func() {
		report(progress, "Waiting for another process that is getting %s %s ...", r.name, r.version)
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	if exists(dir) {
		return nil
	}

	// The name is fixed so that what a killed process left is cleared by the next.
	work := dir + ".partial"
	if err := os.RemoveAll(work); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(work, "bin"), 0o755); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()

	report(progress, "Getting %s %s with %s into %s (once; %s) ...", r.name, r.version, r.tool, dir, r.duration)
	began := time.Now()
	if err := r.fetch(ctx, work, progress); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fmt.Errorf("getting %s %s: %w\n%s", r.name, r.version, err, r.remedy)
	}
	report(progress, "Got %s %s in %s.", r.name, r.version, time.Since(began).Round(time.Second))
	return os.Rename(filepath.Join(work, "bin"), dir)
}

// lock takes the file lock at path, calling onWait first if someone else has it.
func lock(ctx context.Context, path string, onWait func()) (unlock func() error, err error) {
	file := flock.New(path)
	locked, err := file.TryLock()
	if err == nil && !locked {
		onWait()
		_, err = file.TryLockContext(ctx, pollInterval)
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return file.Unlock, nil
}

// report writes a line of progress. Work goes on if nobody can read it.
func report(progress io.Writer, format string, args ...any) {
	if progress != nil {
		_, _ = fmt.Fprintf(progress, format+"\n", args...)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

const pollInterval = 50 * time.Millisecond
