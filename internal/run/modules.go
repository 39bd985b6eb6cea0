package run

import (
	"fmt"

	"go.starlark.net/starlark"

	"kite/internal/engine/telemetry"
	"kite/k8smod"
	"kite/kartamod"
	"kite/metricsmod"
	"kite/runtime"
	"kite/starlib"
	"kite/testmod"
)

// Extra returns new copies of the modules that a Go program adds to kite's. It may be nil.
type Extra func() []*runtime.Module

// Modules returns the modules for one run of a script, and the function that
// releases them. Nothing connects until a script asks, so they also serve for
// checking a script and for listing its builtins.
func Modules(cluster k8smod.Options, extra Extra) (modules []*runtime.Module, release func()) {
	cluster.Metrics = telemetry.NewRegistry()
	k8s := k8smod.New(cluster)
	modules = append(starlib.Modules(), k8s.Module(), kartamod.Module(k8s), metricsmod.Module(cluster.Metrics), testmod.Module())
	if extra != nil {
		modules = append(modules, extra()...)
	}
	return modules, k8s.Close
}

// Check refuses a module that would hide a name of kite's, or of an earlier module.
func (extra Extra) Check() error {
	if extra == nil {
		return nil
	}
	modules, release := Modules(k8smod.Options{}, nil)
	defer release()
	for _, module := range extra() {
		taken := runtime.Predeclared(modules)
		for _, name := range globalNames(module) {
			if taken.Has(name) || starlark.Universe.Has(name) {
				return fmt.Errorf("an added module declares %q, a name that scripts already have", name)
			}
		}
		modules = append(modules, module)
	}
	return nil
}

func globalNames(module *runtime.Module) []string {
	if module.Name != "" {
		return append([]string{module.Name}, module.Globals...)
	}
	// The members of a module without a name are all global.
	named := *module
	named.Name = "added"
	return runtime.Predeclared([]*runtime.Module{&named})[named.Name].(starlark.HasAttrs).AttrNames()
}
