package karta

import (
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/base/jsontree"
	"kite/internal/base/spell"
)

// clockFunction also finds other uses of the word, which only cost time.
var clockFunction = regexp.MustCompile(`now\b`)

// parse is Parse, but beside an *InvalidError it returns what it could read.
func parse(json string, compile compiler) (*Definition, error) {
	object, err := jsontree.DecodeMap(json)
	if err != nil {
		return nil, fmt.Errorf("definition: %w", err)
	}
	d := &Definition{
		Name:       jsontree.Text(object, "metadata", "name"),
		Resource:   jsontree.Text(object, "metadata", "annotations", "karta/resource"),
		JSON:       json,
		readsClock: clockFunction.MatchString(json),
	}
	r := &reading{name: d.Name, compiler: compile}
	top := r.section(nil, object)
	top.known = []string{"metadata", "status"}
	if kind := top.text("kind"); kind != "" && kind != DefinitionKind.Kind {
		top.faultAt("kind", "must be %s, not %q", DefinitionKind.Kind, kind)
		return d, d.invalid(r.faults)
	}
	if version, want := top.text("apiVersion"), DefinitionKind.GroupVersion().String(); version != "" && version != want {
		top.faultAt("apiVersion", "must be %s, not %q", want, version)
	}
	spec := top.require("spec").child("spec").require("structureDefinition")
	d.Experimental = spec.flag("experimental")
	d.readStructure(spec.child("structureDefinition").require("rootComponent"))
	d.readGangs(spec.child("optimizationInstructions").child("gangScheduling"))
	d.readExtensions(r, object)
	r.reportUnknownFields()
	d.workloadExpressions = r.workloadExpressions
	return d, d.invalid(r.faults)
}

func (d *Definition) readStructure(structure *section) {
	root := structure.child("rootComponent").require("kind", "statusDefinition")
	sections := append([]*section{root}, structure.children("childComponents")...)
	for _, s := range sections {
		component := readComponent(s)
		if component.name != "" && d.component(component.name) != nil {
			s.faultAt("name", "another component is named %q", component.name)
		}
		d.components = append(d.components, component)
		if status := readStatus(s.child("statusDefinition")); s == root {
			d.status, d.Kind = status, component.kind
		} else {
			d.addChildKind(component.kind)
		}
	}
	if d.Kind.Group == "" && d.Kind.Kind != "" && d.Kind.Kind != "Pod" {
		root.fault(root.path.Join("kind", "group"), "is required for every kind but Pod")
	}
	if root.text("ownerRef") != "" {
		root.faultAt("ownerRef", "the root component has no owner")
	}
	for i := 1; i < len(sections); i++ {
		d.readOwner(sections[i], d.components[i])
	}
	var additional []schema.GroupVersionKind
	for _, s := range structure.children("additionalChildKinds") {
		kind := readKind(s)
		if slices.Contains(additional, kind) {
			s.faultAt("kind", "%s is listed twice", kind.Kind)
		}
		additional = append(additional, kind)
		d.addChildKind(kind)
	}
}

func (d *Definition) addChildKind(kind schema.GroupVersionKind) {
	if !kind.Empty() && !slices.Contains(d.ChildKinds, kind) {
		d.ChildKinds = append(d.ChildKinds, kind)
	}
}

func (d *Definition) readOwner(s *section, component *componentRules) {
	owner := d.readReference(s, "ownerRef")
	if slices.Contains(owner.lineage(), component) {
		s.faultAt("ownerRef", "makes a cycle: %q would own itself", component.name)
		return
	}
	component.parent = owner
}

// readReference reads a required field that names a component.
func (d *Definition) readReference(s *section, key string) *componentRules {
	name := s.require(key).text(key)
	if name == "" {
		return nil
	}
	component := d.component(name)
	if component == nil {
		s.faultAt(key, "no component is named %q%s", name, spell.Hint(name, d.componentNames()))
	}
	return component
}

func readKind(s *section) schema.GroupVersionKind {
	s.require("version", "kind")
	return schema.GroupVersionKind{Group: s.text("group"), Version: s.text("version"), Kind: s.text("kind")}
}

func readComponent(s *section) *componentRules {
	scale := s.child("scaleDefinition")
	suspend := s.child("suspendDefinition").require("suspendActions", "resumeActions")
	selectors := s.child("podSelector")
	instanceSelector := selectors.child("componentInstanceSelector").require("idPath")
	if s.has("instanceIdPath") && !instanceSelector.present() {
		selectors.faultAt("componentInstanceSelector", "is required with instanceIdPath")
	} else if !s.has("instanceIdPath") && instanceSelector.present() {
		s.faultAt("instanceIdPath", "is required with podSelector.componentInstanceSelector")
	}
	return &componentRules{
		name:         s.require("name").text("name"),
		kind:         readKind(s.child("kind")),
		ids:          s.expression("instanceIdPath"),
		parts:        readParts(s.child("specDefinition")),
		replicas:     scale.expression("replicasPath"),
		minReplicas:  scale.expression("minReplicasPath"),
		maxReplicas:  scale.expression("maxReplicasPath"),
		suspend:      readActions(suspend.children("suspendActions")),
		resume:       readActions(suspend.children("resumeActions")),
		typeSelector: readTypeSelector(selectors.child("componentTypeSelector")),
		instanceID:   instanceSelector.expression("idPath"),
		replicaID:    selectors.child("replicaSelector").require("keyPath").expression("keyPath"),
	}
}
