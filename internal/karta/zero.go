package karta

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"kite/internal/base/jsontree"
	"kite/internal/karta/jq"
)

// ResumeAnnotation is on a workload that was suspended by scaling to zero. It
// holds a JSON object with the count that each instance had, null for an unset one.
const ResumeAnnotation = "kite/resume-replicas"

var resumePath = jsontree.Path{"metadata", "annotations", ResumeAnnotation}

// ScalesToZero reports whether Options.ScaleToZero makes the kind suspendable.
func (d *Definition) ScalesToZero() bool {
	return d.hasZeroFields() || d.hasSwitch() && d.suspension.optIn
}

func (d *Definition) hasZeroFields() bool {
	return !d.hasSwitch() && slices.ContainsFunc(d.components, func(c *componentRules) bool { return c.scaleToZero })
}

// zeroes reports whether this workload suspends by having its counts set to zero.
func (w *Workload) zeroes() bool { return w.options.ScaleToZero && w.definition.hasZeroFields() }

// zeroField is a count that scaling to zero writes.
type zeroField struct {
	instance string
	place    jsontree.Path
	value    jsontree.Value
}

func (f zeroField) isZero() bool {
	n, ok := jq.Integer(f.value)
	return ok && n == 0
}

func (w *Workload) zeroFields(ctx context.Context) (fields []zeroField, err error) {
	for _, rules := range w.definition.components {
		if !rules.scaleToZero {
			continue
		}
		set, err := readInstanceSet(ctx, rules.ids, w.object)
		if err != nil {
			return nil, err
		}
		places, err := set.paths(ctx, rules.countField())
		if err != nil {
			return nil, err
		}
		for i, place := range places {
			// A count whose parent is absent belongs to a part that the object does not have.
			if len(place) > 0 && jsontree.Get(w.object, place[:len(place)-1]...) != nil {
				fields = append(fields, zeroField{instanceName(rules.name, set.ids[i]), place, jsontree.Get(w.object, place...)})
			}
		}
	}
	return fields, nil
}

// storedCounts returns nil if the workload has no ResumeAnnotation.
func (w *Workload) storedCounts() (jsontree.Map, error) {
	text := jsontree.Text(w.object, resumePath...)
	if text == "" {
		return nil, nil
	}
	counts, err := jsontree.DecodeMap(text)
	for _, value := range counts {
		if n, whole := jq.Integer(value); value != nil && (!whole || n < 0) {
			counts = nil
		}
	}
	if err != nil || counts == nil {
		return nil, fmt.Errorf(`annotation %s: expected counts such as {"deployment":3}, found %s`, ResumeAnnotation, text)
	}
	return counts, nil
}

// atZero reports whether the workload was scaled to zero by Suspend, and still is.
func (w *Workload) atZero(ctx context.Context) (bool, error) {
	if jsontree.Text(w.object, resumePath...) == "" || !w.definition.hasZeroFields() {
		return false, nil
	}
	fields, err := w.zeroFields(ctx)
	return len(fields) > 0 && !slices.ContainsFunc(fields, func(f zeroField) bool { return !f.isZero() }), err
}

// scaleToZero stores the counts and zeroes them in one edit. A count that is zero
// already keeps what was stored for it, so that suspending twice loses nothing.
func (w *Workload) scaleToZero(ctx context.Context) error {
	fields, err := w.zeroFields(ctx)
	if err != nil {
		return err
	}
	stored, err := w.storedCounts()
	if err != nil {
		return err
	}
	object, counts := w.object, jsontree.Map{}
	for _, field := range fields {
		counts[field.instance] = field.value
		if earlier, known := stored[field.instance]; known && field.isZero() {
			counts[field.instance] = earlier
		}
		if object, err = jsontree.Set(object, field.place, json.Number("0")); err != nil {
			return err
		}
	}
	if object, err = jsontree.Set(object, resumePath, jsontree.Encode(counts)); err != nil {
		return err
	}
	w.setObject(object)
	return nil
}

// withCountsRestored returns the object as Resume leaves it. A count that
// someone has raised since the workload was suspended stays.
func (w *Workload) withCountsRestored(ctx context.Context) (jsontree.Value, error) {
	stored, err := w.storedCounts()
	if stored == nil {
		return w.object, err
	}
	fields, err := w.zeroFields(ctx)
	if err != nil {
		return w.object, err
	}
	object := w.object
	for _, field := range fields {
		if earlier, known := stored[field.instance]; known && field.isZero() {
			if object, err = jsontree.Set(object, field.place, earlier); err != nil {
				return w.object, err
			}
		}
	}
	return jsontree.Set(object, resumePath, nil)
}

// phaseAtZero returns Suspending or Suspended for a workload that is at zero, else "".
func (w *Workload) phaseAtZero(ctx context.Context) (Phase, error) {
	if zeroed, err := w.atZero(ctx); !zeroed {
		return "", err
	}
	if podsLeft := w.definition.suspension.podsLeft; podsLeft != nil {
		if left, err := podsLeft.holds(ctx, w.object); left || err != nil {
			return Suspending, err
		}
	}
	return Suspended, nil
}
