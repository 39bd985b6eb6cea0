package object

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"go.starlark.net/starlark"
)

// A Path leads to a value within another. A step is a String for a key, or an Int for a place in a list.
type Path []starlark.Value

// The forms of a step. They leave out the syntax of JSONPath and of wildcards, which would silently find nothing.
var (
	plainKey  = regexp.MustCompile(`^\.([^.\[\]\s*$/"']+)`)
	quotedKey = regexp.MustCompile(`^\[(?:"([^"]+)"|'([^']+)')\]`)
	place     = regexp.MustCompile(`^\[(-?\d{1,9})\]`)
	// finalKey follows a mapping of text, whose keys often have dots.
	finalKey = regexp.MustCompile(`^\.([^\[\]\s*"']+)$`)
)

// ParsePath reads a list of steps, or text with keys between dots, ["a.key"] and [0].
// After the labels or annotations of a metadata, the rest of the text is one key, dots and all.
func ParsePath(v starlark.Value) (Path, error) {
	switch v := v.(type) {
	case starlark.String:
		return parsePathText(string(v))
	case *starlark.List, starlark.Tuple:
		path := Path(slices.Collect(starlark.Elements(v.(starlark.Iterable))))
		for i, step := range path {
			if _, err := starlark.AsInt32(step); err != nil && step.Type() != "string" {
				return nil, fmt.Errorf("step %d: got %s, want a key or a place in a list", i, step.Type())
			}
		}
		if len(path) == 0 {
			return nil, errors.New("the list is empty")
		}
		return path, nil
	}
	return nil, fmt.Errorf("got %s, want string or list", v.Type())
}

func parsePathText(text string) (path Path, _ error) {
	rest := text
	if text == "" || text[0] != '[' {
		rest = "." + text
	}
	for rest != "" {
		step, length := path.nextStep(rest)
		if length == 0 {
			return nil, fmt.Errorf(`%q is not a path such as "spec.ports[0].name" or 'data["tls.crt"]'`, text)
		}
		path, rest = append(path, step), rest[length:]
	}
	return path, nil
}

// nextStep reads the step that text begins with. Its length is 0 if there is none.
func (p Path) nextStep(text string) (step starlark.Value, length int) {
	dotted := plainKey
	if n := len(p); n > 1 && p[n-2] == starlark.String("metadata") && (p[n-1] == starlark.String("labels") || p[n-1] == starlark.String("annotations")) {
		dotted = finalKey
	}
	if match := dotted.FindStringSubmatch(text); match != nil {
		return starlark.String(match[1]), len(match[0])
	}
	if match := quotedKey.FindStringSubmatch(text); match != nil {
		return starlark.String(match[1] + match[2]), len(match[0])
	}
	if match := place.FindStringSubmatch(text); match != nil {
		i, _ := strconv.Atoi(match[1])
		return starlark.MakeInt(i), len(match[0])
	}
	return nil, 0
}

// In returns the value at the path, or None if any step is absent. A step that
// does not fit its value, such as a key of a list, is an error.
func (p Path) In(v starlark.Value) (_ starlark.Value, err error) {
	for i := 0; i < len(p) && v != starlark.None; i++ {
		if v, err = stepInto(v, p[i]); err != nil {
			return nil, err
		}
	}
	return v, nil
}

func stepInto(v, step starlark.Value) (starlark.Value, error) {
	_, findsKeys := v.(View)
	if data, ok := v.(Convertible); ok && !findsKeys {
		v = data.JSONValue()
	}
	switch v := v.(type) {
	case *Dict:
		if key, ok := step.(starlark.String); ok {
			return orNone(v.Lookup(string(key))), nil
		}
	case starlark.Mapping:
		value, _, err := v.Get(step)
		return orNone(value), err
	case *starlark.List, starlark.Tuple:
		if i, err := starlark.AsInt32(step); err == nil {
			return itemOrNone(v.(starlark.Indexable), i), nil
		}
	}
	return nil, fmt.Errorf("cannot read [%s] of a value of type %s", step, v.Type())
}

func itemOrNone(list starlark.Indexable, i int) starlark.Value {
	if i < 0 {
		i += list.Len()
	}
	if i < 0 || i >= list.Len() {
		return starlark.None
	}
	return list.Index(i)
}
