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
	// PodBearing says that the definition gives the component pods.
	PodBearing bool
	// Instances are in the workload's order. Without an instanceIdPath there is
	// one, whose ID is "".
	Instances []*Instance
	// Err says why the component could not be read; it then has no instances.
	Err error

	rules *componentRules
	set   *instanceSet
}

// Instance is one copy of a component's settings, such as one worker group.
type Instance struct {
	Component *Component
	ID        string
	// The scale; nil is unset. Replicas is never above 0 if a pod-bearing instance has no pod.
	Replicas, MinReplicas, MaxReplicas *int32
	// Copies is how many times a group is repeated, if its definition says so.
	// Replicas, if set, is then the size of one copy.
	Copies *int32

	template *template      // nil if absent
	pod      jsontree.Value // the template as the operator completes it; nil if there are no pods
}

// HasPod reports whether the instance makes pods. One that has no template does
// so if its operator supplies one, as for a RayJob's submitter.
func (i *Instance) HasPod() bool { return i.pod != nil }

// input returns what the expressions of kite/components run on.
func (i *Instance) input() jsontree.Value {
	input := withExtra(i.Component.set.object, idExtra, i.ID)
	if i.template != nil {
		input = withExtra(input, templateExtra, i.template.value)
	}
	return input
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
// without HasPod, else Replicas, else MinReplicas if above 0, else one.
func (i *Instance) Pods() int64 {
	switch {
	case i.pod == nil:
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
func (i *Instance) String() string { return instanceName(i.Component.Name, i.ID) }

func instanceName(component, id string) string {
	if id == "" {
		return component
	}
	return component + "[" + id + "]"
}

// Components returns the root, then the other components as the definition
// lists them. A component that cannot be read carries its own Err; the error
// returned here is only ever the context's.
func (w *Workload) Components(ctx context.Context) ([]*Component, error) {
	if w.read != nil {
		return w.read.components, nil
	}
	input, gaps := w.readingInput(ctx)
	all := w.definition.components
	components := make([]*Component, len(all))
	for i, rules := range all {
		c := &Component{Name: rules.name, Kind: rules.kind, PodBearing: len(rules.parts) > 0 || rules.pod != nil, rules: rules}
		if err := c.read(ctx, input); err != nil {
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
	w.read = &readout{components, input, gaps}
	return components, nil
}

// readingInput returns the object with its references and the counts that it resumes to.
func (w *Workload) readingInput(ctx context.Context) (input jsontree.Value, gaps []string) {
	if !w.zeroes() {
		return w.withReferences(ctx, w.object)
	}
	restored, err := w.withCountsRestored(ctx)
	if input, gaps = w.withReferences(ctx, restored); err != nil {
		gaps = append(gaps, err.Error())
	}
	return input, gaps
}

// Component returns the named component. The error for an unknown name lists
// the known ones.
func (w *Workload) Component(ctx context.Context, name string) (*Component, error) {
	components, err := w.Components(ctx)
	if err != nil {
		return nil, err
	}
	for _, component := range components {
		if component.Name == name {
			return component, nil
		}
	}
	return nil, fmt.Errorf("definition %q has no component %q, only %q", w.definition.Name, name, w.definition.componentNames())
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

// podInstances returns the instances that make pods. It fails if any component cannot be read.
func (w *Workload) podInstances(ctx context.Context) (instances []*Instance, err error) {
	components, err := w.Components(ctx)
	for _, component := range components {
		if component.Err != nil {
			return nil, component.Err
		}
		for _, instance := range component.Instances {
			if instance.HasPod() {
				instances = append(instances, instance)
			}
		}
	}
	return instances, err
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
	c.set = set
	templates, err := readTemplates(ctx, c.rules.parts, set)
	if err != nil {
		return err
	}
	var scales [4][]*int32
	for i, e := range []*expression{c.rules.replicas, c.rules.minReplicas, c.rules.maxReplicas, c.rules.copies} {
		if scales[i], err = readScale(ctx, e, set); err != nil {
			return err
		}
	}
	for i, id := range set.ids {
		instance := &Instance{
			Component: c, ID: id, template: templates[i],
			Replicas: scales[0][i], MinReplicas: scales[1][i], MaxReplicas: scales[2][i], Copies: scales[3][i],
		}
		if instance.pod, err = instance.readPod(ctx); err != nil {
			return err
		}
		if c.PodBearing && instance.pod == nil && instance.Replicas != nil {
			instance.Replicas = new(int32)
		}
		c.Instances = append(c.Instances, instance)
	}
	return nil
}

func (i *Instance) readPod(ctx context.Context) (jsontree.Value, error) {
	e := i.Component.rules.pod
	if e == nil && i.template != nil {
		return i.template.value, nil
	} else if e == nil {
		return nil, nil
	}
	pod, err := e.single(ctx, i.input())
	if _, ok := pod.(jsontree.Map); !ok && pod != nil {
		return nil, e.errorf("expected a pod template, found %s", gojq.Preview(pod))
	}
	return pod, err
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
