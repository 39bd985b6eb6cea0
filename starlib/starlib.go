// Package starlib holds the general script modules: json, yaml, time, log, http
// and the like. Each is a thin layer over the Go standard library, and knows
// nothing of Kubernetes. Every value that it returns is immutable or can be
// frozen, so parallel handlers can share it.
package starlib

import "kite/runtime"

// Modules returns the modules for one run. They hold that run's settings, such
// as its log level, so no two runs should share them.
func Modules() []*runtime.Module {
	return []*runtime.Module{
		base64Module, fsModule, hashModule, newHTTPModule(), jsonModule, newLifecycleModule(), newLogModule(), mathModule, osModule,
		randomModule, regexpModule, retryModule, stringsModule, tableModule, templateModule, timeModule, uuidModule,
		x509Module, yamlModule,
	}
}
