package kube

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// KeepVersions moves the records of all apiVersions but the given ones to the object's own. The server
// cannot read a record whose version has been removed. A field keeps its owners if its path is the same there.
func (f *Fields) KeepVersions(apiVersions []string) {
	var kept []fieldsEntry
	for _, entry := range f.entries {
		if !slices.Contains(apiVersions, entry.APIVersion) {
			entry.APIVersion = f.Object.Get("apiVersion").Str
		}
		// A manager has one record of its updates for each version, so two may now be the same.
		i := slices.IndexFunc(kept, func(other fieldsEntry) bool {
			return entry.Operation == metav1.ManagedFieldsOperationUpdate && other.Operation == entry.Operation &&
				other.Manager == entry.Manager && other.APIVersion == entry.APIVersion && other.Subresource == entry.Subresource
		})
		if i < 0 {
			kept = append(kept, entry)
		} else {
			kept[i].set = kept[i].set.Union(entry.set)
		}
	}
	f.entries = kept
}
