package karta

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/base/input"
	"kite/internal/base/jsontree"
	"kite/internal/base/spell"
)

// The annotations of a definition that hold, as YAML, what the upstream format lacks.
const (
	componentsAnnotation = "kite/components"
	referencesAnnotation = "kite/references"
	suspendAnnotation    = "kite/suspend"
	gapsAnnotation       = "kite/gaps"
	functionsAnnotation  = "kite/functions" // holds jq, not YAML
)

// ExtensionAnnotations are as much a part of a definition as its spec.
var ExtensionAnnotations = []string{componentsAnnotation, referencesAnnotation, suspendAnnotation, gapsAnnotation, functionsAnnotation}

// Extensions returns those of the ExtensionAnnotations that the definition has.
func (d *Definition) Extensions() map[string]string {
	extensions := map[string]string{}
	for _, key := range ExtensionAnnotations {
		if text := gjson.Get(d.JSON, "metadata.annotations."+key); text.Exists() {
			extensions[key] = text.Str
		}
	}
	return extensions
}

// overlayFunction is open to every expression in an annotation. It merges as a
// strategic merge patch does: maps by key, and lists of named entries by name.
const overlayFunction = `def overlay($top):
	if type == "object" and ($top | type) == "object" then
		. as $base | . + ($top | with_entries(.value as $value | {key, value: ($base[.key] | overlay($value))}))
	elif type == "array" and ($top | type) == "array" and all(.[], $top[]; type == "object" and .name != null) then
		map(.name) as $names
		| map(.name as $name | overlay([$top[] | select(.name == $name)][0])) + [$top[] | select(.name | IN($names[]) | not)]
	elif $top == null then . else $top end;
`

// extrasKey is the key beside spec and status under which an expression finds
// what is no part of the object: its references, and the instance at hand.
const extrasKey = "kite"

// The extras that kite sets itself, and that no reference may be named after.
const (
	idExtra         = "id"
	templateExtra   = "template"
	replicasExtra   = "replicas"
	candidatesExtra = "candidates"
)

// withExtra returns object with value at .kite.name.
func withExtra(object jsontree.Value, name string, value jsontree.Value) jsontree.Value {
	extended, err := jsontree.Set(object, jsontree.Path{extrasKey, name}, value)
	if err != nil {
		// The object has a field of that name which is no mapping. Expressions get the extras instead.
		extended, _ = jsontree.Set(object, jsontree.Path{extrasKey}, jsontree.Map{name: value})
	}
	return extended
}

// componentExtension is a component's entry in kite/components.
type componentExtension struct {
	pod, covers                  *expression
	copies, autoscaled           *expression
	scalePath, scaleValue        *expression
	optional, fixed, scaleToZero bool
}

// suspendRules is the annotation kite/suspend.
type suspendRules struct {
	refusals []caveat
	optIn    bool
	// letsPodsFinish says that suspending only keeps new pods from starting.
	letsPodsFinish bool
	podsLeft       *expression
}

// caveat is a sentence that applies to some objects.
type caveat struct {
	when   *expression
	reason string
}

func (d *Definition) readExtensions(r *reading, object jsontree.Value) {
	path := jsontree.Path{"metadata", "annotations"}
	annotations, _ := jsontree.Get(object, path...).(jsontree.Map)
	decoded := jsontree.Map{}
	for _, key := range jsontree.Keys(annotations) {
		if key == functionsAnnotation {
			r.readFunctions(path.Join(key), typed[string](r, path.Join(key), annotations[key], wantText))
		} else if slices.Contains(ExtensionAnnotations, key) {
			decoded[key] = r.decodeYAML(path.Join(key), typed[string](r, path.Join(key), annotations[key], "a string that holds YAML"))
		} else if hint := spell.Hint(key, ExtensionAnnotations); hint != "" && strings.HasPrefix(key, "kite/") {
			r.fault(path.Join(key), "unknown annotation%s", hint)
		}
	}
	r.inAnnotation = true
	s := r.section(path, decoded)
	components := s.child(componentsAnnotation)
	for _, component := range d.components {
		component.readExtension(components.child(component.name))
	}
	for _, entry := range s.children(referencesAnnotation) {
		d.references = append(d.references, readReferenceRule(entry))
	}
	suspend := s.child(suspendAnnotation)
	d.suspension = suspendRules{
		refusals:       readCaveats(suspend.children("refusals")),
		optIn:          suspend.flag("optIn"),
		letsPodsFinish: suspend.flag("letsPodsFinish"),
		podsLeft:       suspend.expression("podsLeft"),
	}
	d.gaps = readCaveats(s.children(gapsAnnotation))
}

// readFunctions keeps functions that compile. Those that do not are reported here, not with every expression.
func (r *reading) readFunctions(path jsontree.Path, source string) {
	_, errs := r.compiler(overlayFunction + source + "\n.")
	for _, err := range errs {
		r.fault(path, "%v", err)
	}
	if len(errs) == 0 {
		r.functions = source + "\n"
	}
}

var functionName = regexp.MustCompile(`\bdef\s+(\w+)`)

// withFunctions puts functions before source. A source that names none of them is spared compiling them.
func withFunctions(functions, source string) string {
	for _, match := range functionName.FindAllStringSubmatch(functions, -1) {
		if strings.Contains(source, match[1]) {
			return functions + source
		}
	}
	return source
}

func (r *reading) decodeYAML(path jsontree.Path, text string) jsontree.Value {
	nodes, err := input.Nodes("its YAML", text)
	if err != nil {
		r.fault(path, "%v", err)
		return nil
	}
	if len(nodes) == 0 {
		return nil
	}
	if len(nodes) > 1 {
		r.fault(path, "holds several YAML documents")
	}
	var value jsontree.Value
	json, err := input.JSON(nodes[0])
	if err == nil {
		value, err = jsontree.Decode(json)
	}
	if err != nil {
		r.fault(path, "%v", err)
	}
	return value
}

func (c *componentRules) readExtension(s *section) {
	scale := s.child("scale").require("path")
	c.componentExtension = componentExtension{
		pod:         s.expression("pod"),
		covers:      s.expression("covers"),
		copies:      s.expression("copies"),
		autoscaled:  s.expression("autoscaled"),
		scalePath:   scale.expression("path"),
		scaleValue:  scale.expression("value"),
		optional:    s.flag("optional"),
		fixed:       s.flag("fixed"),
		scaleToZero: s.flag("scaleToZero"),
	}
	c.replicas = cmp.Or(s.expression("replicas"), c.replicas)
	if c.scaleToZero && c.countField() == nil {
		s.faultAt("scaleToZero", "needs copies, scale or a replicasPath")
	}
	fields := s.child("fields")
	// Sorted keys put a field after those that contain it, as slots must be.
	for _, key := range jsontree.Keys(fields.fields) {
		field := parseField(key)
		if len(field) == 0 || field[0] != "spec" && field[0] != "metadata" {
			fields.faultAt(key, "is no field of a pod template, such as spec.nodeSelector")
		}
		if source := fields.expression(key); source != nil {
			c.parts = append(c.parts, part{&slot{key: key, field: field}, source})
		}
	}
}

func readCaveats(sections []*section) (caveats []caveat) {
	for _, s := range sections {
		s.require("when", "reason")
		caveats = append(caveats, caveat{s.expression("when"), s.text("reason")})
	}
	return caveats
}

// applicable returns the reasons of the caveats that hold for object.
func applicable(ctx context.Context, caveats []caveat, object jsontree.Value) (reasons []string, err error) {
	for _, c := range caveats {
		if holds, err := c.when.holds(ctx, object); err != nil {
			return nil, err
		} else if holds {
			reasons = append(reasons, c.reason)
		}
	}
	return reasons, nil
}

// holds reports whether any result is neither null nor false.
func (e *expression) holds(ctx context.Context, input jsontree.Value) (bool, error) {
	results, err := e.values(ctx, input)
	return slices.ContainsFunc(results, func(result jsontree.Value) bool { return result != nil && result != false }), err
}

// single returns the one result, or nil if there is none.
func (e *expression) single(ctx context.Context, input jsontree.Value) (jsontree.Value, error) {
	results, err := e.values(ctx, input)
	if len(results) > 1 {
		return nil, e.errorf("gives %d results, not one", len(results))
	}
	if len(results) == 0 {
		return nil, err
	}
	return results[0], nil
}
