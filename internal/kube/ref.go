package kube

import "k8s.io/apimachinery/pkg/runtime/schema"

// A Ref names an object of any kind, whatever its version. Refs can be compared.
type Ref struct {
	Resource schema.GroupResource
	Key      Key
	Cluster  string
}

// Ref names one of the resource's objects.
func (r *Resource) Ref(key Key) Ref { return Ref{r.GroupResource(), key, r.Cluster} }
