package k8sobj

import (
	"go.starlark.net/starlark"

	"kite/internal/values/object"
	"kite/runtime"
)

// A shorthand lets a keyword take more than its field does.
type shorthand struct {
	takes *runtime.Type
	// expand returns the long form, or None to unset the field.
	expand func(starlark.Value) starlark.Value
}

// dictOr returns the type of dicts and of the values of another form.
func dictOr(other form) *runtime.Type {
	name := formNames[other] + " | dict"
	return &runtime.Type{Name: name, Check: func(v starlark.Value) error {
		if !other.takes(v) && !formStruct.takes(v) {
			return runtime.WrongType(v, name)
		}
		return nil
	}}
}

// member returns the value at a path of keys in v, or nil.
func member(v starlark.Value, path ...string) starlark.Value {
	for _, key := range path {
		mapping, ok := data(v).(starlark.Mapping)
		if !ok {
			return nil
		}
		v, _, _ = mapping.Get(starlark.String(key))
	}
	return v
}

// wrapped reads a value of the given form as {key: value}.
func wrapped(f form, key string) shorthand {
	return shorthand{dictOr(f), func(v starlark.Value) starlark.Value {
		if f.takes(v) {
			return mappingOf(key, v)
		}
		return v
	}}
}

// reference reads a name, or an object of the given kind, as {key: name}.
func reference(kind, key string) shorthand {
	byName := wrapped(formString, key)
	return shorthand{byName.takes, func(v starlark.Value) starlark.Value {
		if name := member(v, "metadata", "name"); name != nil && member(v, "kind") == starlark.String(kind) {
			v = name
		}
		return byName.expand(v)
	}}
}

var emptyDir = shorthand{dictOr(formBool), func(v starlark.Value) starlark.Value {
	switch v {
	case starlark.True:
		return new(object.Dict)
	case starlark.False:
		return starlark.None
	}
	return v
}}

// claimSpec reads a whole claim as its spec.
var claimSpec = shorthand{paramTypes[formStruct], func(v starlark.Value) starlark.Value {
	if spec := member(v, "spec"); spec != nil && member(v, "kind") != nil {
		return spec
	}
	return v
}}

// ephemeral reads a claim, its spec or its template as a volume source.
var ephemeral = shorthand{paramTypes[formStruct], func(v starlark.Value) starlark.Value {
	if member(v, "volumeClaimTemplate") != nil {
		return v
	}
	if v = claimSpec.expand(v); member(v, "spec") == nil {
		v = mappingOf("spec", v)
	}
	return mappingOf("volumeClaimTemplate", v)
}}

var podClaimKeys = map[starlark.String]starlark.String{"claim_name": "resourceClaimName", "template_name": "resourceClaimTemplateName"}

// podClaims renames the short keys of a pod's resource claims.
var podClaims = shorthand{paramTypes[formList], func(v starlark.Value) starlark.Value {
	var claims starlark.Tuple
	for claim := range starlark.Elements(data(v).(starlark.Iterable)) {
		if mapping, ok := data(claim).(starlark.IterableMapping); ok {
			renamed := new(starlark.Dict)
			for _, item := range mapping.Items() {
				key := item[0]
				if short, ok := key.(starlark.String); ok && podClaimKeys[short] != "" {
					key = podClaimKeys[short]
				}
				_ = renamed.SetKey(key, item[1]) // the key was hashed before
			}
			claim = renamed
		}
		claims = append(claims, claim)
	}
	return claims
}}

var podShorthands = map[string]shorthand{"resource_claims": podClaims}
