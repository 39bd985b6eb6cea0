package k8sobj

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.starlark.net/starlark"

	"kite/internal/crd"
	"kite/runtime"
)

// versionKeywords are the keywords of crd that describe one version.
var versionKeywords = []runtime.Param{
	paramTypes[formMap].Opt("spec"), paramTypes[formMap].Opt("status"), paramTypes[formList].Opt("validations"),
	runtime.String.Opt("description"), paramTypes[formList].Opt("printer_columns"),
}

var converterType = runtime.Func("fn(obj)", 1)

// otherVersion declares the keys of an entry of versions=, which are checked as a call's keywords are.
var otherVersion = &runtime.Builtin{Keywords: slices.Concat(versionKeywords, []runtime.Param{
	converterType.Opt("upgrade"), converterType.Opt("downgrade"), runtime.Bool.Default("served", starlark.True),
	(&runtime.Type{Name: "bool | string", Check: checkDeprecated}).Opt("deprecated"),
})}

func checkDeprecated(v starlark.Value) error {
	switch v.(type) {
	case starlark.Bool, starlark.String:
		return nil
	}
	return runtime.WrongType(v, "True or the text of a warning")
}

// A versionSource gives the value of one of the [versionKeywords], or nil.
type versionSource func(keyword string) starlark.Value

// buildVersion returns one entry of spec.versions.
func buildVersion(name string, served, storage bool, given versionSource) (*node, error) {
	version := new(node)
	version.fill("name", quote(name))
	if columns := given("printer_columns"); columns != nil {
		raw, err := new(encoder).encode(crdMaker.keywords[crdMaker.position("printer_columns")].field, columns)
		if err != nil {
			return nil, under("printer_columns", err)
		}
		version.fill("additionalPrinterColumns", raw)
	}
	version.fill("served", fmt.Sprint(served))
	version.fill("storage", fmt.Sprint(storage))
	version.fill("subresources", `{"status":{}}`)
	if err := completeColumns(version); err != nil {
		return nil, under("printer_columns", err)
	}
	return version, putRootSchema(version.ensure("schema", "openAPIV3Schema"), given)
}

// buildVersions returns the JSON of each version of a call, its main one first, and the functions of those that have some.
func buildVersions(c *runtime.Call) (versions []string, _ converters, _ error) {
	main := c.String("version")
	storage, names := cmp.Or(c.String("storage"), main), []string{main}
	first, err := buildVersion(main, true, storage == main, c.Value)
	if err != nil {
		return nil, nil, err
	}
	versions, functions := []string{first.json()}, converters{}
	for _, item := range c.Items("versions") {
		name, ok := starlark.AsString(item[0])
		if !ok || name == main {
			return nil, nil, fmt.Errorf("versions: the key %s must name a version other than %s", item[0], main)
		}
		version, pair, err := buildOtherVersion(c, name, storage == name, item[1])
		if err != nil {
			return nil, nil, fmt.Errorf("versions[%q]: %w", name, err)
		}
		if pair.upgrade != nil {
			functions[name] = pair
		}
		versions, names = append(versions, version.json()), append(names, name)
	}
	if !slices.Contains(names, storage) {
		return nil, nil, fmt.Errorf("storage: there is no version %q%s", storage, hint(storage, names))
	}
	return versions, functions, nil
}

// buildOtherVersion takes from the call what the entry leaves out.
func buildOtherVersion(c *runtime.Call, name string, storage bool, entry starlark.Value) (*node, converterPair, error) {
	own, err := bindVersion(entry)
	if err != nil {
		return nil, converterPair{}, err
	}
	pair := converterPair{own.Callable("upgrade"), own.Callable("downgrade")}
	if own.Has("upgrade") != own.Has("downgrade") {
		return nil, pair, errors.New("needs both upgrade and downgrade, since the server converts in both directions")
	}
	version, err := buildVersion(name, own.Bool("served"), storage, func(keyword string) starlark.Value {
		if !own.Has(keyword) {
			return c.Value(keyword)
		}
		if value := own.Value(keyword); value.Truth() {
			return value
		}
		return nil
	})
	if err == nil && own.Has("deprecated") && bool(own.Value("deprecated").Truth()) {
		version.fill("deprecated", "true")
		if warning := own.String("deprecated"); warning != "" {
			version.fill("deprecationWarning", quote(warning))
		}
	}
	return version, pair, err
}

func bindVersion(entry starlark.Value) (*runtime.Call, error) {
	mapping, ok := entry.(starlark.IterableMapping)
	if !ok {
		return nil, runtime.WrongType(entry, "dict")
	}
	items := mapping.Items()
	for _, item := range items {
		if _, isText := item[0].(starlark.String); !isText {
			return nil, fmt.Errorf("key %s: %w", item[0], runtime.WrongType(item[0], "string"))
		}
	}
	return otherVersion.Bind(nil, items)
}

// A converterPair takes objects of one version to the main version, and back.
type converterPair struct{ upgrade, downgrade starlark.Callable }

// converters are the pairs of a definition, by the name of the version.
type converters map[string]converterPair

func (all converters) functions() (functions []starlark.Value) {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		functions = append(functions, all[name].upgrade, all[name].downgrade)
	}
	return functions
}

// checkLossless refuses a version that has other fields than the main one, and no functions.
func (all converters) checkLossless(d crd.Definition) error {
	versions := d.Versions()
	for _, other := range versions[1:] {
		if _, converts := all[other.Name]; converts {
			continue
		}
		for _, way := range [][2]crd.Version{{other, versions[0]}, {versions[0], other}} {
			if losses := crd.Losses(way[0], way[1]); len(losses) > 0 {
				return fmt.Errorf("versions[%q]: needs the functions upgrade and downgrade, since from %s to %s %s",
					other.Name, way[0].Name, way[1].Name, losses[0])
			}
		}
	}
	return nil
}
