package testenv

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Root returns the top folder of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Binary returns the path of kite, built with the race detector if the test was.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := kiteBinary()
	check(t, err)
	return path
}

var kiteBinary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("KITE_TEST_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	// go test reuses a result until something the test looked at changes, so look at kite's sources.
	err := filepath.WalkDir(Root(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "bin" || strings.HasPrefix(entry.Name(), ".")) {
			return filepath.SkipDir
		}
		return err
	})
	if err != nil {
		return "", err
	}
	// The path is fixed so that go build can skip the link when nothing has changed.
	path := filepath.Join(Root(), "bin", "test", "kite")
	if raceDetector {
		path = filepath.Join(Root(), "bin", "race", "kite")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()
	build := exec.Command("go", "build", fmt.Sprint("-race=", raceDetector), "-ldflags=-w", "-o", path, "./cmd/kite")
	build.Dir = Root()
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building kite: %w\n%s", err, output)
	}
	return path, nil
})
