package cli

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kite/internal/testing/surface"
)

var pin = flag.String("pin", "", "store today's surface as that of the release with this `name`")

var exportedPackages = []string{
	"kite/generator", "kite/k8smod", "kite/kartamod", "kite/metricsmod", "kite/runtime", "kite/scripts", "kite/starlib", "kite/testmod",
	"kite/cli",
}

// docs/compatibility.md says what this holds, and docs/development.md how to pin a release.
func TestReleasedSurfaceOnlyGrows(t *testing.T) {
	const dir = "testdata/surface"
	modules, release := Options{}.newModules()
	defer release()
	packages, err := surface.LoadPackages(exportedPackages...)
	if err != nil {
		t.Fatal(err)
	}
	today := func(released surface.Facts) surface.Facts {
		facts := surface.Facts{}
		facts.AddModules(modules)
		facts.AddCommand(newRootCommand())
		facts.AddPackages(packages, released)
		return facts
	}

	files, _ := filepath.Glob(dir + "/*.txt")
	if len(files) == 0 && *pin == "" {
		t.Fatalf("%s has no release", dir)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		released, err := surface.Parse(string(text))
		if err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		if breaks := surface.Breaks(released, today(released)); len(breaks) > 0 {
			t.Errorf("what %s holds may only grow, but:\n%s", file, strings.Join(breaks, "\n"))
		}
	}
	if *pin == "" || t.Failed() {
		return
	}
	// A release's file is never written again, so pinning cannot drop a line.
	file, err := os.OpenFile(filepath.Join(dir, *pin+".txt"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		t.Fatal(err)
	}
	_, err = file.WriteString(today(nil).String())
	if err := errors.Join(err, file.Close()); err != nil {
		t.Fatal(err)
	}
}
