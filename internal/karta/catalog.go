package karta

import (
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"kite/internal/base/input"
	"kite/internal/base/spell"
	"kite/internal/karta/jq"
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

// FindBuiltIn returns the built-in definition with a name, or the only one of a kind such as rayjob or rayjobs.
func FindBuiltIn(name string) (*Definition, error) {
	var found []*Definition
	var names, known []string
	for _, d := range catalog() {
		kind := strings.ToLower(d.Kind.Kind)
		if slices.Contains([]string{d.Name, kind, d.Resource}, strings.ToLower(name)) {
			found, names = append(found, d), append(names, d.Name)
		}
		known = append(known, d.Name, kind)
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("no built-in definition or kind is named %q%s", name, spell.Hint(name, known))
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("several built-in definitions describe a %s; name one of %s", name, strings.Join(names, ", "))
}

var catalog = sync.OnceValue(func() (definitions []*Definition) {
	for _, source := range catalogSources() {
		definition := embedded(parse(embedded(input.Objects("catalog", source))[0].JSON, jq.Trusted))
		definition.Source = source
		definitions = append(definitions, definition)
	}
	slices.SortFunc(definitions, func(a, b *Definition) int { return strings.Compare(a.Name, b.Name) })
	return definitions
})

// A file that starts with this line, followed by API versions, gives one definition for each.
const versionsLine = "# $VERSION: "

// catalogSources returns the YAML of each built-in definition.
func catalogSources() (sources []string) {
	for _, file := range embedded(catalogFiles.ReadDir("catalog")) {
		text := string(embedded(catalogFiles.ReadFile("catalog/" + file.Name())))
		first, rest, _ := strings.Cut(text, "\n")
		versions, several := strings.CutPrefix(first, versionsLine)
		if !several {
			sources = append(sources, text)
			continue
		}
		for version := range strings.FieldsSeq(versions) {
			sources = append(sources, strings.ReplaceAll(rest, "$VERSION", version))
		}
	}
	return sources
}

// CRD returns the CustomResourceDefinition kartas.run.ai as JSON.
func CRD() string { return embedded(input.Objects("crd.yaml", crdFile))[0].JSON }

// embedded unwraps the result of reading a file that was built into the binary.
func embedded[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
