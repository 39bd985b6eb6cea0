package k8sobj

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/crd"
	"kite/runtime"
)

// customResourceDefinition holds the fields that keywords of crd land in as they are.
type customResourceDefinition struct {
	Metadata struct {
		Name        string            `json:"name"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		Group string `json:"group"`
		Scope string `json:"scope"`
		Names struct {
			Kind       string   `json:"kind"`
			Plural     string   `json:"plural"`
			Singular   string   `json:"singular"`
			ShortNames []string `json:"shortNames"`
			Categories []string `json:"categories"`
		} `json:"names"`
		Versions []struct {
			Name    string `json:"name"`
			Columns []struct {
				Name        string `json:"name"`
				Type        string `json:"type"`
				JSONPath    string `json:"jsonPath"`
				Description string `json:"description"`
				Format      string `json:"format"`
				Priority    int32  `json:"priority"`
			} `json:"additionalPrinterColumns"`
		} `json:"versions"`
	} `json:"spec"`
}

var crdKind = schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}

var crdMaker = func() *constructor {
	c := &constructor{names: []string{"crd"}, shape: shapeFor[customResourceDefinition](), aliases: strings.Fields(`
		name>metadata.name labels>metadata.labels annotations>metadata.annotations group>spec.group scope>spec.scope
		kind>spec.names.kind plural>spec.names.plural singular>spec.names.singular short_names>spec.names.shortNames
		categories>spec.names.categories version>spec.versions.0.name printer_columns>spec.versions.0.additionalPrinterColumns`)}
	c.addAliases()
	return c
}()

var crdBuiltin = &runtime.Builtin{
	Name: "crd",
	Doc: "Builds a CustomResourceDefinition with a status subresource with conditions, and a Ready column. " +
		"versions adds further versions, and storage names the stored one.",
	Effect: runtime.Local, Returns: constructed(crdKind),
	Params: []runtime.Param{runtime.String.Arg("group"), runtime.String.Arg("version"), runtime.String.Arg("kind"), runtime.String.Arg("plural")},
	Keywords: slices.Concat(
		[]runtime.Param{runtime.OneOf("Namespaced", "Cluster").Default("scope", str("Namespaced"))},
		versionKeywords,
		[]runtime.Param{
			runtime.String.Opt("singular"), paramTypes[formList].Opt("short_names"), paramTypes[formList].Opt("categories"),
			paramTypes[formMap].Opt("labels"), paramTypes[formMap].Opt("annotations"),
			runtime.Dict.Opt("versions"), runtime.String.Opt("storage"),
		},
	),
	NoTry: true,
	Run:   buildCRD,
}

func buildCRD(c *runtime.Call) (starlark.Value, error) {
	d := &draft{maker: crdMaker}
	d.root.fill("apiVersion", quote(crdKind.GroupVersion().String()))
	d.root.fill("kind", quote(crdKind.Kind))
	derived := values{
		"name":     str(c.String("plural") + "." + c.String("group")),
		"singular": str(cmp.Or(c.String("singular"), strings.ToLower(c.String("kind")))),
		"scope":    str("Namespaced"),
	}
	if strings.EqualFold(c.String("scope"), "Cluster") {
		derived["scope"] = str("Cluster")
	}
	for _, k := range crdMaker.keywords {
		value := derived[k.name]
		if value == nil {
			value = c.Value(k.name)
		}
		if value == nil {
			continue
		}
		if err := d.put(&k, value); err != nil {
			return nil, under(k.name, err)
		}
	}
	versions, functions, err := buildVersions(c)
	if err != nil {
		return nil, err
	}
	d.root.ensure("spec", "versions").set("[" + strings.Join(versions, ",") + "]")
	definition := crd.Definition(d.json())
	if err := functions.checkLossless(definition); err != nil {
		return nil, err
	}
	if len(functions) > 0 {
		definition = definition.AwaitingWebhook()
	}
	return &Value{maker: crdMaker, json: string(definition), converters: functions}, nil
}

var columnTypes = []string{"string", "integer", "number", "boolean", "date"}

// completeColumns puts Ready before the script's columns and Age after them,
// unless it has columns of those names.
func completeColumns(version *node) error {
	var columns, names []string
	for column := range version.find("additionalPrinterColumns").members {
		column.fill("type", `"string"`)
		err := checkType(column.find("type").text(), columnTypes)
		if column.find("name") == nil || column.find("jsonPath") == nil {
			err = errors.New("a column needs name and jsonPath")
		}
		if err != nil {
			return under("["+strconv.Itoa(len(columns))+"]", err)
		}
		columns, names = append(columns, column.json()), append(names, strings.ToLower(column.find("name").text()))
	}
	if !slices.Contains(names, "ready") {
		columns = slices.Insert(columns, 0, `{"name":"Ready","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].status"}`)
	}
	if !slices.Contains(names, "age") {
		columns = append(columns, `{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}`)
	}
	version.ensure("additionalPrinterColumns").set("[" + strings.Join(columns, ",") + "]")
	return nil
}

func checkType(word string, choices []string) error {
	if !slices.Contains(choices, word) {
		return fmt.Errorf("unknown type %q%s", word, hint(word, choices))
	}
	return nil
}
