package k8sobj

import (
	"errors"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	apiruntime "k8s.io/apimachinery/pkg/runtime"

	"kite/internal/values/object"
	"kite/runtime"
)

// schemaKeywords are the OpenAPI keywords that a CRD can hold. Those that hold
// further schemas are free-form here, and are checked as the schema is walked.
type schemaKeywords struct {
	Type                 string                             `json:"type"`
	Format               string                             `json:"format"`
	Title                string                             `json:"title"`
	Description          string                             `json:"description"`
	Default              apiruntime.RawExtension            `json:"default"`
	Example              apiruntime.RawExtension            `json:"example"`
	Enum                 []apiruntime.RawExtension          `json:"enum"`
	Nullable             bool                               `json:"nullable"`
	Minimum              float64                            `json:"minimum"`
	Maximum              float64                            `json:"maximum"`
	ExclusiveMinimum     bool                               `json:"exclusiveMinimum"`
	ExclusiveMaximum     bool                               `json:"exclusiveMaximum"`
	MultipleOf           float64                            `json:"multipleOf"`
	MinLength            int64                              `json:"minLength"`
	MaxLength            int64                              `json:"maxLength"`
	Pattern              string                             `json:"pattern"`
	MinItems             int64                              `json:"minItems"`
	MaxItems             int64                              `json:"maxItems"`
	UniqueItems          bool                               `json:"uniqueItems"`
	MinProperties        int64                              `json:"minProperties"`
	MaxProperties        int64                              `json:"maxProperties"`
	Required             []string                           `json:"required"`
	Properties           map[string]apiruntime.RawExtension `json:"properties"`
	AdditionalProperties apiruntime.RawExtension            `json:"additionalProperties"`
	Items                apiruntime.RawExtension            `json:"items"`
	AllOf                []apiruntime.RawExtension          `json:"allOf"`
	AnyOf                []apiruntime.RawExtension          `json:"anyOf"`
	OneOf                []apiruntime.RawExtension          `json:"oneOf"`
	Not                  apiruntime.RawExtension            `json:"not"`
	ExternalDocs         struct {
		Description string `json:"description"`
		URL         string `json:"url"`
	} `json:"externalDocs"`
	PreserveUnknownFields bool             `json:"x-kubernetes-preserve-unknown-fields"`
	EmbeddedResource      bool             `json:"x-kubernetes-embedded-resource"`
	IntOrString           bool             `json:"x-kubernetes-int-or-string"`
	ListType              string           `json:"x-kubernetes-list-type"`
	ListMapKeys           []string         `json:"x-kubernetes-list-map-keys"`
	MapType               string           `json:"x-kubernetes-map-type"`
	Validations           []validationRule `json:"x-kubernetes-validations"`
}

type validationRule struct {
	Rule              string `json:"rule"`
	Message           string `json:"message"`
	MessageExpression string `json:"messageExpression"`
	Reason            string `json:"reason"`
	FieldPath         string `json:"fieldPath"`
	OptionalOldSelf   bool   `json:"optionalOldSelf"`
}

var (
	schemaShape = shapeFor[schemaKeywords]()
	schemaTypes = []string{"string", "integer", "number", "boolean", "object", "array"}
)

const (
	preserveUnknown = "x-kubernetes-preserve-unknown-fields"
	celRules        = "x-kubernetes-validations"

	// conditionsSchema has the fields of metav1.Condition, but requires only
	// the two that a script cannot do without.
	conditionsSchema = `{"type":"array","x-kubernetes-list-type":"map","x-kubernetes-list-map-keys":["type"],` +
		`"items":{"type":"object","required":["status","type"],"properties":{` +
		`"type":{"type":"string"},"status":{"type":"string","enum":["True","False","Unknown"]},` +
		`"observedGeneration":{"type":"integer","format":"int64"},"lastTransitionTime":{"type":"string","format":"date-time"},` +
		`"reason":{"type":"string"},"message":{"type":"string"}}}}`
)

func putRootSchema(root *node, given versionSource) error {
	root.fill("type", `"object"`)
	if description := given("description"); description != nil {
		root.fill("description", quote(runtime.Display(description)))
	}
	spec, status := root.ensure("properties", "spec"), root.ensure("properties", "status")
	if err := putFields(spec, given("spec")); err != nil {
		return under("spec", err)
	}
	if err := putFields(status, given("status")); err != nil {
		return under("status", err)
	}
	validations := given("validations")
	if validations != nil {
		rules, err := new(encoder).encode(schemaShape.field(celRules), validations)
		if err != nil {
			return under("validations", err)
		}
		spec.fill(celRules, rules)
	}
	// An object without a spec would skip its checks and its defaults.
	if spec.find("required") != nil || validations != nil {
		root.fill("required", `["spec"]`)
	} else {
		spec.fill("default", "{}")
	}

	fields, conditions := status.ensure("properties"), &node{raw: conditionsSchema}
	for own := range fields.find("conditions", "items", "properties").members {
		conditions.find("items", "properties").fill(own.key, own.json())
	}
	fields.ensure("conditions").set(conditions.json())
	fields.fill("observedGeneration", `{"type":"integer","format":"int64"}`)
	return nil
}

// putFields makes n an object with the given fields or, given none, with any.
func putFields(n *node, fields starlark.Value) error {
	n.fill("type", `"object"`)
	if fields == nil || !data(fields).Truth() {
		n.fill(preserveUnknown, "true")
		return nil
	}
	text, err := object.ToJSON(fields) // refuses a schema that contains itself
	if err == nil {
		text, err = new(encoder).encode(schemaShape.field("properties"), object.FromJSON(text))
	}
	if err != nil {
		return err
	}
	n.fill("properties", text)
	return completeProperties(n, true)
}

// completeProperties completes the schema of each property of n, and moves
// their "required": True to the list of n.
func completeProperties(n *node, typed bool) error {
	var required []string
	for name := range n.find("required").members {
		required = append(required, quote(name.text()))
	}
	for property := range n.find("properties").members {
		if strings.HasPrefix(property.raw, "{") {
			if flag := property.find("required"); flag != nil && (flag.raw == "true" || flag.raw == "false") {
				if flag.raw == "true" {
					required = append(required, quote(property.key))
				}
				property.remove("required")
			}
		}
		if err := completeSchema(property, typed); err != nil {
			return under("."+property.key, err)
		}
	}
	if len(required) > 0 {
		slices.Sort(required)
		n.ensure("required").set("[" + strings.Join(slices.Compact(required), ",") + "]")
	}
	return nil
}

// completeSchema checks a schema and turns it into OpenAPI. Inside allOf and
// its like, schemas are not typed.
func completeSchema(n *node, typed bool) error {
	if strings.HasPrefix(n.raw, `"`) {
		n.set(`{"type":` + n.raw + "}")
	}
	checked, err := new(encoder).encode(schemaShape, object.FromJSON(n.json()))
	if err != nil {
		return err
	}
	n.set(checked)
	if err := completeType(n, typed); err != nil {
		return err
	}
	if err := completeProperties(n, typed); err != nil {
		return under(".properties", err)
	}
	for keyword := range n.members {
		switch keyword.key {
		case "items", "not":
			err = completeSchema(keyword, typed && keyword.key == "items")
		case "additionalProperties":
			if keyword.raw != "true" && keyword.raw != "false" {
				err = completeSchema(keyword, typed)
			}
		case "allOf", "anyOf", "oneOf":
			for choice := range keyword.members {
				if err = completeSchema(choice, false); err != nil {
					err = under("["+choice.key+"]", err)
					break
				}
			}
		}
		if err != nil {
			return under("."+keyword.key, err)
		}
	}
	return nil
}

func completeType(n *node, typed bool) error {
	switch declared := n.find("type"); {
	case declared.text() == "array" && n.find("items") == nil:
		return errors.New("an array needs items")
	case declared.text() == "object" && typed && n.find("properties") == nil && n.find("additionalProperties") == nil:
		n.fill(preserveUnknown, "true") // or the server would drop all of its content
	case declared != nil:
		return checkType(declared.text(), schemaTypes)
	case !typed:
	case n.find("properties") != nil, n.find("additionalProperties") != nil:
		n.fill("type", `"object"`)
	case n.find("items") != nil:
		n.fill("type", `"array"`)
	case n.find(preserveUnknown) == nil && n.find("x-kubernetes-int-or-string") == nil:
		return errors.New("missing type")
	}
	return nil
}
