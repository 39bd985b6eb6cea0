package analysis

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/analysis/flow"
	"kite/internal/base/input"
	"kite/internal/kube"
	"kite/internal/values/k8sobj"
	"kite/runtime"
)

// findCRDs returns those of the resource files and those that the program applies.
// They must be known before any kind is looked up, so this takes a run of its own.
func findCRDs(ctx context.Context, program *runtime.Program, options Options) ([]string, error) {
	all, err := ResourceCRDs(ctx, options)
	if err != nil {
		return nil, err
	}
	run := &topLevel{program: program, options: options}
	if err := run.run(ctx); err != nil {
		return nil, err
	}
	byName := map[string]string{}
	for _, crd := range append(all, run.crds...) {
		// kubectl get adds what only the server may write.
		byName[gjson.Get(crd, "metadata.name").Str] = kube.WithoutServerFields(crd)
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b string) int {
		return cmp.Compare(gjson.Get(a, "metadata.name").Str, gjson.Get(b, "metadata.name").Str)
	}), nil
}

// ReadCRDs returns the CRDs of a YAML file, or those that a script prints or applies.
func ReadCRDs(ctx context.Context, path string, options Options) (crds []string, _ error) {
	text, err := input.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(path, ".star") {
		run := &topLevel{options: options}
		if run.program, err = runtime.Compile(path, text, options.Modules); err != nil {
			return nil, err
		}
		if err := run.run(ctx); err != nil {
			return nil, err
		}
		path, text, crds = "the output of "+path, run.printed.String(), run.crds
	}
	objects, err := input.Objects(path, text)
	if err != nil && len(crds) == 0 {
		return nil, err
	}
	for _, obj := range objects {
		if isCRD(obj.JSON) {
			crds = append(crds, obj.JSON)
		}
	}
	return crds, nil
}

// readsInstalledCRD reports whether a call would write CRDs that the manifests install.
// In the Pod it only reads them, so this grants that.
func (s *survey) readsInstalledCRD(c *flow.Call, o objects) bool {
	if c.Builtin.Returns.Form != runtime.Stored || c.Receiver != nil || o.resource == nil || o.resource.Kind != crdKind {
		return false
	}
	names, more := o.names.Strings()
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(s.crds, name) })
	for _, name := range names {
		if !slices.Contains(others, name) {
			s.installed = append(s.installed, name)
			s.found.grantNamed(need{c.Pos, c.Name + " reads the installed CRD", []string{"get"}, ""}, o, []string{name})
		}
	}
	return !more && len(names) > 0 && len(others) == 0
}

// followConverters follows the upgrade and downgrade functions of the CRDs that a call is given.
func (s *survey) followConverters(r recorded) {
	defer func(outer scope) { s.scope = outer }(s.scope)
	s.scope = scope{inHandler: true, inConverter: true}
	for _, arg := range r.call.Given {
		if crd, ok := arg.(*k8sobj.Value); ok {
			for _, function := range crd.Held() {
				s.root(r.call, r.pos).Escape(s.flow.Lift(function))
			}
		}
	}
}

func isCRD(json string) bool { return gjson.Get(json, "kind").Str == crdKind }
