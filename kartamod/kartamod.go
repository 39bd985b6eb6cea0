// Package kartamod is the karta module of scripts: any workload as one value with
// a status, totals and editable pod templates. The engine is internal/karta.
package kartamod

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/engine/control"
	"kite/internal/karta"
	"kite/internal/kube"
	"kite/internal/values/object"
	"kite/internal/values/selector"
	"kite/runtime"
)

// A Cluster is the script's default cluster, which the k8s module owns.
type Cluster interface {
	Client(*runtime.Call) (*kube.Client, error)
	Manager(*runtime.Call) *control.Manager
}

// A module is the state of one run.
type module struct {
	cluster   Cluster
	selectors selector.Guard
	memory    memory

	mu      sync.Mutex
	sources map[bool]*source // by whether experimental definitions serve

	// discovered is when the module last read the cluster's kinds.
	discovered atomic.Pointer[time.Time]
	// followed holds each *karta.Registry whose kinds are being polled for.
	followed sync.Map
}

// Module returns the module for one run.
func Module(cluster Cluster) *runtime.Module {
	m := &module{cluster: cluster, sources: map[bool]*source{}}
	unlessGiven := readsDefinitions
	unlessGiven.When = &runtime.Condition{Param: "definition", Holds: func(v starlark.Value) bool { return v == starlark.None }}

	return &runtime.Module{
		Name: "karta",
		Doc:  "Inspects and changes any workload through its Karta definition.",
		Builtins: append([]*runtime.Builtin{{
			Name:   "workload",
			Doc:    "Returns a copy of obj as a Workload, read through the given definition, else the cluster's, else the built-in one.",
			Effect: runtime.Remote, Returns: runtime.Shape{
				Form: runtime.InstanceOf, Class: workloadClass,
				Fields: map[string]runtime.Shape{"object": {Form: runtime.SameAs, Param: "obj"}},
			},
			Params: []runtime.Param{anObject.Arg("obj"), runtime.TypeOf[definition](definitionClass.Name).Opt("definition")},
			Uses:   append([]runtime.Use{unlessGiven}, resolves(lookupScope{param: "obj", ownKind: true})...), Keywords: readingKeywords,
			Run: m.workload,
		}, {
			Name:   "definition",
			Doc:    "Returns the Definition in a file or dict, or raises with every fault that it has.",
			Effect: runtime.ReadsFile, Returns: runtime.Shape{Form: runtime.InstanceOf, Class: definitionClass},
			Params: []runtime.Param{pathOrObject.Arg("path_or_dict")},
			Run:    parseDefinition,
		}, {
			Name:   "definitions",
			Doc:    "Returns the cluster's definitions and the built-in ones that they do not override, by name.",
			Effect: runtime.Remote, Returns: severalOf(oneOf(definitionClass)),
			Uses: []runtime.Use{readsDefinitions}, Keywords: []runtime.Param{runtime.Bool.Opt("experimental")},
			Run: m.definitions,
		}}, m.findingBuiltins()...),
		Classes: []*runtime.Class{workloadClass, componentClass, instanceClass, definitionClass},
	}
}

var (
	anObject = &runtime.Type{Name: "object", Check: func(v starlark.Value) error {
		switch v.(type) {
		case starlark.IterableMapping, object.Convertible:
			return nil
		}
		return runtime.WrongType(v, "object")
	}}
	pathOrObject = &runtime.Type{Name: "string | dict", Check: func(v starlark.Value) error {
		if runtime.String.Check(v) != nil && anObject.Check(v) != nil {
			return runtime.WrongType(v, "path or dict")
		}
		return nil
	}}
)

func (m *module) workload(c *runtime.Call) (starlark.Value, error) {
	json, err := object.ToJSON(c.Value("obj"))
	if err != nil {
		return nil, fmt.Errorf("obj: %w", err)
	}
	kind, err := karta.KindOf(json)
	if err != nil {
		return nil, err
	}
	given, ok := c.Value("definition").(definition)
	rules, err := given.Definition, given.Err
	if !ok {
		var registry *karta.Registry
		if registry, err = m.registry(c, topicOf(kind)); err != nil {
			return nil, err
		}
		rules, err = registry.Lookup(kind)
	}
	if err != nil {
		return nil, withReason(err)
	}
	engine, err := karta.NewWorkload(rules, json)
	if err != nil {
		return nil, err
	}
	engine.SetOptions(m.options(c, false, karta.Entry{Kind: kind, Definition: rules}))
	return &workload{cluster: m.cluster, engine: engine}, nil
}

func (m *module) definitions(c *runtime.Call) (starlark.Value, error) {
	registry, err := m.registry(c, anyDefinition)
	if err != nil {
		return nil, err
	}
	var all []starlark.Value
	for _, entry := range registry.Entries() {
		if !entry.Skipped {
			all = append(all, definition{entry})
		}
	}
	return starlark.NewList(all), nil
}

func parseDefinition(c *runtime.Call) (starlark.Value, error) {
	parsed, err := readDefinition(c)
	if err != nil {
		return nil, withReason(err)
	}
	return definition{karta.Entry{Name: parsed.Name, Kind: parsed.Kind, Origin: fromScript, Definition: parsed}}, nil
}

func readDefinition(c *runtime.Call) (*karta.Definition, error) {
	path, isPath := c.Value("path_or_dict").(starlark.String)
	if !isPath {
		json, err := object.ToJSON(c.Value("path_or_dict"))
		if err != nil {
			return nil, err
		}
		return karta.Parse(json)
	}
	if path == "" {
		return nil, errors.New("the path is empty")
	}
	text, err := c.ReadText(string(path))
	if err != nil {
		return nil, err
	}
	all, err := karta.ParseFile(string(path), text)
	if err != nil {
		return nil, err
	}
	if len(all) > 1 {
		return nil, fmt.Errorf("%s: holds %d definitions, not one", string(path), len(all))
	}
	return all[0], nil
}
