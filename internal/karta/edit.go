package karta

import (
	"context"
	"errors"
	"fmt"

	"kite/internal/base/jsontree"
)

// Edit hands back a JSON value that the caller changed. Only the difference
// between Before and After is applied, so a copy taken earlier does not undo the
// edits made since; where two edits touch one field, the later wins. Setting a
// key to null removes it.
type Edit struct {
	// Component and Instance name the template that was edited. With an empty
	// Component it is the whole object.
	Component, Instance string
	// Before is what Instance.Template or Workload.Object returned. If it is
	// empty, After is compared with the present value.
	Before, After string
}

// identity lists the fields that say which object a save goes to.
var identity = []jsontree.Path{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}, {"metadata", "uid"}}

// Apply makes all the edits or none: first those of the object, then those of
// templates. The error names the instance and the field if a template is absent,
// if the definition has no place for a changed field, or if the result would
// read back differently, as when two instances share a field and only one of
// them was edited. The object's type, name, namespace and uid cannot be changed.
func (w *Workload) Apply(ctx context.Context, edits ...Edit) error {
	draft := *w
	var templateEdits []Edit
	for _, edit := range edits {
		if edit.Before == edit.After && edit.After != "" {
			continue
		}
		if edit.Component != "" {
			templateEdits = append(templateEdits, edit)
			continue
		}
		object, err := edit.onto(draft.object)
		if err != nil {
			return fmt.Errorf("edited object: %w", err)
		}
		draft.setObject(object)
	}
	if len(templateEdits) > 0 {
		if err := draft.editTemplates(ctx, templateEdits); err != nil {
			return err
		}
	}
	for _, path := range identity {
		if !jsontree.Equal(jsontree.Get(w.object, path...), jsontree.Get(draft.object, path...)) {
			return fmt.Errorf("%s of a workload cannot be changed", path)
		}
	}
	*w = draft
	return nil
}

// onto returns current with the edit made.
func (e Edit) onto(current jsontree.Value) (jsontree.Value, error) {
	after, err := jsontree.DecodeMap(e.After)
	if err != nil {
		return nil, err
	}
	before := current
	if e.Before != "" {
		if before, err = jsontree.DecodeMap(e.Before); err != nil {
			return nil, err
		}
	}
	// Scripts make these maps before they know whether they will fill them, and
	// the API server drops empty ones: saving them would be a write on every pass.
	if metadata, ok := after["metadata"].(jsontree.Map); ok {
		for _, key := range []string{"labels", "annotations"} {
			if jsontree.Hollow(metadata[key]) && jsontree.Get(before, "metadata", key) == nil {
				delete(metadata, key)
			}
		}
		if len(metadata) == 0 && jsontree.Get(before, "metadata") == nil {
			delete(after, "metadata")
		}
	}
	merged, _ := jsontree.Merge(before, after, current)
	return merged, nil
}

func (w *Workload) editTemplates(ctx context.Context, edits []Edit) error {
	components, err := w.Components(ctx)
	if err != nil {
		return err
	}
	instances := withTemplates(components)
	wanted := make(map[*Instance]jsontree.Value, len(instances))
	for _, instance := range instances {
		wanted[instance] = instance.template.value
	}
	for _, edit := range edits {
		instance, err := w.Instance(ctx, edit.Component, edit.Instance)
		if err != nil {
			return err
		}
		if !instance.HasTemplate() {
			return fmt.Errorf("%s has no pod template to edit", instance)
		}
		if wanted[instance], err = edit.onto(wanted[instance]); err != nil {
			return fmt.Errorf("template of %s: %w", instance, err)
		}
	}
	for _, instance := range instances {
		for _, change := range jsontree.Diff(instance.template.value, wanted[instance]) {
			object, err := instance.template.write(w.object, change)
			if err != nil {
				return fmt.Errorf("template of %s: %w (definition %q)", instance, err, w.definition.Name)
			}
			w.setObject(object)
		}
	}
	for _, instance := range instances {
		if err := w.checkReadsBack(ctx, instance, wanted[instance]); err != nil {
			return fmt.Errorf("template of %s: %w", instance, err)
		}
	}
	return nil
}

// Instance returns the instance of a component that has the id.
func (w *Workload) Instance(ctx context.Context, componentName, id string) (*Instance, error) {
	component, err := w.Component(ctx, componentName)
	if err != nil {
		return nil, err
	}
	return component.instance(id)
}

func (w *Workload) checkReadsBack(ctx context.Context, old *Instance, wanted jsontree.Value) error {
	instance, err := w.Instance(ctx, old.Component.Name, old.ID)
	if err != nil {
		return fmt.Errorf("cannot be read after the edit: %w", err)
	}
	if !instance.HasTemplate() {
		return errors.New("the edit would remove it")
	}
	for _, change := range jsontree.Diff(wanted, instance.template.value) {
		if !jsontree.Hollow(change.Old) || !jsontree.Hollow(change.New) {
			return fmt.Errorf("%s: would read back changed, because definition %q computes the field or shares it with another template",
				change.Path, w.definition.Name)
		}
	}
	return nil
}
