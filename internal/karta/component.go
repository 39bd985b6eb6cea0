package karta

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/itchyny/gojq"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/base/jsontree"
	"kite/internal/karta/jq"
)

// Component is one part of a workload, as it was when it was read. Callers must
// not change it, and read it again after an edit.
type Component struct {
	Name string
	// Kind is empty for a logical group.
	Kind schema.GroupVersionKind
	// Parent is nil for the root.
	Parent   *Component
	Children []*Component
	// PodBearing says that the definition gives the component a pod template.
	PodBearing bool
	// Instances are in the workload's order. Without an instanceIdPath there is
	// one, whose ID is "".
	Instances []*Instance
	// Err says why the component could not be read; it then has no instances.
	Err error

	rules *componentRules
}

// Instance is one copy of a component's settings, such as one worker group.
type Instance struct {
	Component *Component
	ID        string
	// The scale; nil is unset. Replicas is never above 0 if the template is absent.
	Replicas, MinReplicas, MaxReplicas *int32

	template *template // nil if absent
}

// HasTemplate reports whether the object holds a pod template for the instance.
func (i *Instance) HasTemplate() bool { return i.template != nil }

// Template returns the pod template as JSON, or "" if there is none. Whatever
// the shape of the definition, it has the layout of a PodTemplateSpec.
func (i *Instance) Template() string {
	if i.template == nil {
		return ""
	}
	return jsontree.Encode(i.template.value)
}

// Pods returns how many pods the instance asks for, suspended or not: none
// without a template, else Replicas, else MinReplicas if above 0, else one.
func (i *Instance) Pods() int64 {
	switch {
	case i.template == nil:
		return 0
	case i.Replicas != nil:
		return int64(*i.Replicas)
	}
	return max(count(i.MinReplicas), 1)
}

func count(scale *int32) int64 {
	if scale == nil {
		return 0
	}
	return int64(*scale)
}

// String names the instance as component or component[id].
func (i *Instance) String() string {
	if i.ID == "" {
		return i.Component.Name
	}
	return i.Component.Name + "[" + i.ID + "]"
}

// Components returns the root, then the other components as the definition
// lists them. A component that cannot be read carries its own Err; the error
// returned here is only ever the context's.
func (w *Workload) Components(ctx context.Context) ([]*Component, error) {
	if w.components != nil {
		return w.components, nil
	}
	all := w.definition.components
	components := make([]*Component, len(all))
	for i, rules := range all {
		c := &Component{Name: rules.name, Kind: rules.kind, PodBearing: len(rules.parts) > 0, rules: rules}
		if err := c.read(ctx, w.object); err != nil {
			c.Instances, c.Err = nil, fmt.Errorf("component %q: %w", c.Name, err)
		}
		components[i] = c
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for _, c := range components[1:] {
		c.Parent = components[slices.Index(all, c.rules.parent)]
		c.Parent.Children = append(c.Parent.Children, c)
	}
	w.components = components
	return components, nil
}

// Component returns the named component. The error for an unknown name lists
// the known ones.
func (w *Workload) Component(ctx context.Context, name string) (*Component, error) {
	components, err := w.Components(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, component := range components {
		if component.Name == name {
			return component, nil
		}
		names = append(names, component.Name)
	}
	return nil, fmt.Errorf("definition %q has no component %q, only %q", w.definition.Name, name, names)
}

// Templates returns the instances that have a template, in the order of
// Components. It fails rather than leave out a pod-bearing component.
func (w *Workload) Templates(ctx context.Context) ([]*Instance, error) {
	components, err := w.Components(ctx)
	for _, component := range components {
		if component.PodBearing && component.Err != nil {
			return nil, component.Err
		}
	}
	return withTemplates(components), err
}

func withTemplates(components []*Component) (instances []*Instance) {
	for _, component := range components {
		for _, instance := range component.Instances {
			if instance.HasTemplate() {
				instances = append(instances, instance)
			}
		}
	}
	return instances
}

func (c *Component) instance(id string) (*Instance, error) {
	if c.Err != nil {
		return nil, c.Err
	}
	for _, instance := range c.Instances {
		if instance.ID == id {
			return instance, nil
		}
	}
	return nil, fmt.Errorf("component %q has no instance %q", c.Name, id)
}

func (c *Component) read(ctx context.Context, object jsontree.Value) error {
	set, err := readInstanceSet(ctx, c.rules.ids, object)
	if err != nil || len(set.ids) == 0 {
		return err
	}
	templates, err := readTemplates(ctx, c.rules.parts, set)
	if err != nil {
		return err
	}
	var scales [3][]*int32
	for i, e := range []*expression{c.rules.replicas, c.rules.minReplicas, c.rules.maxReplicas} {
		if scales[i], err = readScale(ctx, e, set); err != nil {
			return err
		}
	}
	for i, id := range set.ids {
		instance := &Instance{c, id, scales[0][i], scales[1][i], scales[2][i], templates[i]}
		if c.PodBearing && instance.template == nil && instance.Replicas != nil {
			instance.Replicas = new(int32)
		}
		c.Instances = append(c.Instances, instance)
	}
	return nil
}

func readScale(ctx context.Context, e *expression, set *instanceSet) ([]*int32, error) {
	scales := make([]*int32, len(set.ids))
	if e == nil {
		return scales, nil
	}
	values, err := set.values(ctx, e)
	for i, value := range values {
		if value == nil {
			continue
		}
		number, ok := jq.Integer(value)
		if !ok || number < 0 || number > math.MaxInt32 {
			return nil, e.errorf("expected a whole number from 0 to %d, found %s", math.MaxInt32, gojq.Preview(value))
		}
		scales[i] = new(int32(number))
	}
	return scales, err
}
