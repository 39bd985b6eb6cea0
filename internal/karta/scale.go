package karta

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"kite/internal/base/jsontree"
	"kite/internal/karta/jq"
)

// ErrNotScalable is wrapped by SetReplicas and Scale when the count cannot be written.
var ErrNotScalable = errors.New("cannot be scaled")

// replicasField addresses the field that decides an instance's Replicas.
func (c *componentRules) replicasField() *expression { return cmp.Or(c.scalePath, c.replicas) }

// countField addresses the field that Scale and scaling to zero write.
func (c *componentRules) countField() *expression { return cmp.Or(c.copies, c.replicasField()) }

// Scalable reports whether the instance has a field for SetReplicas to write.
func (i *Instance) Scalable(ctx context.Context) bool {
	_, err := i.countPlace(ctx, i.Component.rules.replicasField())
	return err == nil
}

func (i *Instance) countPlace(ctx context.Context, field *expression) (jsontree.Path, error) {
	c := i.Component
	refuse := func(reason string) (jsontree.Path, error) {
		return nil, fmt.Errorf("%s %w: %s", i, ErrNotScalable, reason)
	}
	switch {
	case field == nil:
		return refuse("its definition gives it no replicas")
	case c.rules.fixed && field != c.rules.copies:
		return refuse("its count is fixed")
	case c.PodBearing && !i.HasPod():
		return refuse("it has no pod template")
	}
	places, err := c.set.paths(ctx, field)
	if err != nil && !errors.Is(err, jq.ErrComputed) {
		return nil, err
	}
	if err == nil {
		if place := places[slices.Index(c.Instances, i)]; len(place) > 0 && place[0] != "status" && place[0] != extrasKey {
			return place, nil
		}
	}
	return refuse("its count is computed, and no field of its spec")
}

// SetReplicas edits the object so that the instance's Replicas is n. It changes
// nothing if they would read back as another number, as they do outside the
// instance's bounds. A workload that is suspended by scaling to zero stays so,
// and resumes to n.
func (w *Workload) SetReplicas(ctx context.Context, component, id string, n int32) error {
	return w.setCount(ctx, component, id, n, false)
}

// Scale sets the one count that a workload has: the Copies of its group, or else
// the Replicas of its only scalable instance. With several, the error lists them.
func (w *Workload) Scale(ctx context.Context, n int32) error {
	components, err := w.Components(ctx)
	if err != nil {
		return err
	}
	var scalable []*Instance
	for _, component := range components {
		if component.Err != nil {
			return component.Err
		}
		for _, instance := range component.Instances {
			if instance.Copies != nil && component.rules.ids == nil {
				return w.setCount(ctx, component.Name, instance.ID, n, true)
			}
			if instance.Scalable(ctx) {
				scalable = append(scalable, instance)
			}
		}
	}
	switch len(scalable) {
	case 0:
		return fmt.Errorf("%s %w: it has no count that can be written", w.definition.Kind.Kind, ErrNotScalable)
	case 1:
		return w.SetReplicas(ctx, scalable[0].Component.Name, scalable[0].ID, n)
	}
	return fmt.Errorf("%s %w as a whole: name one of %s", w.definition.Kind.Kind, ErrNotScalable, scalable)
}

func (w *Workload) setCount(ctx context.Context, component, id string, n int32, copies bool) error {
	if n < 0 {
		return fmt.Errorf("%s %w to %d: a count cannot be negative", component, ErrNotScalable, n)
	}
	draft := *w
	zeroed := false
	if w.zeroes() {
		var err error
		if zeroed, err = w.atZero(ctx); err != nil {
			return err
		}
	}
	if zeroed {
		if err := draft.Resume(ctx); err != nil {
			return err
		}
	}
	if err := draft.writeCount(ctx, component, id, n, copies); err != nil {
		return err
	}
	if zeroed {
		if err := draft.scaleToZero(ctx); err != nil {
			return err
		}
	}
	*w = draft
	return nil
}

func (w *Workload) writeCount(ctx context.Context, component, id string, n int32, copies bool) error {
	instance, err := w.Instance(ctx, component, id)
	if err != nil {
		return err
	}
	rules := instance.Component.rules
	field, read := rules.replicasField(), (*Instance).replicasOrPods
	if copies {
		field, read = rules.copies, func(i *Instance) int64 { return count(i.Copies) }
	}
	place, err := instance.countPlace(ctx, field)
	if err != nil || read(instance) == int64(n) {
		return err
	}
	var value jsontree.Value = json.Number(strconv.Itoa(int(n)))
	if rules.scaleValue != nil && !copies {
		if value, err = rules.scaleValue.single(ctx, withExtra(instance.input(), replicasExtra, value)); err != nil {
			return err
		}
		whole, ok := jq.Integer(value)
		if !ok || whole < 0 {
			return fmt.Errorf("%s %w to %d: %s would be %s", instance, ErrNotScalable, n, place, jq.String(value))
		}
		if _, isText := value.(string); !isText {
			value = json.Number(strconv.FormatInt(whole, 10))
		}
	}
	object, err := jsontree.Set(w.object, place, value)
	if err != nil {
		return field.errorf("%w", err)
	}
	w.setObject(object)
	if instance, err = w.Instance(ctx, component, id); err != nil {
		return err
	}
	if got := read(instance); got != int64(n) {
		return fmt.Errorf("%s %w to %d: with %s at %v, its other fields make it %d", instance, ErrNotScalable, n, place, value, got)
	}
	return nil
}

func (i *Instance) replicasOrPods() int64 {
	if i.Replicas == nil {
		return i.Pods()
	}
	return count(i.Replicas)
}
