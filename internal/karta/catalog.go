package karta

import (
	"embed"
	"slices"
	"strings"
	"sync"

	"kite/internal/base/input"
)

var (
	//go:embed catalog/*.yaml
	catalogFiles embed.FS
	//go:embed crd.yaml
	crdFile string
)

// Catalog returns the built-in definitions, sorted by name. Each one's JSON is
// ready to be created in a cluster.
func Catalog() []*Definition { return slices.Clone(catalog()) }

var catalog = sync.OnceValue(func() (definitions []*Definition) {
	for _, file := range embedded(catalogFiles.ReadDir("catalog")) {
		text := embedded(catalogFiles.ReadFile("catalog/" + file.Name()))
		definitions = append(definitions, embedded(ParseFile(file.Name(), string(text)))...)
	}
	slices.SortFunc(definitions, func(a, b *Definition) int { return strings.Compare(a.Name, b.Name) })
	return definitions
})

// CRD returns the CustomResourceDefinition kartas.run.ai as JSON.
func CRD() string { return embedded(input.Objects("crd.yaml", crdFile))[0].JSON }

// embedded unwraps the result of reading a file that was built into the binary.
func embedded[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
