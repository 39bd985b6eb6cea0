package karta

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/base/input"
	"kite/internal/base/jsontree"
	"kite/internal/karta/jq"
)

// The type and resource of Karta objects, which are cluster-scoped.
var (
	DefinitionKind     = schema.GroupVersionKind{Group: "run.ai", Version: "v1alpha1", Kind: "Karta"}
	DefinitionResource = DefinitionKind.GroupVersion().WithResource("kartas")
)

// Definition is a valid Karta object with its expressions compiled. It never changes.
type Definition struct {
	Name string
	// Kind is the workload type that it describes.
	Kind schema.GroupVersionKind
	// Resource is the plural of Kind, from the annotation karta/resource. Every
	// built-in definition has it; others may not.
	Resource string
	// ChildKinds are the kinds that the workload creates: those of its child
	// components, then additionalChildKinds.
	ChildKinds   []schema.GroupVersionKind
	Experimental bool
	// JSON is the object that was parsed.
	JSON string
	// Source is the YAML of a built-in definition, with its comments.
	Source string

	components []*componentRules // the root, then the children as listed
	status     statusRules
	gangs      []gangMember
	podGroup   *podGroup
	references []referenceRule
	suspension suspendRules
	gaps       []caveat

	workloadExpressions []*expression
	// lacksAdditions marks a cluster's copy of a built-in definition that counts less than that one.
	lacksAdditions bool
	readsClock     bool
	// file and object say where ParseFile found it.
	file   string
	object input.Object
}

// Suspendable reports whether the kind has a suspend switch that needs no
// Options.ScaleToZero. Workload.Suspendable decides for one object.
func (d *Definition) Suspendable() bool { return d.hasSwitch() && !d.suspension.optIn }

// ReadsClock reports whether an expression may give another result for the same objects at another time.
func (d *Definition) ReadsClock() bool { return d.readsClock }

func (d *Definition) hasSwitch() bool {
	for _, component := range d.components {
		if len(component.suspend) > 0 {
			return true
		}
	}
	return false
}

func (d *Definition) componentNames() (names []string) {
	for _, component := range d.components {
		names = append(names, component.name)
	}
	return names
}

func (d *Definition) component(name string) *componentRules {
	for _, component := range d.components {
		if component.name == name {
			return component
		}
	}
	return nil
}

// componentRules is one component as its definition states it. An expression
// that the definition leaves out is nil.
type componentRules struct {
	name   string
	kind   schema.GroupVersionKind
	parent *componentRules

	ids                                *expression
	parts                              []part
	replicas, minReplicas, maxReplicas *expression
	suspend, resume                    []action

	typeSelector          *typeSelector
	instanceID, replicaID *expression

	componentExtension
}

// lineage returns the component, then its ancestors, nearest first.
func (c *componentRules) lineage() []*componentRules {
	if c == nil {
		return nil
	}
	return append([]*componentRules{c}, c.parent.lineage()...)
}

// expression is a jq expression with the field of the definition that holds it.
type expression struct {
	*jq.Expression
	definition string
	field      jsontree.Path
}

func (e *expression) errorf(format string, args ...any) error {
	return fmt.Errorf("definition %q: %s: %w", e.definition, e.field, fmt.Errorf(format, args...))
}

func (e *expression) values(ctx context.Context, input jsontree.Value) ([]jsontree.Value, error) {
	values, err := e.Values(ctx, input)
	if err != nil {
		return nil, e.errorf("%w", err)
	}
	return values, nil
}

func (e *expression) paths(ctx context.Context, input jsontree.Value) ([]jsontree.Path, error) {
	paths, err := e.Paths(ctx, input)
	if err != nil {
		return nil, e.errorf("%w", err)
	}
	return paths, nil
}

// FieldError is one fault of a definition.
type FieldError struct {
	Field   jsontree.Path // such as spec.structureDefinition.childComponents[0].ownerRef
	Message string
}

// InvalidError lists every fault of a definition.
type InvalidError struct {
	Name   string
	Faults []FieldError

	file   string // "" unless it comes from ParseFile
	object input.Object
}

// invalid returns nil if there are no faults.
func (d *Definition) invalid(faults []FieldError) error {
	if len(faults) == 0 {
		return nil
	}
	return &InvalidError{d.Name, faults, d.file, d.object}
}

// Error gives one line for each fault, each naming the definition and the field,
// and the line of that field if it is in a file.
func (e *InvalidError) Error() string {
	lines := make([]string, len(e.Faults))
	for i, fault := range e.Faults {
		lines[i] = fmt.Sprintf("definition %q: %s: %s", e.Name, fault.Field, fault.Message)
		if e.file != "" {
			lines[i] = fmt.Sprintf("%s:%d: %s", e.file, e.object.LineOf(fault.Field), lines[i])
		}
	}
	return strings.Join(lines, "\n")
}

// Parse validates and compiles a Karta object. Unless json is no JSON object,
// the error is an *InvalidError.
func Parse(json string) (*Definition, error) {
	definition, err := parse(json, jq.Compile)
	if err != nil {
		return nil, err
	}
	return definition, nil
}

// ParseFile parses every object in the text of a YAML or JSON file (see
// input.ReadFile). It returns the valid definitions, and joins the errors of the
// others and of any that repeats a workload kind. An empty file is an error.
func ParseFile(name, text string) ([]*Definition, error) {
	objects, err := input.Objects(name, text)
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 {
		return nil, fmt.Errorf("%s: holds no definition", name)
	}
	return ParseObjects(name, objects)
}

// ParseObjects is ParseFile for some of the objects of a file.
func ParseObjects(name string, objects []input.Object) ([]*Definition, error) {
	var (
		definitions []*Definition
		errs        []error
	)
	for _, object := range objects {
		definition, err := Parse(object.JSON)
		if err == nil {
			err = CheckUnique(definition, definitions)
		}
		if err != nil {
			if invalid, ok := errors.AsType[*InvalidError](err); ok {
				invalid.file, invalid.object = name, object
			}
			errs = append(errs, err)
			continue
		}
		definition.file, definition.object = name, object
		definitions = append(definitions, definition)
	}
	return definitions, errors.Join(errs...)
}

// CheckUnique returns an *InvalidError if one of others describes the definition's kind.
func CheckUnique(definition *Definition, others []*Definition) error {
	for _, other := range others {
		if other.Kind == definition.Kind {
			return duplicateError(definition, other.Name)
		}
	}
	return nil
}

var rootKindPath = jsontree.Path{"spec", "structureDefinition", "rootComponent", "kind"}

func duplicateError(definition *Definition, other string) error {
	return definition.invalid([]FieldError{{
		rootKindPath,
		fmt.Sprintf("definition %q also describes %s; remove one of them", other, FormatKind(definition.Kind)),
	}})
}

// FormatKind gives group/version/kind, or version/kind for the core group.
func FormatKind(kind schema.GroupVersionKind) string {
	return kind.GroupVersion().String() + "/" + kind.Kind
}
