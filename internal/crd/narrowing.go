package crd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/kube/rawjson"
)

// narrowings returns phrases for the keywords of one field that take less than they did.
func narrowings(old, now gjson.Result) []string {
	return slices.Concat(narrowedEnum(old.Get("enum"), now.Get("enum")), narrowedBounds(old, now), newRules(old, now), changedMeanings(old, now))
}

func narrowedEnum(old, now gjson.Result) []string {
	if !now.Exists() {
		return nil
	}
	if !old.Exists() {
		return []string{"now takes only " + now.Raw}
	}
	var gone []string
	for _, choice := range old.Array() {
		if !slices.ContainsFunc(now.Array(), func(kept gjson.Result) bool { return rawjson.Same(choice, kept) }) {
			gone = append(gone, choice.Raw)
		}
	}
	if len(gone) == 0 {
		return nil
	}
	return []string{"no longer takes " + strings.Join(gone, ", ")}
}

var (
	lowerBounds = []string{"minimum", "minLength", "minItems", "minProperties"}
	upperBounds = []string{"maximum", "maxLength", "maxItems", "maxProperties"}
	// exclusiveFlags name the keyword that leaves a bound's own value out.
	exclusiveFlags = map[string]string{"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}
)

func narrowedBounds(old, now gjson.Result) (found []string) {
	for _, keyword := range slices.Concat(lowerBounds, upperBounds) {
		before, after := old.Get(keyword), now.Get(keyword)
		isLower, flag := slices.Contains(lowerBounds, keyword), exclusiveFlags[keyword]
		switch {
		case !after.Exists():
		case !before.Exists() && isLower && keyword != "minimum" && after.Num == 0: // no size is below zero
		case !before.Exists():
			found = append(found, fmt.Sprintf("now has the %s %s", keyword, after.Raw))
		case isLower && after.Num > before.Num, !isLower && after.Num < before.Num:
			found = append(found, fmt.Sprintf("changes its %s from %s to %s", keyword, before.Raw, after.Raw))
		case after.Num == before.Num && flag != "" && now.Get(flag).Bool() && !old.Get(flag).Bool():
			found = append(found, "no longer takes "+after.Raw)
		}
	}
	return found
}

// newRules names every new or changed rule, since there is no telling whether one takes more than another.
func newRules(old, now gjson.Result) (found []string) {
	for _, keyword := range []string{"pattern", "format", "multipleOf", "allOf", "anyOf", "oneOf", "not"} {
		before, after := old.Get(keyword), now.Get(keyword)
		isOnlyAType := keyword == "format" && after.Str == "int64" || keyword == "anyOf" && rawjson.Same(after, intOrString)
		if after.Exists() && !rawjson.Same(before, after) && !isOnlyAType {
			found = append(found, fmt.Sprintf("has the new %s %s", keyword, after.Raw))
		}
	}
	const rules = "x-kubernetes-validations.#.rule"
	for _, rule := range texts(now.Get(rules)) {
		if !slices.Contains(texts(old.Get(rules)), rule) {
			found = append(found, fmt.Sprintf("has the new rule %q", rule))
		}
	}
	return found
}

var intOrString = gjson.Parse(`[{"type":"integer"},{"type":"string"}]`)

// changedMeanings are changes by which the same write has another result.
func changedMeanings(old, now gjson.Result) (found []string) {
	if old.Get("nullable").Bool() && !now.Get("nullable").Bool() {
		found = append(found, "no longer takes null")
	}
	switch before, after := old.Get("default"), now.Get("default"); {
	case !before.Exists() || rawjson.Same(before, after):
	case after.Exists():
		found = append(found, fmt.Sprintf("changes its default from %s to %s", before.Raw, after.Raw))
	default:
		found = append(found, "loses its default of "+before.Raw)
	}
	if before, after := listType(old), listType(now); before != after {
		found = append(found, fmt.Sprintf("changes its list type from %s to %s", before, after))
	}
	if before, after := mapType(old), mapType(now); before != after {
		found = append(found, fmt.Sprintf("changes its map type from %s to %s", before, after))
	}
	return found
}

func mapType(schema gjson.Result) string {
	return cmp.Or(schema.Get("x-kubernetes-map-type").Str, "granular")
}

func listType(schema gjson.Result) string {
	switch declared := schema.Get("x-kubernetes-list-type").Str; declared {
	case "":
		return "atomic"
	case "map":
		return "map by " + strings.Join(texts(schema.Get("x-kubernetes-list-map-keys")), " and ")
	default:
		return declared
	}
}
