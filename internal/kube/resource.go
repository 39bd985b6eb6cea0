package kube

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"kite/internal/base/spell"
)

// A Resource is one kind at one version, as the server offers it.
type Resource struct {
	Group, Version, Kind string
	Plural, Singular     string
	ShortNames, Verbs    []string
	Namespaced           bool
	// HasStatus says that the resource has a status subresource.
	HasStatus bool
	// schema is set if the resource was read from its CRD, which a preview may not have installed.
	schema string
	// Cluster is that of the client that found the resource; see [Client.Cluster].
	Cluster string
}

// String returns plural.group, or the plural alone for the core group.
func (r *Resource) String() string { return r.GroupResource().String() }

// APIVersion returns the apiVersion of the resource's objects.
func (r *Resource) APIVersion() string {
	return schema.GroupVersion{Group: r.Group, Version: r.Version}.String()
}

// GroupResource identifies the resource whatever its version.
func (r *Resource) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.Plural}
}

// Is reports whether this is the given resource, at any version.
func (r *Resource) Is(group, plural string) bool { return r.Group == group && r.Plural == plural }

// GroupVersionKind names the kind as a scheme does.
func (r *Resource) GroupVersionKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: r.Group, Version: r.Version, Kind: r.Kind}
}

// offers reports whether the server takes a verb. A resource that did not come from discovery may take any.
func (r *Resource) offers(verb string) bool {
	return len(r.Verbs) == 0 || slices.Contains(r.Verbs, verb)
}

// Custom reports whether the resource is not one of Kubernetes's own.
func (r *Resource) Custom() bool {
	return !scheme.Scheme.IsGroupRegistered(r.Group) && r.Group != "apiextensions.k8s.io" && r.Group != "apiregistration.k8s.io"
}

// Key returns the key of an object; a cluster-scoped one has no namespace.
func (r *Resource) Key(namespace, name string) Key {
	if !r.Namespaced {
		namespace = ""
	}
	return Key{namespace, name}
}

// Describe names an object for people: "Deployment shop/web", and its cluster unless that is the default one.
func (r *Resource) Describe(key Key) string {
	if r.Cluster != "" {
		return r.Kind + " " + key.String() + " at " + r.Cluster
	}
	return r.Kind + " " + key.String()
}

func (r *Resource) prefix() string {
	if r.Group == "" {
		return "/api/" + r.Version
	}
	return "/apis/" + r.Group + "/" + r.Version
}

// A KindName is one reading of the way a user spelt a kind.
type KindName struct {
	// Name is a plural, singular, short name or Kind, in any case.
	Name    string
	Version string // "" for any
	Group   string
	// Grouped says that Group counts, even when it is the empty core group.
	Grouped bool
}

// ParseKind returns the readings of a kind as kubectl takes it (name,
// name.group, name.version.group) or as group/name or group/version/name.
func ParseKind(text string) ([]KindName, error) {
	var readings []KindName
	switch parts := strings.Split(text, "/"); len(parts) {
	case 1:
		name, group, grouped := strings.Cut(text, ".")
		readings = []KindName{{Name: name, Group: group, Grouped: grouped}}
		if version, rest, ok := strings.Cut(group, "."); ok {
			readings = append(readings, KindName{Name: name, Version: version, Group: rest, Grouped: true})
		}
	case 2:
		readings = []KindName{{Name: parts[1], Group: parts[0], Grouped: true}}
		if parts[0] == "v1" {
			readings = []KindName{{Name: parts[1], Version: "v1", Grouped: true}}
		}
	case 3:
		readings = []KindName{{Name: parts[2], Version: parts[1], Group: parts[0], Grouped: true}}
	}
	invalid := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`,:;="'*`, r) }
	if len(readings) == 0 || readings[0].Name == "" || strings.ContainsFunc(text, invalid) {
		return nil, fmt.Errorf(`%q is not a kind; write it as in "deployments", "deployments.apps" or "apps/v1/Deployment"`, text)
	}
	for i := range readings {
		if readings[i].Group == "core" {
			readings[i].Group = ""
		}
	}
	return readings, nil
}

// A Catalog lists resources in order of preference.
type Catalog []*Resource

// ResourcesOf returns the resources that a CustomResourceDefinition makes the
// server offer: one for each served version. Their Verbs are not set.
func ResourcesOf(crd *Object) (resources Catalog) {
	names := crd.Get("spec.names")
	var shortNames []string
	for _, name := range names.Get("shortNames").Array() {
		shortNames = append(shortNames, name.Str)
	}
	for _, version := range crd.Get("spec.versions").Array() {
		if version.Get("served").Type != gjson.True {
			continue
		}
		resources = append(resources, &Resource{
			Group: crd.Get("spec.group").Str, Version: version.Get("name").Str, Kind: names.Get("kind").Str,
			Plural: names.Get("plural").Str, Singular: names.Get("singular").Str, ShortNames: shortNames,
			Namespaced: crd.Get("spec.scope").Str == "Namespaced", HasStatus: version.Get("subresources.status").Exists(),
			schema: version.Get("schema.openAPIV3Schema").Raw,
		})
	}
	return resources
}

// Find returns the resource that a kind names, or an [*UnknownKindError].
// A full name wins over another resource's short name.
func (c Catalog) Find(kind string) (*Resource, error) {
	readings, err := ParseKind(kind)
	if err != nil {
		return nil, err
	}
	var byShortName *Resource
	for _, want := range readings {
		is := func(name string) bool { return strings.EqualFold(name, want.Name) }
		for _, r := range c {
			switch {
			case want.Grouped && !strings.EqualFold(r.Group, want.Group), want.Version != "" && r.Version != want.Version:
			case is(r.Plural) || is(r.Kind) || is(r.Singular):
				return r, nil
			case byShortName == nil && slices.ContainsFunc(r.ShortNames, is):
				byShortName = r
			}
		}
	}
	if byShortName != nil {
		return byShortName, nil
	}
	return nil, &UnknownKindError{Kind: kind, hint: c.hint(readings[0].Name)}
}

func (c Catalog) hint(name string) string {
	var names []string
	for _, r := range c {
		if strings.EqualFold(name, r.Plural) || strings.EqualFold(name, r.Kind) {
			return " (did you mean " + r.Group + "/" + r.Version + "/" + r.Kind + "?)"
		}
		names = append(names, r.Plural, strings.ToLower(r.Kind))
	}
	return spell.Hint(name, names)
}

// An UnknownKindError says that the server offers no such kind.
type UnknownKindError struct {
	Kind string
	// Failing is a group version that may have the kind, but did not answer.
	Failing string
	hint    string
}

func (e *UnknownKindError) Error() string {
	message := fmt.Sprintf("the cluster has no kind %q%s", e.Kind, e.hint)
	if e.Failing != "" {
		message += "; discovery is failing for " + e.Failing
	}
	return message
}

// Reason is the code that scripts see.
func (e *UnknownKindError) Reason() string { return "UnknownKind" }
