// Package selector is the parameter labels of the builtins that choose objects.
package selector

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/json"

	"kite/internal/values/object"
	"kite/runtime"
)

// Type is a label selector: text, a dict of labels or a LabelSelector. Builtins get it as text.
var Type = &runtime.Type{
	Name: "selector | dict",
	Check: func(v starlark.Value) error {
		_, err := selectorText(v)
		return err
	},
	Convert: func(v starlark.Value) starlark.Value {
		text, _ := selectorText(v)
		return starlark.String(text)
	},
}

const toSelectAll = `to select every object, pass ""`

func selectorText(v starlark.Value) (string, error) {
	switch v := v.(type) {
	case starlark.String:
		if _, err := labels.Parse(string(v)); err != nil {
			return "", fmt.Errorf(`%s is not a label selector such as "app=web,tier!=db": %w`, v, err)
		}
		return string(v), nil
	case starlark.IterableMapping:
		wanted, err := readSelector(v)
		if err != nil {
			return "", err
		}
		// This checks each key and value, so none can add a term to the text.
		selector, err := metav1.LabelSelectorAsSelector(wanted)
		if err != nil {
			return "", err
		}
		if selector.Empty() {
			return "", errors.New("the selector is empty; " + toSelectAll)
		}
		// The library leaves the terms of one key in any order, and a controller stores this text.
		terms, _ := selector.Requirements()
		texts := make([]string, len(terms))
		for i, term := range terms {
			texts[i] = term.String()
		}
		slices.Sort(texts)
		return strings.Join(texts, ","), nil
	}
	return "", runtime.WrongType(v, "a selector as text, a dict of labels or a LabelSelector")
}

// readSelector tells the two forms apart by their values: a label may well be named matchLabels, but it is text.
func readSelector(dict starlark.IterableMapping) (*metav1.LabelSelector, error) {
	var matchLabels starlark.Value = dict
	selector := new(metav1.LabelSelector)
	isLabelSelector := slices.ContainsFunc(dict.Items(), func(item starlark.Tuple) bool {
		_, isText := item[1].(starlark.String)
		return !isText && (item[0] == starlark.String("matchLabels") || item[0] == starlark.String("matchExpressions"))
	})
	if isLabelSelector {
		if err := decodeSelector(dict, selector); err != nil {
			return nil, fmt.Errorf("not a LabelSelector: %w", err)
		}
		matchLabels, _, _ = dict.Get(starlark.String("matchLabels"))
	}
	selector.MatchLabels = map[string]string{}
	if entries, ok := matchLabels.(starlark.IterableMapping); ok {
		for key, value := range starlark.Entries(entries) {
			if err := errors.Join(runtime.String.Check(key), runtime.String.Check(value)); err != nil {
				return nil, fmt.Errorf("value of %s: %w", key, err)
			}
			selector.MatchLabels[runtime.Display(key)] = runtime.Display(value)
		}
	}
	return selector, nil
}

func decodeSelector(dict starlark.Value, into *metav1.LabelSelector) error {
	text, err := object.ToJSON(dict)
	if err != nil {
		return err
	}
	// Decoding would turn a null into "", which is another label value.
	for i, values := range gjson.Get(text, "matchExpressions.#.values").Array() {
		if slices.ContainsFunc(values.Array(), func(value gjson.Result) bool { return value.Type == gjson.Null }) {
			return fmt.Errorf("matchExpressions: item %d: values: %w", i, runtime.WrongType(starlark.None, "string"))
		}
	}
	unknownFields, err := json.UnmarshalStrict([]byte(text), into)
	return errors.Join(append(unknownFields, err)...)
}
