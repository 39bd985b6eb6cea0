package k8sobj

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.starlark.net/starlark"

	"kite/internal/values/object"
	"kite/runtime"
)

// A draft is the object that one call of a constructor is building.
type draft struct {
	maker *constructor
	call  *runtime.Call
	root  node
	encoder
}

// drafts keeps the encoders' buffers between calls.
var drafts = sync.Pool{New: func() any { return new(draft) }}

// merged are the keywords that add to the base's keys in place of replacing them.
var merged = []string{"labels", "annotations", "template_labels", "template_annotations", "data", "string_data", "binary_data"}

func (c *constructor) build(call *runtime.Call) (starlark.Value, error) {
	d := drafts.Get().(*draft)
	defer func() {
		*d = draft{encoder: encoder{text: d.text}}
		drafts.Put(d)
	}()
	d.maker, d.call = c, call
	if c.isResource() {
		d.root.fill("apiVersion", c.header[0])
		d.root.fill("kind", c.header[1])
	}
	if err := d.putArguments(); err != nil {
		return nil, err
	}
	for _, i := range c.defaulted {
		if k := &c.keywords[i]; k.find(&d.root) == nil {
			if err := d.put(k, c.defaults[k.name]); err != nil {
				return nil, err
			}
		}
	}
	if err := d.checkRequired(); err != nil {
		return nil, err
	}
	v := &Value{maker: c, given: d.json()}
	v.json = v.given
	if c.derive != nil {
		if err := c.derive(d); err != nil {
			return nil, err
		}
		v.json = d.json()
	}
	return v, nil
}

func (d *draft) json() string {
	d.text = d.root.appendJSON(d.text[:0])
	return string(d.text)
}

func (d *draft) putArguments() error {
	done := make([]*keyword, 0, 16)
	for i, value := range d.call.Given {
		if i == 0 {
			if err := d.putBase(value); err != nil {
				return err
			}
			continue
		}
		k := &d.maker.keywords[i-1]
		for _, other := range done {
			if other.field.name == k.field.name && slices.Equal(other.parent, k.parent) ||
				k.name == "containers" && (other.name == "template" || other.name == "job_template") {
				return fmt.Errorf("give %s or %s, not both", other.name, k.name)
			}
		}
		done = append(done, k)
		if err := d.put(k, value); err != nil {
			return under(k.name, err)
		}
	}
	return nil
}

func (d *draft) put(k *keyword, value starlark.Value) error {
	if short, ok := d.maker.shorthands[k.name]; ok {
		if value = short.expand(value); value == starlark.None {
			d.root.find(k.parent...).remove(k.field.name)
			return nil
		}
	}
	raw, err := d.encode(k.field, value)
	if err != nil {
		return err
	}
	target := k.ensure(&d.root)
	if target.raw == "" && target.first == nil || !slices.Contains(merged, k.name) {
		target.set(raw)
		return nil
	}
	for member := range (&node{raw: raw}).members {
		target.ensure(member.key).set(member.raw)
	}
	for _, item := range data(value).(starlark.IterableMapping).Items() {
		if item[1] == starlark.None {
			target.remove(string(item[0].(starlark.String)))
		}
	}
	return nil
}

func (d *draft) checkRequired() error {
	for _, choices := range d.maker.required {
		found := false
		for name := range strings.SplitSeq(choices, "|") {
			field := d.maker.keywords[d.maker.position(name)].find(&d.root)
			found = found || field != nil && field.raw != `""`
		}
		if !found {
			name, _, _ := strings.Cut(choices, "|")
			return fmt.Errorf("missing argument %s", name)
		}
	}
	return nil
}

// mappingOf returns {key: value}.
func mappingOf(key string, value starlark.Value) *object.Dict {
	d := new(object.Dict)
	_ = d.Set(key, value) // a new dict is not frozen
	return d
}
