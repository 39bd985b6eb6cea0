package karta

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/itchyny/gojq"

	"kite/internal/base/jsontree"
	"kite/internal/karta/jq"
)

// slot is a field of a specDefinition, with the place of its value in a pod template.
type slot struct {
	key      string
	jsonType string // "" for any
	field    jsontree.Path
}

var (
	templateSlot   = &slot{"podTemplateSpecPath", "object", jsontree.Path{}}
	specSlot       = &slot{"podSpecPath", "object", jsontree.Path{"spec"}}
	metadataSlot   = &slot{"metadataPath", "object", jsontree.Path{"metadata"}}
	containersSlot = &slot{"containersPath", "array", jsontree.Path{"spec", "containers"}}
	containerSlot  = &slot{"containerPath", "object", jsontree.Path{"spec", "containers", 0}}
	imageSlot      = &slot{"imagePath", "string", jsontree.Path{"spec", "containers", 0, "image"}}
	resourcesSlot  = &slot{"resourcesPath", "object", jsontree.Path{"spec", "containers", 0, "resources"}}

	// A slot comes after those that contain it.
	fragmentSlots = []*slot{
		{"labelsPath", "object", jsontree.Path{"metadata", "labels"}},
		{"annotationsPath", "object", jsontree.Path{"metadata", "annotations"}},
		{"schedulerNamePath", "string", jsontree.Path{"spec", "schedulerName"}},
		{"priorityClassNamePath", "string", jsontree.Path{"spec", "priorityClassName"}},
		{"podAffinityPath", "object", jsontree.Path{"spec", "affinity", "podAffinity"}},
		{"nodeAffinityPath", "object", jsontree.Path{"spec", "affinity", "nodeAffinity"}},
		{"resourceClaimsPath", "array", jsontree.Path{"spec", "resourceClaims"}},
		containersSlot, containerSlot, imageSlot, resourcesSlot,
	}
)

// part is a slot that a definition fills.
type part struct {
	*slot
	source *expression
}

// readParts returns nothing for a component that is not pod-bearing.
func readParts(s *section) (parts []part) {
	const fragmentsKey = "fragmentedPodSpecDefinition"
	add := func(s *section, slots ...*slot) {
		for _, slot := range slots {
			if source := s.expression(slot.key); source != nil {
				parts = append(parts, part{slot, source})
			}
		}
	}
	shapes := slices.DeleteFunc([]string{templateSlot.key, specSlot.key, fragmentsKey}, func(key string) bool { return !s.has(key) })
	if len(shapes) > 1 {
		s.faultAt(shapes[1], "cannot be combined with %s", shapes[0])
	}
	add(s, templateSlot, specSlot, metadataSlot)
	add(s.child(fragmentsKey), fragmentSlots...)
	if len(shapes) == 0 {
		return nil
	}
	return parts
}

// binding ties a field of one instance's template to a place in the object.
type binding struct {
	slot   *slot
	field  jsontree.Path
	value  jsontree.Value
	place  jsontree.Path // nil if the value is computed
	hidden []string      // keys at place that belong to another field
}

// below returns the binding of one key or entry of b, shown at field.
func (b binding) below(step jsontree.Value, field jsontree.Path) binding {
	narrow := binding{slot: b.slot, field: field, value: jsontree.Get(b.value, step)}
	if b.place != nil {
		narrow.place = b.place.Join(step)
	}
	return narrow
}

// template is an instance's pod template and where its fields are kept. A
// binding overrides those before it.
type template struct {
	value    jsontree.Value
	bindings []binding
}

// readTemplates returns a template for each instance, nil where it is absent.
func readTemplates(ctx context.Context, parts []part, set *instanceSet) ([]*template, error) {
	bindings := make([][]binding, len(set.ids))
	for _, part := range parts {
		values, err := set.values(ctx, part.source)
		if err != nil {
			return nil, err
		}
		places, err := set.paths(ctx, part.source)
		if errors.Is(err, jq.ErrComputed) {
			places = make([]jsontree.Path, len(values))
		} else if err != nil {
			return nil, err
		}
		for i, value := range values {
			if places[i].HasPrefix(jsontree.Path{extrasKey}) {
				places[i] = nil // a field of another object
			}
			if value != nil && part.jsonType != "" && gojq.TypeOf(value) != part.jsonType {
				return nil, part.source.errorf("expected a JSON %s, found %s", part.jsonType, gojq.Preview(value))
			}
			if value != nil || places[i] != nil {
				bindings[i] = append(bindings[i], binding{slot: part.slot, field: part.field, value: value, place: places[i]})
			}
		}
	}
	templates := make([]*template, len(set.ids))
	for i, bound := range bindings {
		if !slices.ContainsFunc(bound, func(b binding) bool { return b.showsPresence(set.object) }) {
			continue
		}
		t := &template{value: jsontree.Map{"spec": jsontree.Map{}}, bindings: arrangeContainers(separateMetadata(bound))}
		for _, b := range t.bindings {
			if b.value == nil {
				continue
			}
			var err error
			if t.value, err = jsontree.Set(t.value, b.field, b.value); err != nil {
				return nil, parts[0].source.errorf("%w", err)
			}
		}
		templates[i] = t
	}
	return templates, nil
}

// showsPresence reports whether the binding proves that its template exists.
// An unset fragment does if the object that would hold it exists.
func (b binding) showsPresence(object jsontree.Value) bool {
	switch b.slot {
	case metadataSlot:
		return false
	case templateSlot, specSlot:
		return !jsontree.Hollow(b.value)
	}
	return b.value != nil || len(b.place) > 0 && jsontree.Get(object, b.place[:len(b.place)-1]...) != nil
}

func find(bindings []binding, slot *slot) (binding, bool) {
	for _, b := range bindings {
		if b.slot == slot {
			return b, true
		}
	}
	return binding{}, false
}

// separateMetadata handles a template that is the whole object, and a spec
// that shares its object with the metadata.
func separateMetadata(bindings []binding) []binding {
	if whole, ok := find(bindings, templateSlot); ok && whole.place != nil && len(whole.place) == 0 {
		return []binding{whole.below("metadata", metadataSlot.field), whole.below("spec", specSlot.field)}
	}
	spec, _ := find(bindings, specSlot)
	metadata, _ := find(bindings, metadataSlot)
	if spec.place == nil || metadata.place == nil || !slices.Equal(spec.place, metadata.place) {
		return bindings
	}
	spec.hidden = []string{"labels", "annotations"}
	fields, _ := spec.value.(jsontree.Map)
	fields = maps.Clone(fields)
	spec.value = fields
	bindings = nil
	for _, key := range spec.hidden {
		delete(fields, key)
		bindings = append(bindings, metadata.below(key, metadataSlot.field.Join(key)))
	}
	return append(bindings, spec)
}

// arrangeContainers decides between the fragments that claim the first
// container, so that no container and no request is left out.
func arrangeContainers(bindings []binding) []binding {
	drop := func(slots ...*slot) {
		bindings = slices.DeleteFunc(bindings, func(b binding) bool { return slices.Contains(slots, b.slot) })
	}
	list, hasList := find(bindings, containersSlot)
	main, hasMain := find(bindings, containerSlot)
	entries, _ := list.value.(jsontree.List)
	mainIsListed := slices.ContainsFunc(entries, func(entry jsontree.Value) bool { return jsontree.Equal(entry, main.value) })
	if hasList && (main.value == nil || mainIsListed) {
		drop(containerSlot, imageSlot, resourcesSlot)
		return bindings
	}
	drop(containersSlot)
	for i := range entries {
		bindings = append(bindings, list.below(i, containersSlot.field.Join(i+1)))
	}
	resources, _ := find(bindings, resourcesSlot)
	if hasMain && (jsontree.Hollow(resources.value) || !jsontree.Hollow(jsontree.Get(main.value, "resources"))) {
		drop(resourcesSlot)
	}
	if image, _ := find(bindings, imageSlot); image.value == nil && jsontree.Get(main.value, "image") != nil {
		drop(imageSlot)
	}
	return bindings
}
