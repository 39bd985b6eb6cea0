package k8sobj

import (
	"errors"
	"fmt"
	"regexp"

	"go.starlark.net/starlark"

	"kite/internal/base/input"
	"kite/internal/kube"
	"kite/internal/values/object"
	"kite/runtime"
)

var baseParam = []runtime.Param{dictOr(formString).Opt("base")}

// putBase starts the draft from YAML text, a dict or a value of the same constructor.
func (d *draft) putBase(base starlark.Value) error {
	if built, ok := base.(*Value); ok {
		if built.maker != d.maker {
			return under("base", runtime.WrongType(built, d.maker.typeName()))
		}
		d.root.set(built.given)
		return nil
	}
	var text string
	var err error
	if yaml, ok := base.(starlark.String); ok {
		if text, err = d.readYAML(string(yaml)); err != nil {
			return err
		}
	} else if text, err = object.ToJSON(base); err != nil {
		return under("base", err)
	}
	if err := d.putManifest(&node{raw: text}); err != nil {
		return under("base", err)
	}
	return nil
}

func (d *draft) readYAML(yaml string) (string, error) {
	nodes, err := input.Nodes("base", yaml)
	if err != nil {
		return "", d.withoutSecrets(err)
	}
	if len(nodes) != 1 {
		return "", fmt.Errorf("base: got %d YAML documents, want 1", len(nodes))
	}
	text, err := input.JSON(nodes[0])
	if err != nil {
		return "", d.withoutSecrets(under("base", err))
	}
	return text, nil
}

// withoutSecrets keeps only the place of an error in a Secret's YAML, since the
// parser may quote the text.
func (d *draft) withoutSecrets(err error) error {
	if d.maker.kind() != "Secret" {
		return err
	}
	place := regexp.MustCompile(`^base(:\d+|: line \d+)?`).FindString(err.Error())
	return errors.New(place + ": not valid YAML")
}

func (d *draft) putManifest(base *node) error {
	if base.raw[0] != '{' {
		return errors.New("want a YAML mapping; to give a name, write name=")
	}
	if d.maker.isResource() {
		for header := range d.root.members {
			if got := base.find(header.key); got != nil && got.text() != header.text() {
				return fmt.Errorf("%s is %q, want %s", header.key, got.text(), header.raw)
			}
		}
		d.lenient = dropServerFields(base)
	}
	shape := d.maker.shape
	if also := d.maker.also; also != nil {
		for member := range base.members {
			if shape.field(member.key) == nil && also.field(member.key) != nil {
				shape = also
			}
		}
	}
	checked, err := d.encode(shape, object.FromJSON(base.json()))
	if d.lenient = false; err != nil {
		return err
	}
	for member := range (&node{raw: checked}).members {
		d.root.ensure(member.key).set(member.raw)
	}
	// A whole manifest of a Service means it when it has no selector.
	if base.find("kind").text() == "Service" && d.maker.isResource() {
		d.root.ensure("spec").fill("selector", "{}")
	}
	return nil
}

// dropServerFields leaves of an object what can be asked for, and reports
// whether it came from a server. Owners and finalizers of such an object belong
// to it alone: they would get a copy deleted, or keep it for ever.
func dropServerFields(base *node) (live bool) {
	base.remove("status")
	metadata := base.find("metadata")
	if metadata == nil || metadata.raw[0] != '{' {
		return false
	}
	if live = metadata.find("uid") != nil; live {
		metadata.remove("ownerReferences", "finalizers", "generateName")
		if annotations := metadata.find("annotations"); annotations != nil && annotations.raw[0] == '{' {
			annotations.remove("kubectl.kubernetes.io/last-applied-configuration")
		}
	}
	metadata.remove(kube.ServerFields...)
	return live
}
