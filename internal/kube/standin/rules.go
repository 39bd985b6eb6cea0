package standin

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"kite/internal/kube/rawjson"
)

// An extent says how much of an object is there to be checked.
type extent int

const (
	whole extent = iota
	// partial is an object that others will complete, so no field is required of it.
	partial
)

// checkRules returns the rules of a CRD's schema that an object breaks: required fields, bounds, patterns and times.
// The server's own validator would do more, but linking it adds 2 MiB to the memory of every controller.
func checkRules(text, schemaText string, given extent) error {
	c := ruleCheck{given: given}
	c.value(nil, gjson.Parse(text), gjson.Parse(schemaText))
	if c.broken == nil {
		return nil
	}
	slices.Sort(c.broken)
	return errors.New(strings.Join(c.broken, "; "))
}

type ruleCheck struct {
	given  extent
	broken []string
}

func (c *ruleCheck) note(at rawjson.Path, format string, args ...any) {
	c.broken = append(c.broken, at.String()+" "+fmt.Sprintf(format, args...))
}

func (c *ruleCheck) value(at rawjson.Path, value, schema gjson.Result) {
	switch {
	case !schema.IsObject():
	case value.IsObject():
		c.mapping(at, value, schema)
	case value.IsArray():
		items := value.Array()
		c.size(at, len(items), schema, "Items", "items")
		for i, item := range items {
			c.value(append(at, fmt.Sprint(i)), item, schema.Get("items"))
		}
	case value.Type == gjson.String:
		c.text(at, value.Str, schema)
	case value.Type == gjson.Number:
		c.number(at, value.Num, schema)
	}
}

func (c *ruleCheck) mapping(at rawjson.Path, value, schema gjson.Result) {
	members := value.Map()
	c.size(at, len(members), schema, "Properties", "properties")
	for _, name := range schema.Get("required").Array() {
		if c.given == whole && !members[name.Str].Exists() {
			c.note(append(at, name.Str), "is required")
		}
	}
	for name, member := range members {
		field := rawjson.Member(schema.Get("properties"), name)
		if !field.Exists() {
			field = schema.Get("additionalProperties")
		}
		c.value(append(at, name), member, field)
	}
}

func (c *ruleCheck) text(at rawjson.Path, text string, schema gjson.Result) {
	c.size(at, utf8.RuneCountInString(text), schema, "Length", "characters")
	pattern := schema.Get("pattern").Str
	if matches, _ := regexp.MatchString(pattern, text); !matches {
		c.note(at, "should match '%s'", pattern)
	}
	if _, err := time.Parse(time.RFC3339, text); err != nil && schema.Get("format").Str == "date-time" {
		c.note(at, "must be of type date-time")
	}
}

func (c *ruleCheck) number(at rawjson.Path, n float64, schema gjson.Result) {
	for _, b := range []struct {
		name, exclusive, words string
		sign                   float64
	}{{"minimum", "exclusiveMinimum", "greater than", 1}, {"maximum", "exclusiveMaximum", "less than", -1}} {
		bound := schema.Get(b.name)
		switch within := (n - bound.Num) * b.sign; {
		case !bound.Exists():
		case schema.Get(b.exclusive).Bool() && within <= 0:
			c.note(at, "should be %s %s", b.words, bound.Raw)
		case within < 0:
			c.note(at, "should be %s or equal to %s", b.words, bound.Raw)
		}
	}
}

// size checks the pair of keywords that begin with min and max, and end in suffix.
func (c *ruleCheck) size(at rawjson.Path, n int, schema gjson.Result, suffix, unit string) {
	if least := schema.Get("min" + suffix); least.Exists() && int64(n) < least.Int() {
		c.note(at, "should have at least %s %s", least.Raw, unit)
	}
	if most := schema.Get("max" + suffix); most.Exists() && int64(n) > most.Int() {
		c.note(at, "should have at most %s %s", most.Raw, unit)
	}
}
