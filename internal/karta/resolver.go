package karta

import (
	"context"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Resolver finds the objects that a workload refers to: resource claims and
// their templates, runtimes, autoscalers. Objects are JSON. The namespace is ""
// for a cluster-scoped kind, and for a workload that names none.
//
// Any served version of the kind will do. An error does not fail the reading of
// a workload: it becomes one of its gaps.
type Resolver interface {
	// Get returns "" and no error if the object or its kind does not exist.
	Get(ctx context.Context, kind schema.GroupVersionKind, namespace, name string) (string, error)
	// List returns nothing and no error if the kind does not exist.
	List(ctx context.Context, kind schema.GroupVersionKind, namespace string) ([]string, error)
}

// ReferencedKind is a kind that a Resolver may be asked for.
type ReferencedKind struct {
	Kind     schema.GroupVersionKind
	Resource string // the plural
	// ClusterScoped kinds are looked up with no namespace.
	ClusterScoped bool
	// Listed says that List is called, and not only Get.
	Listed bool
}

// The kinds that are looked up whatever the definition: the first two by Devices,
// Gaps and PodDevices, the last by Gaps.
var (
	ClaimKind         = ReferencedKind{Kind: claimVersion.WithKind("ResourceClaim"), Resource: "resourceclaims"}
	ClaimTemplateKind = ReferencedKind{Kind: claimVersion.WithKind("ResourceClaimTemplate"), Resource: "resourceclaimtemplates"}
	AutoscalerKind    = ReferencedKind{
		Kind:     schema.GroupVersionKind{Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscaler"},
		Resource: "horizontalpodautoscalers", Listed: true,
	}

	claimVersion = schema.GroupVersion{Group: "resource.k8s.io", Version: "v1"}
)

// Objects is a Resolver over objects given as JSON, such as those of one file.
// Where an object or the workload names no namespace, any namespace fits, since
// both would be applied to the same one.
type Objects []string

// Get prefers an object whose namespace is exactly the one asked for.
func (o Objects) Get(ctx context.Context, kind schema.GroupVersionKind, namespace, name string) (string, error) {
	candidates, err := o.List(ctx, kind, namespace)
	found := ""
	for _, object := range candidates {
		if gjson.Get(object, "metadata.name").Str != name {
			continue
		}
		if found == "" || gjson.Get(object, "metadata.namespace").Str == namespace {
			found = object
		}
	}
	return found, err
}

// List returns the objects of the kind's group and name, in any version.
func (o Objects) List(_ context.Context, kind schema.GroupVersionKind, namespace string) (found []string, _ error) {
	for _, object := range o {
		own, _ := KindOf(object) // an object without a kind matches none
		if own.GroupKind() != kind.GroupKind() {
			continue
		}
		if own := gjson.Get(object, "metadata.namespace").Str; own == namespace || own == "" || namespace == "" {
			found = append(found, object)
		}
	}
	return found, nil
}
