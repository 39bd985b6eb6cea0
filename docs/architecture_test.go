package docs_test

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestImportsFollowTheArchitecturePage(t *testing.T) {
	layers, layerOf := readLayers(t)
	host, engines := slices.Index(layers, "Script host"), slices.Index(layers, "Engines")
	if host < 0 || engines < 0 {
		t.Fatalf("the layers are %q", layers)
	}
	imports := importsByPackage(t)
	for name := range layerOf {
		if _, exists := imports[name]; !exists {
			t.Errorf("architecture.md names %s, which is no package", name)
		}
	}
	for name, paths := range imports {
		layer, listed := layerOf[name]
		if !listed {
			t.Errorf("architecture.md lacks %s", name)
			continue
		}
		for _, path := range paths {
			other, own := strings.CutPrefix(path, "kite/")
			switch {
			case own && layerOf[other] < layer:
				t.Errorf("%s imports %s, which is above it", name, other)
			case layer == host && (own && layerOf[other] == engines || strings.HasPrefix(path, "k8s.io/")):
				t.Errorf("%s imports %s, but the script host knows no Kubernetes", name, path)
			case layer > host && strings.HasPrefix(path, "go.starlark.net/"):
				t.Errorf("%s imports %s, but nothing below the script host knows Starlark", name, path)
			}
		}
	}
}

// readLayers returns the rows of the table of packages, and the row of each package.
func readLayers(t *testing.T) (layers []string, layerOf map[string]int) {
	page, err := os.ReadFile("architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "| Layer | Packages |\n|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")
	layerOf = map[string]int{}
	for i, row := range strings.Split(table, "\n") {
		layer, packages, _ := strings.Cut(strings.TrimPrefix(row, "| "), " | ")
		layers = append(layers, layer)
		for _, match := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(packages, -1) {
			layerOf[match[1]] = i
		}
	}
	return layers, layerOf
}

// importsByPackage covers the main module, without its tests.
func importsByPackage(t *testing.T) map[string][]string {
	imports := map[string][]string{}
	err := fs.WalkDir(os.DirFS(".."), ".", func(dir string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, !entry.IsDir(), dir == ".":
			return err
		case dir == "test", entry.Name() == "testdata", entry.Name()[0] == '.':
			return fs.SkipDir
		}
		if pkg, _ := build.ImportDir(filepath.Join("..", dir), 0); len(pkg.GoFiles) > 0 {
			imports[dir] = pkg.Imports
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return imports
}
