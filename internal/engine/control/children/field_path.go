package children

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"
)

// A FieldPath leads to fields of a manifest, as in spec.template.spec.containers[name=app].image.
type FieldPath struct {
	text  string
	steps []pathStep
}

// A pathStep is a key of a mapping or, if item is set, picks items of a list.
type pathStep struct {
	item bool
	// key is "" for all items. Otherwise an item must have it, with the value.
	key, value string
}

func (p FieldPath) String() string { return p.text }

// Keys returns the key of each step. A step into a list has the key that picks its items, or "".
func (p FieldPath) Keys() (keys []string) {
	for _, step := range p.steps {
		keys = append(keys, step.key)
	}
	return keys
}

// The forms of a step. They leave out the syntax of JSONPath and of wildcards, which would silently match nothing.
var (
	plainKey  = regexp.MustCompile(`^\.([^.\[\]\s*$/"'][^.\[\]\s*"']*)`)
	quotedKey = regexp.MustCompile(`^\["([^"]+)"\]`)
	// finalKey follows a mapping of text, whose keys often have dots.
	finalKey  = regexp.MustCompile(`^\.([^\[\]\s*"']+)$`)
	allItems  = regexp.MustCompile(`^\[\*\]`)
	someItems = regexp.MustCompile(`^\[([\w-]+)=(?:"([^"]+)"|'([^']+)'|([^\]\s"'=*]+))\]`)
)

// ParseFieldPath reads keys with dots between them, ["a.key"], [key=value] and [*].
// After labels, annotations and the data of a ConfigMap or a Secret, the rest is one key.
func ParseFieldPath(text string) (FieldPath, error) {
	path := FieldPath{text: text}
	if !utf8.ValidString(text) {
		return path, fmt.Errorf("%q is not UTF-8 text, so no field has that name", text)
	}
	for rest := "." + text; rest != ""; {
		step, length := path.nextStep(rest)
		if length == 0 {
			return path, fmt.Errorf(`%q is not a path such as "spec.replicas" or "spec.template.spec.containers[name=app].image"`, text)
		}
		path.steps, rest = append(path.steps, step), rest[length:]
	}
	first, last := path.steps[0], path.steps[len(path.steps)-1]
	namesObject := first.key == "metadata" && (len(path.steps) == 1 || !isLabelsOrAnnotations(path.steps[1]))
	switch {
	case last.item:
		return path, fmt.Errorf("%q ends in items of a list; name one of their fields, or the whole list", text)
	case namesObject, first.key == "apiVersion", first.key == "kind":
		return path, fmt.Errorf("%q cannot be ignored; of metadata, only labels and annotations can", text)
	}
	return path, nil
}

// nextStep reads the step that text begins with. Its length is 0 if there is none.
func (p FieldPath) nextStep(text string) (step pathStep, length int) {
	dotted := plainKey
	if p.endsInTextMap() {
		dotted = finalKey
	}
	for _, form := range []*regexp.Regexp{dotted, quotedKey} {
		if match := form.FindStringSubmatch(text); match != nil {
			return pathStep{key: match[1]}, len(match[0])
		}
	}
	if match := someItems.FindStringSubmatch(text); match != nil {
		return pathStep{item: true, key: match[1], value: cmp.Or(match[2:]...)}, len(match[0])
	}
	return pathStep{item: true}, len(allItems.FindString(text))
}

func (p FieldPath) endsInTextMap() bool {
	n := len(p.steps)
	if n == 1 {
		return slices.Contains([]string{"data", "binaryData", "stringData"}, p.steps[0].key)
	}
	return n > 1 && p.steps[n-2] == pathStep{key: "metadata"} && isLabelsOrAnnotations(p.steps[n-1])
}

func isLabelsOrAnnotations(step pathStep) bool {
	return step == pathStep{key: "labels"} || step == pathStep{key: "annotations"}
}
