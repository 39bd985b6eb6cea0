// Package examples_test runs each example's own tests with kite test.
package examples_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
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
			kite := env.Start(testenv.Command{Args: []string{"test", folder, "-n", env.Namespace}})
			// The tests of a file run in turn, so each gets a wait of its own.
			for _, name := range testNames(t, folder) {
				kite.WaitOutput(name)
			}
			kite.WaitExit(0)
		})
	}
}

// testNames returns the tests of a folder's scripts, in the order in which they run.
func testNames(t *testing.T, folder string) (names []string) {
	files, _ := filepath.Glob(filepath.Join(folder, "*_test.star"))
	for _, file := range files {
		for _, match := range regexp.MustCompile(`(?m)^def (test_\w+)`).FindAllStringSubmatch(read(t, file), -1) {
			names = append(names, match[1])
		}
	}
	slices.Sort(names)
	return names
}
