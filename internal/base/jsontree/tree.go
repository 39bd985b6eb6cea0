// Package jsontree reads, changes, compares and merges decoded JSON.
//
// Trees are never changed in place: Set returns a new tree that shares what it
// left alone. Numbers stay json.Number, so they keep every digit. As in
// Kubernetes, a key whose value is null equals an absent key.
package jsontree

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

// Value is nil, a bool, a string, a number, a List or a Map.
type Value = any

// Map is a JSON object.
type Map = map[string]Value

// List is a JSON array.
type List = []Value

// Path leads into a tree by string keys and int indexes.
type Path []Value

// Decode parses one JSON value.
func Decode(text string) (Value, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value Value
	if err := decoder.Decode(&value); err != nil {
		return nil, fmt.Errorf("invalid JSON: %w", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("invalid JSON: text follows the value")
	}
	return value, nil
}

// DecodeMap parses one JSON object.
func DecodeMap(text string) (Map, error) {
	value, err := Decode(text)
	object, ok := value.(Map)
	if err == nil && !ok {
		err = fmt.Errorf("expected an object, found %s", gojq.Preview(value))
	}
	return object, err
}

// Encode returns compact JSON with sorted keys.
func Encode(value Value) string {
	text, _ := gojq.Marshal(value) // documented never to fail
	return string(text)
}

// Get returns the value at path, or nil.
func Get(tree Value, path ...Value) Value {
	for _, step := range path {
		switch step := step.(type) {
		case string:
			object, _ := tree.(Map)
			tree = object[step]
		case int:
			list, _ := tree.(List)
			if step >= len(list) {
				return nil
			}
			tree = list[step]
		}
	}
	return tree
}

// Text returns the string at path, or "".
func Text(tree Value, path ...Value) string {
	text, _ := Get(tree, path...).(string)
	return text
}

// Set returns tree with value at path, creating missing parents. A nil value
// removes a key.
func Set(tree Value, path Path, value Value) (Value, error) {
	if len(path) == 0 {
		return value, nil
	}
	if value == nil && Get(tree, path...) == nil {
		return tree, nil
	}
	child, err := Set(Get(tree, path[0]), path[1:], value)
	if err != nil {
		return nil, err
	}
	switch step := path[0].(type) {
	case string:
		if object, ok := tree.(Map); ok || tree == nil {
			return with(object, step, child), nil
		}
	case int:
		if list, ok := tree.(List); (ok || tree == nil) && step <= len(list) && child != nil {
			return slices.Concat(list[:step], List{child}, list[min(step+1, len(list)):]), nil
		}
	}
	return nil, fmt.Errorf("cannot set %s in %s", path[:1], gojq.Preview(tree))
}

func with(object Map, key string, value Value) Map {
	changed := make(Map, len(object)+1)
	maps.Copy(changed, object)
	changed[key] = value
	if value == nil {
		delete(changed, key)
	}
	return changed
}

// Equal compares content.
func Equal(a, b Value) bool {
	switch a := a.(type) {
	case Map:
		b, ok := b.(Map)
		if !ok {
			return false
		}
		for key, value := range a {
			if !Equal(value, b[key]) {
				return false
			}
		}
		for key, value := range b {
			if value != nil && a[key] == nil {
				return false
			}
		}
		return true
	case List:
		b, ok := b.(List)
		return ok && slices.EqualFunc(a, b, Equal)
	}
	return a == b || gojq.Compare(a, b) == 0
}

// Hollow reports whether value holds nothing but nulls and empty collections.
func Hollow(value Value) bool {
	switch value := value.(type) {
	case Map:
		for _, child := range value {
			if !Hollow(child) {
				return false
			}
		}
		return true
	case List:
		return len(value) == 0
	}
	return value == nil
}

// Keys returns the sorted keys of all the maps.
func Keys(objects ...Map) []string {
	var keys []string
	for _, object := range objects {
		keys = slices.AppendSeq(keys, maps.Keys(object))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Join returns a longer path and leaves p alone.
func (p Path) Join(steps ...Value) Path { return slices.Concat(p, steps) }

// HasPrefix reports whether p is prefix or lies below it.
func (p Path) HasPrefix(prefix Path) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// String gives the form spec.containers[0].env or metadata.labels["a.b/c"].
func (p Path) String() string {
	var out strings.Builder
	for _, step := range p {
		if key, ok := step.(string); ok && key != "" && !strings.ContainsAny(key, "./[] \n") {
			out.WriteString("." + key)
		} else {
			fmt.Fprintf(&out, "[%#v]", step)
		}
	}
	return strings.TrimPrefix(out.String(), ".")
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Pointer gives the form of RFC 6901.
func (p Path) Pointer() string {
	var out strings.Builder
	for _, step := range p {
		out.WriteString("/" + pointerEscapes.Replace(fmt.Sprint(step)))
	}
	return out.String()
}
