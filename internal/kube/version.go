package kube

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"kite/internal/kube/rawjson"
)

// Resource versions are increasing numbers for built-in and custom kinds. An
// aggregated API may use any text, or none. Newer and Older differ only then.

// Newer reports whether resource version a may be later than b. Two different
// versions with no order are each newer than the other, so it suits the question
// "is there something to look at?". A missing version, "", is never newer.
func Newer(a, b string) bool {
	if a == b || a == "" || b == "" {
		return a != b && a != ""
	}
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err != nil || order > 0
}

// Older reports whether resource version a is known to be earlier than b. It
// suits the question "may I ignore a?".
func Older(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}

// ordered reports whether a resource version is of the sort that can be compared.
func ordered(version string) bool {
	_, err := resourceversion.CompareResourceVersion(version, version)
	return err == nil
}

// serverVersion is the resource version to send to the server; see [Object.ResourceVersion].
func (o *Object) serverVersion() string { return o.Meta("resourceVersion").Str }

// sameVersion reports whether a and b are one version of an object, or both nil.
func sameVersion(a, b *Object) bool {
	if a == nil || b == nil {
		return a == b
	}
	version := a.serverVersion()
	return version == b.serverVersion() && (version != "" || sameContent(a, b))
}

// sameContent leaves out the time of creation, which an API that computes its objects sets anew for each request.
func sameContent(a, b *Object) bool {
	return a.JSON == b.JSON || !slices.ContainsFunc(Changes(a, b), func(path rawjson.Path) bool {
		return !slices.Equal(path, rawjson.Path{"metadata", "creationTimestamp"})
	})
}
