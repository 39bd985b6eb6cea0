package kartamod

import (
	"context"
	"fmt"
	"math"

	"go.starlark.net/starlark"

	"kite/internal/karta"
	"kite/runtime"
)

// A part is a component or an instance. It holds only names, so it shows the
// workload's later edits too, and two values for one part are equal.
type part struct {
	opaque
	workload *workload
	place
}

func (p part) Freeze()                { p.workload.Freeze() }
func (p part) Held() []starlark.Value { return []starlark.Value{p.workload} }

type component struct{ part }

var componentClass = &runtime.Class{Name: "Component", Doc: "One part of a workload: name, kind, parent, children, instances, error."}

func (w *workload) component(c *karta.Component) starlark.Value {
	if c == nil {
		return starlark.None
	}
	return component{part{workload: w, place: place{component: c.Name}}}
}

func (c component) String() string { return "<Component " + c.component + ">" }
func (c component) Type() string   { return componentClass.Name }

func (c component) AttrNames() []string { return c.attributes(new(karta.Component)).Keys() }

func (c component) Attr(name string) (starlark.Value, error) {
	return c.workload.use(noDeadline, func() (starlark.Value, error) {
		found, err := c.workload.engine.Component(noDeadline, c.component)
		if err != nil {
			return nil, err
		}
		return c.attributes(found)[name], nil
	})
}

func (c component) attributes(found *karta.Component) starlark.StringDict {
	return starlark.StringDict{
		"name":      starlark.String(found.Name),
		"kind":      kindOrNone(found.Kind),
		"parent":    c.workload.component(found.Parent),
		"children":  listOf(found.Children, c.workload.component),
		"instances": listOf(found.Instances, c.workload.instance),
		"error":     errorOrNone(found.Err),
	}
}

type instance struct{ part }

var instanceClass = &runtime.Class{
	Name: "Instance",
	Doc:  "One copy of a component's settings: id, replicas (which can be assigned), scalable, min_replicas, max_replicas, copies, template.",
	Methods: []*runtime.Builtin{{
		Name:   "writable",
		Doc:    `Reports whether the definition has a place for a field of the template, such as "metadata.labels".`,
		Effect: runtime.Local,
		Params: []runtime.Param{runtime.String.Arg("field")},
		NoTry:  true,
		Run: func(c *runtime.Call) (starlark.Value, error) {
			return c.Receiver.(instance).read(c.Context(), func(_ *workload, found *karta.Instance) starlark.Value {
				return starlark.Bool(found.Writable(c.String("field")))
			})
		},
	}},
}

var instanceFields = fields[func(*workload, *karta.Instance) starlark.Value]{
	"id":           func(_ *workload, i *karta.Instance) starlark.Value { return starlark.String(i.ID) },
	"replicas":     func(_ *workload, i *karta.Instance) starlark.Value { return plain(i.Replicas) },
	"min_replicas": func(_ *workload, i *karta.Instance) starlark.Value { return plain(i.MinReplicas) },
	"max_replicas": func(_ *workload, i *karta.Instance) starlark.Value { return plain(i.MaxReplicas) },
	"copies":       func(_ *workload, i *karta.Instance) starlark.Value { return plain(i.Copies) },
	"scalable":     func(_ *workload, i *karta.Instance) starlark.Value { return starlark.Bool(i.Scalable(noDeadline)) },
	"template":     (*workload).template,
}

var replicasType = runtime.IntRange(0, math.MaxInt32)

// SetField implements starlark.HasSetField.
func (i instance) SetField(name string, value starlark.Value) error {
	if name != "replicas" {
		return fmt.Errorf("cannot assign to .%s of an Instance, only to .replicas", name)
	}
	if err := replicasType.Check(value); err != nil {
		return fmt.Errorf("replicas: %w", err)
	}
	var replicas int32
	if err := starlark.AsInt(value, &replicas); err != nil {
		return fmt.Errorf("replicas: %w", err)
	}
	_, err := i.workload.change(noDeadline, func() (starlark.Value, error) {
		return nil, i.workload.engine.SetReplicas(noDeadline, i.component, i.id, replicas)
	})
	return err
}

func (w *workload) instance(i *karta.Instance) starlark.Value {
	return instance{part{workload: w, place: placeOf(i)}}
}

func (w *workload) template(i *karta.Instance) starlark.Value {
	if !i.HasTemplate() {
		return starlark.None
	}
	return w.edit(placeOf(i), i.Template())
}

func (i instance) String() string      { return fmt.Sprintf("<Instance %q of %s>", i.id, i.component) }
func (i instance) Type() string        { return instanceClass.Name }
func (i instance) AttrNames() []string { return instanceFields.names(instanceClass) }

func (i instance) Attr(name string) (starlark.Value, error) {
	if field, ok := instanceFields[name]; ok {
		return i.read(noDeadline, field)
	}
	return instanceClass.Method(i, name), nil
}

func (i instance) read(ctx context.Context, field func(*workload, *karta.Instance) starlark.Value) (starlark.Value, error) {
	return i.workload.use(ctx, func() (starlark.Value, error) {
		found, err := i.workload.engine.Instance(ctx, i.component, i.id)
		if err != nil {
			return nil, err
		}
		return field(i.workload, found), nil
	})
}
