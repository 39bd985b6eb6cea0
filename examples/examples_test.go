// Package examples_test runs each example's own tests with kite test.
package examples_test

import (
	"os"
	"path/filepath"
	"testing"

	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestExamples(t *testing.T) {
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		t.Run(entry.Name(), func(t *testing.T) {
			t.Parallel()
			env := testenv.New(t)
			folder := filepath.Join(testenv.Root(), "examples", entry.Name())
			env.Start(testenv.Command{Args: []string{"test", folder, "-n", env.Namespace}}).WaitExit(0)
		})
	}
}
