package live

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/karta"
	"kite/internal/kube"
)

// A Kind is a kind of workload that the cluster serves.
type Kind struct {
	Resource *kube.Resource
	// Definition is nil if Err is set.
	Definition *karta.Definition
	// Err says that the definition is unusable, or that the server cannot tell whether it has the kind.
	Err error
}

// Installed returns the defined kinds that the client's catalog has. A resource that is defined
// at several versions comes once.
func Installed(client *kube.Client, registry *karta.Registry) (kinds []Kind) {
	for _, entry := range registry.Entries() {
		resource, err := client.Known(Spell(entry.Kind))
		unknown, _ := errors.AsType[*kube.UnknownKindError](err)
		switch {
		case entry.Skipped:
		case unknown != nil && unknown.Failing != "":
			kinds = append(kinds, Kind{Resource: guess(entry.Kind), Err: err})
		case err == nil && !slices.ContainsFunc(kinds, func(k Kind) bool { return k.Resource.Is(resource.Group, resource.Plural) }):
			kinds = append(kinds, Kind{resource, entry.Definition, entry.Err})
		}
	}
	return kinds
}

// Links returns the kinds that have no definition, but can stand between a workload and its
// pods, as a ReplicaSet does. They are the definitions' child kinds, less those of the core
// group: of these only a Pod leads to pods, and others hold secrets.
func Links(registry *karta.Registry) (links []schema.GroupVersionKind) {
	entries := slices.DeleteFunc(registry.Entries(), func(e karta.Entry) bool { return e.Skipped || e.Err != nil })
	seen := map[schema.GroupKind]bool{}
	for _, entry := range entries {
		seen[entry.Kind.GroupKind()] = true
	}
	for _, entry := range entries {
		for _, child := range entry.Definition.ChildKinds {
			if child.Group != "" && !seen[child.GroupKind()] {
				seen[child.GroupKind()] = true
				links = append(links, child)
			}
		}
	}
	return links
}

// BuiltInWorkloads returns the resources of the built-in definitions, with no cluster.
func BuiltInWorkloads() (resources kube.Catalog) {
	for _, definition := range karta.Catalog() {
		resource := guess(definition.Kind)
		resource.Plural = definition.Resource
		resources = append(resources, resource)
	}
	return resources
}

// BuiltInLinks returns the resources of the built-in definitions' [Links], with no cluster.
func BuiltInLinks() (resources kube.Catalog) {
	for _, link := range Links(new(karta.Registry)) {
		resources = append(resources, guess(link))
	}
	return resources
}

// BuiltInReferences returns the resources that the built-in definitions refer to, with no cluster.
func BuiltInReferences() (resources kube.Catalog) {
	for _, definition := range karta.Catalog() {
		for _, reference := range definition.References() {
			resource := guess(reference.Kind)
			resource.Plural, resource.Namespaced = reference.Resource, !reference.ClusterScoped
			resources = append(resources, resource)
		}
	}
	return resources
}

func guess(kind schema.GroupVersionKind) *kube.Resource {
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	return &kube.Resource{Group: kind.Group, Version: kind.Version, Kind: kind.Kind, Plural: plural.Resource, Namespaced: true, HasStatus: true}
}

func groupKindOf(resource *kube.Resource) schema.GroupKind {
	return schema.GroupKind{Group: resource.Group, Kind: resource.Kind}
}
