package run

import (
	"context"
	"sync"

	"kite/internal/analysis/reading"
	"kite/k8smod"
	"kite/runtime"
)

// readings finds, when a cache first needs to know, what a run's script reads of its objects.
type readings struct {
	*Runner
	// host is set before the script starts.
	host *runtime.Host
}

// offerTo lets the modules of a run ask.
func (r *readings) offerTo(options *k8smod.Options) {
	// A preview that goes on lays others' changes over its own, and takes them from the caches.
	goesOn := r.preview.DryRun && !r.preview.Once
	if !r.config.WholeObjects && !goesOn {
		options.Readings = sync.OnceValue(r.find)
	}
}

func (r *readings) find() k8smod.Readings {
	// The analysis calls builtins, so it gets modules of its own.
	modules, release := Modules(k8smod.Options{}, r.config.Extra)
	defer release()
	found, err := reading.Of(context.Background(), r.host.Program().With(modules), r.host.Vars())
	if err != nil {
		r.log.Info("the caches keep whole objects, since kite cannot tell what the script reads", "cause", err)
	}
	return found
}
