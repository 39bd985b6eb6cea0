package karta

import (
	"context"
	"errors"
	"fmt"

	"kite/internal/base/jsontree"
)

// ErrNotSuspendable is wrapped by Suspend and Resume when the definition has no
// suspendDefinition.
var ErrNotSuspendable = errors.New("cannot be suspended or resumed")

type action struct {
	path  *expression
	value jsontree.Value
}

func readActions(sections []*section) (actions []action) {
	for _, s := range sections {
		text := s.require("path", "value").text("value")
		value, err := jsontree.Decode(text)
		if err != nil && text != "" {
			s.faultAt("value", `must hold JSON, such as "true" or '"Paused"': %v`, err)
		}
		actions = append(actions, action{s.expression("path"), value})
	}
	return actions
}

// Suspend runs the suspend actions of every component, all or none.
func (w *Workload) Suspend(ctx context.Context) error { return w.switchTo(ctx, true) }

// Resume runs the resume actions of every component, all or none. It does not
// write false into a field that is unset.
func (w *Workload) Resume(ctx context.Context) error { return w.switchTo(ctx, false) }

// Suspended reports whether the spec asks for suspension, which is when Suspend
// would change nothing. Status says whether the workload has stopped yet. A
// workload that cannot be suspended is not suspended.
func (w *Workload) Suspended(ctx context.Context) (bool, error) {
	object, fields, err := w.runActions(ctx, true)
	return fields > 0 && jsontree.Equal(object, w.object), err
}

func (w *Workload) switchTo(ctx context.Context, suspend bool) error {
	if !w.definition.Suspendable() {
		return fmt.Errorf("%s %w: definition %q has no suspendDefinition", w.definition.Kind.Kind, ErrNotSuspendable, w.definition.Name)
	}
	object, fields, err := w.runActions(ctx, suspend)
	if err != nil {
		return err
	}
	if fields == 0 && suspend {
		return fmt.Errorf("definition %q: its suspendActions address no field of this object", w.definition.Name)
	}
	w.setObject(object)
	return nil
}

// runActions returns the changed object and how many fields the actions addressed.
func (w *Workload) runActions(ctx context.Context, suspend bool) (object jsontree.Value, fields int, err error) {
	object = w.object
	for _, component := range w.definition.components {
		actions := component.resume
		if suspend {
			actions = component.suspend
		}
		for _, action := range actions {
			paths, err := action.path.paths(ctx, object)
			if err != nil {
				return nil, 0, err
			}
			for _, path := range paths {
				fields++
				if !suspend && action.value == false && jsontree.Get(object, path...) == nil {
					continue
				}
				if len(path) == 0 {
					return nil, 0, action.path.errorf("addresses the whole object, not a field")
				}
				if object, err = jsontree.Set(object, path, action.value); err != nil {
					return nil, 0, action.path.errorf("%w", err)
				}
			}
		}
	}
	return object, fields, nil
}
