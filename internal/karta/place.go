package karta

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kite/internal/base/jsontree"
	"kite/internal/karta/jq"
)

var errNoPlace = errors.New("the definition has no place for this field")

// Writable reports whether Apply can place a field of the template, given as
// "metadata.labels" or "spec.containers[0].image". It is false without a
// template. Whether the API server then accepts the change is another matter.
func (i *Instance) Writable(field string) bool {
	if i.template == nil {
		return false
	}
	_, err := i.template.bindingOf(parseField(field))
	return err == nil
}

func parseField(field string) (path jsontree.Path) {
	for _, step := range strings.FieldsFunc(field, func(r rune) bool { return strings.ContainsRune(`.[]"`, r) }) {
		if index, err := strconv.Atoi(step); err == nil {
			path = append(path, index)
		} else {
			path = append(path, step)
		}
	}
	return path
}

// bindingOf returns the narrowest binding that covers field, if it is writable.
func (t *template) bindingOf(field jsontree.Path) (binding, error) {
	for _, b := range slices.Backward(t.bindings) {
		if !field.HasPrefix(b.field) {
			continue
		}
		if b.place == nil {
			return b, jq.ErrComputed
		}
		if slices.ContainsFunc(b.hidden, func(key string) bool { return field.HasPrefix(b.field.Join(key)) }) {
			break
		}
		return b, nil
	}
	return binding{}, errNoPlace
}

// write returns object with one change of the template made in it.
func (t *template) write(object jsontree.Value, change jsontree.Change) (jsontree.Value, error) {
	b, err := t.bindingOf(change.Path)
	spansBindings := slices.ContainsFunc(t.bindings, func(other binding) bool {
		return len(other.field) > len(change.Path) && other.field.HasPrefix(change.Path)
	})
	if pieces := split(change); len(pieces) > 0 && spansBindings && (err != nil || change.New != nil) {
		for _, piece := range pieces {
			if object, err = t.write(object, piece); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	if err != nil && spansBindings && jsontree.Hollow(change.Old) && jsontree.Hollow(change.New) {
		return object, nil
	}
	if err == nil && b.value != nil && jsontree.Get(object, b.place...) == nil {
		object, err = jsontree.Set(object, b.place, b.value) // a default is being edited
	}
	if err == nil {
		object, err = jsontree.Set(object, b.place.Join(change.Path[len(b.field):]...), change.New)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", change.Path, err)
	}
	return object, nil
}

// split breaks the change of a whole map or list into changes of its entries.
func split(change jsontree.Change) (pieces []jsontree.Change) {
	add := func(step jsontree.Value) {
		for _, piece := range jsontree.Diff(jsontree.Get(change.Old, step), jsontree.Get(change.New, step)) {
			piece.Path = change.Path.Join(step).Join(piece.Path...)
			pieces = append(pieces, piece)
		}
	}
	oldMap, _ := change.Old.(jsontree.Map)
	newMap, _ := change.New.(jsontree.Map)
	for _, key := range jsontree.Keys(oldMap, newMap) {
		add(key)
	}
	oldList, _ := change.Old.(jsontree.List)
	newList, _ := change.New.(jsontree.List)
	for i := range max(len(oldList), len(newList)) {
		add(i)
	}
	return pieces
}
