package analysis

import "kite/internal/kube"

// BuiltInKinds returns Kubernetes's own resources. The caller must not change them.
func BuiltInKinds() kube.Catalog { return builtInKinds() }

// AssumeKind returns the resource that a fully qualified kind has if no CRD says otherwise, or nil.
func AssumeKind(kind string) *kube.Resource {
	if res, err := KartaKinds().Find(kind); err == nil {
		return res
	}
	readings, err := kube.ParseKind(kind)
	if err != nil {
		return nil
	}
	return assume(readings)
}
