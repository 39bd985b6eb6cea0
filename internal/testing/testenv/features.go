package testenv

import (
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
)

// A Feature is something that older servers lack.
type Feature struct {
	name string
	// since is the first minor version of Kubernetes that has it by default.
	since uint
}

// The features that tests depend on.
var (
	SleepHooks       = Feature{"a preStop hook that sleeps", 30}
	KeywordsInCEL    = Feature{"a field named namespace in a CRD's rules", 32}
	PodGenerations   = Feature{"a generation of Pods", 33}
	PodResizing      = Feature{"the resize subresource of Pods", 33}
	DeviceClaims     = Feature{"resource.k8s.io/v1", 34}
	AllBuiltInKinds  = Feature{"every kind that kite knows", 34}
	MutatingPolicies = Feature{"MutatingAdmissionPolicy", 36}
	CSINodeStatus    = Feature{"a status of CSINodes", 37}
)

// Has goes by the server's version, so that a fault cannot pass for a missing feature.
func (e *Env) Has(feature Feature) bool {
	e.t.Helper()
	server, err := discovery.NewDiscoveryClientForConfigOrDie(e.Config).ServerVersion()
	check(e.t, err)
	return version.MustParse(server.GitVersion).AtLeast(version.MajorMinor(1, feature.since))
}

// Needs skips the test on a server that is too old.
func (e *Env) Needs(feature Feature) {
	e.t.Helper()
	if !e.Has(feature) {
		e.t.Skipf("it needs %s, and so Kubernetes 1.%d", feature.name, feature.since)
	}
}
