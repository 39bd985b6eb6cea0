package karta

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"kite/internal/base/jsontree"
)

// ErrNotSuspendable is wrapped, with the reason, by Suspend and Resume.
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

// Suspendable reports whether suspending this object frees its pods, or does
// what the manual says for its kind. If not, reason says why.
func (w *Workload) Suspendable(ctx context.Context) (suspendable bool, reason string, err error) {
	if reason := w.lacksMeans(); reason != "" {
		return false, reason, nil
	}
	reasons, err := applicable(ctx, w.definition.suspension.refusals, w.object)
	if err != nil || len(reasons) > 0 {
		return false, strings.Join(reasons, "; "), err
	}
	if !w.zeroes() {
		_, fields, err := w.runActions(ctx, true)
		if err == nil && fields == 0 {
			return false, fmt.Sprintf("definition %q: its suspendActions address no field of this object", w.definition.Name), nil
		}
		return err == nil, "", err
	}
	owners, _ := jsontree.Get(w.object, "metadata", "ownerReferences").(jsontree.List)
	for _, owner := range owners {
		if jsontree.Get(owner, "controller") == true {
			return false, fmt.Sprintf("%s %q controls it, and may scale it up again", jsontree.Text(owner, "kind"), jsontree.Text(owner, "name")), nil
		}
	}
	fields, err := w.zeroFields(ctx)
	if err == nil && len(fields) == 0 {
		return false, "it has no count to set to zero", nil
	}
	return err == nil, "", err
}

// LetsPodsFinish reports whether suspending only keeps new pods from starting, and frees none.
func (d *Definition) LetsPodsFinish() bool { return d.suspension.letsPodsFinish }

// lacksMeans says why no object of the kind can be suspended or resumed, or "".
func (w *Workload) lacksMeans() string {
	switch d := w.definition; {
	case d.Suspendable() || d.ScalesToZero() && w.options.ScaleToZero:
		return ""
	case d.ScalesToZero():
		return "it suspends only by scaling to zero, which scale_to_zero turns on"
	default:
		return fmt.Sprintf("definition %q has no suspendDefinition", d.Name)
	}
}

// Suspend runs the suspend actions of every component, all or none, or else
// scales to zero. It refuses an object that is not Suspendable.
func (w *Workload) Suspend(ctx context.Context) error {
	if suspendable, reason, err := w.Suspendable(ctx); err != nil {
		return err
	} else if !suspendable {
		return w.notSuspendable(reason)
	}
	if w.zeroes() {
		return w.scaleToZero(ctx)
	}
	object, _, err := w.runActions(ctx, true)
	if err == nil {
		w.setObject(object)
	}
	return err
}

// Resume undoes Suspend, also for an object that should not have been suspended.
// It does not write false into a field that is unset.
func (w *Workload) Resume(ctx context.Context) (err error) {
	if reason := w.lacksMeans(); reason != "" {
		return w.notSuspendable(reason)
	}
	var object jsontree.Value
	if w.zeroes() {
		object, err = w.withCountsRestored(ctx)
	} else {
		object, _, err = w.runActions(ctx, false)
	}
	if err == nil {
		w.setObject(object)
	}
	return err
}

// Suspended reports whether the spec asks for suspension, which is when Suspend
// would change nothing. Status says whether the workload has stopped yet. A
// workload whose kind cannot be suspended is not suspended.
func (w *Workload) Suspended(ctx context.Context) (bool, error) {
	if w.lacksMeans() != "" {
		return false, nil
	}
	if w.zeroes() {
		return w.atZero(ctx)
	}
	object, fields, err := w.runActions(ctx, true)
	return fields > 0 && jsontree.Equal(object, w.object), err
}

func (w *Workload) notSuspendable(reason string) error {
	return fmt.Errorf("%s %w: %s", w.definition.Kind.Kind, ErrNotSuspendable, reason)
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
				if !suspend && (action.value == false || action.value == nil) && jsontree.Get(object, path...) == nil {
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
