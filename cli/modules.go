package cli

import (
	"kite/internal/engine/telemetry"
	"kite/k8smod"
	"kite/kartamod"
	"kite/metricsmod"
	"kite/runtime"
	"kite/starlib"
	"kite/testmod"
)

// newModules returns the modules for one run of a script, and the function that
// releases them. Nothing connects until a script asks, so they also serve for
// checking a script and for listing its builtins.
func newModules(cluster k8smod.Options) (modules []*runtime.Module, release func()) {
	cluster.Metrics = telemetry.NewRegistry()
	k8s := k8smod.New(cluster)
	return append(starlib.Modules(),
		k8s.Module(),
		kartamod.Module(k8s),
		metricsmod.Module(cluster.Metrics),
		testmod.Module(),
	), k8s.Close
}
