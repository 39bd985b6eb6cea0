package standin

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

// An extent says how much of an object is there to be checked.
type extent int

const (
	whole extent = iota
	// partial is an object that others will complete, so no field is required of it.
	partial
)

// checkRules returns the rules of a CRD's schema that an object breaks: required fields, bounds, patterns and formats.
// It uses the validator of the server, but runs no CEL.
func checkRules(text, schemaText string, given extent) error {
	var schema spec.Schema
	var object any
	if schemaText == "" {
		return nil
	}
	if err := errors.Join(json.Unmarshal([]byte(schemaText), &schema), utiljson.Unmarshal([]byte(text), &object)); err != nil {
		return err
	}
	var broken []string
	for _, err := range validate.NewSchemaValidator(&schema, nil, "", strfmt.Default).Validate(object).Errors {
		if rule, ok := errors.AsType[*openapierrors.Validation](err); ok && isSpared(rule, given) {
			continue
		}
		broken = append(broken, strings.TrimPrefix(strings.Replace(err.Error(), " in body ", " ", 1), "."))
	}
	if broken == nil {
		return nil
	}
	slices.Sort(broken)
	return errors.New(strings.Join(broken, "; "))
}

func isSpared(rule *openapierrors.Validation, given extent) bool {
	if rule.Code() == openapierrors.RequiredFailCode {
		return given == partial
	}
	// The server drops a format that it does not know.
	return rule.Code() == openapierrors.InvalidTypeCode && strings.HasSuffix(rule.Error(), "is an invalid type name")
}
