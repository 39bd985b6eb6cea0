// Package k8smod is the k8s module of scripts. Its builtins check arguments, call
// the engines in internal/kube and internal/control, and wrap the results.
package k8smod

import (
	"context"

	"kite/internal/kube"
	"kite/runtime"
)

// Options configure the module for one run.
type Options struct {
	// Client says how to reach the default cluster.
	Client kube.Options
	// Prepare, if set, may adjust Client just before the first connection.
	Prepare func(context.Context, *kube.Options) error
	// AllNamespaces lets a controller that names no namespace watch all of them,
	// and not just the client's.
	AllNamespaces bool
	// HealthAddress replaces the script's health_port.
	HealthAddress string
}

// A K8s is the state of the module in one run. It connects on first use.
type K8s struct {
	options Options
}

// New returns the state for one run, which must end with [K8s.Close].
func New(options Options) *K8s { return &K8s{options: options} }

// Module returns the declarations that scripts call.
func (k *K8s) Module() *runtime.Module {
	return &runtime.Module{Name: "k8s", Doc: "Reads, changes and controls a cluster."}
}

// Close stops the watches and the health server.
func (k *K8s) Close() {}
