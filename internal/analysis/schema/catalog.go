package schema

import (
	"reflect"
	"slices"
	"sync"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apischema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"

	"kite/internal/kube"
)

// A Kind is a resource, and the type of its objects.
type Kind struct {
	*kube.Resource
	// Type is nil if no schema is known.
	Type *Type
}

// A Catalog finds kinds. It converts a schema when it is first asked for, and keeps it.
// It is safe for concurrent use.
type Catalog struct {
	// sources are in order of preference.
	sources []*source
	builtIn *builtIn
}

// A source is one place that schemas come from.
type source struct {
	resources func() kube.Catalog
	// convert returns nil for a resource without a schema.
	convert  func(*kube.Resource) *Type
	isRemote bool
	// namesOnly says that it has no schemas, and that its resources are costly to list.
	namesOnly bool

	mu    sync.Mutex
	kinds map[apischema.GroupVersionKind]*Kind
}

func (s *source) kind(res *kube.Resource) *Kind {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := res.GroupVersionKind()
	if s.kinds[key] == nil {
		s.kinds[key] = &Kind{res, s.convert(res)}
	}
	return s.kinds[key]
}

// builtIn holds the Go types that have been converted.
type builtIn struct {
	mu        sync.Mutex
	types     goTypes
	anyObject *Type
}

// New returns a catalog of resources, with schemas for those that are Kubernetes's own.
func New(resources kube.Catalog) *Catalog {
	c := &Catalog{builtIn: &builtIn{types: goTypes{}}}
	header := c.GoType(reflect.TypeFor[metav1.PartialObjectMetadata]())
	c.builtIn.anyObject = &Type{Form: Object, Fields: header.Fields, Open: true}
	all := slices.Concat(resources, otherVersions(resources))
	return c.with(func() kube.Catalog { return all }, c.ofGoType)
}

// otherVersions returns the resources at the stable versions that are not preferred, such as autoscaling/v1.
func otherVersions(resources kube.Catalog) (others kube.Catalog) {
	for _, res := range resources {
		other := *res
		if other.Version = "v1"; res.Version != other.Version && scheme.Scheme.Recognizes(other.GroupVersionKind()) {
			others = append(others, &other)
		}
	}
	return others
}

func (c *Catalog) with(resources func() kube.Catalog, convert func(*kube.Resource) *Type) *Catalog {
	first := &source{resources: resources, convert: convert, kinds: map[apischema.GroupVersionKind]*Kind{}}
	return &Catalog{sources: append([]*source{first}, c.sources...), builtIn: c.builtIn}
}

// GoType returns the type of the JSON that one of Kubernetes's Go types is written as.
func (c *Catalog) GoType(t reflect.Type) *Type {
	c.builtIn.mu.Lock()
	defer c.builtIn.mu.Unlock()
	return c.builtIn.types.convert(t)
}

// AnyObject is the type of an object of any kind: it has apiVersion, kind and metadata, and is open.
func (c *Catalog) AnyObject() *Type { return c.builtIn.anyObject }

func (c *Catalog) ofGoType(res *kube.Resource) *Type {
	if t, known := scheme.Scheme.AllKnownTypes()[res.GroupVersionKind()]; known {
		return c.GoType(t)
	}
	return nil
}

// WithCRDs returns a catalog that prefers the kinds of some CustomResourceDefinitions, given as JSON.
func (c *Catalog) WithCRDs(crds ...string) *Catalog {
	var resources kube.Catalog
	schemas := map[*kube.Resource]gjson.Result{}
	for _, crd := range slices.Backward(crds) {
		served := kube.ResourcesOf(kube.Parse(crd))
		// The server prefers the highest version.
		slices.SortFunc(served, func(a, b *kube.Resource) int { return version.CompareKubeAwareVersionStrings(b.Version, a.Version) })
		for _, res := range served {
			versions := gjson.Get(crd, "spec.versions").Array()
			i := slices.IndexFunc(versions, func(v gjson.Result) bool { return v.Get("name").Str == res.Version })
			schemas[res] = versions[i].Get("schema.openAPIV3Schema")
		}
		resources = append(resources, served...)
	}
	return c.with(func() kube.Catalog { return resources }, func(res *kube.Resource) *Type {
		if !schemas[res].Exists() {
			return nil
		}
		return newDocument(nil, c.AnyObject()).root(schemas[res], res.Kind)
	})
}

// WithNames returns a catalog that also knows some kinds by name. It asks for them only if the others will not do.
func (c *Catalog) WithNames(resources func() kube.Catalog) *Catalog {
	last := &source{resources: sync.OnceValue(resources), namesOnly: true}
	return &Catalog{sources: append(slices.Clip(c.sources), last), builtIn: c.builtIn}
}

// WithoutNames returns a catalog of the sources that can have schemas.
func (c *Catalog) WithoutNames() *Catalog {
	return &Catalog{sources: slices.DeleteFunc(slices.Clone(c.sources), func(s *source) bool { return s.namesOnly }), builtIn: c.builtIn}
}

// A Cluster tells what a server offers. It deals with its own failures, and then returns nothing.
type Cluster interface {
	Resources() kube.Catalog
	// Schemas is [kube.Client.Schemas].
	Schemas(*kube.Resource) map[string]gjson.Result
}

// WithCluster returns a catalog that prefers a cluster's schemas. The cluster is not asked until a kind is.
func (c *Catalog) WithCluster(cluster Cluster) *Catalog {
	documents := map[string]*document{} // guarded by the source's lock
	extended := c.with(sync.OnceValue(cluster.Resources), func(res *kube.Resource) *Type {
		if documents[res.APIVersion()] == nil {
			documents[res.APIVersion()] = newDocument(cluster.Schemas(res), c.AnyObject())
		}
		published := documents[res.APIVersion()].kind(res)
		if known := c.ofGoType(res); published != nil && known != nil {
			copyPresence(published, known, map[*Type]bool{})
		}
		return published
	})
	extended.sources[0].isRemote = true
	return extended
}

// WithoutCluster returns a catalog of the other sources.
func (c *Catalog) WithoutCluster() *Catalog {
	return &Catalog{sources: slices.DeleteFunc(slices.Clone(c.sources), func(s *source) bool { return s.isRemote }), builtIn: c.builtIn}
}

// HasCluster reports whether a cluster is among the sources.
func (c *Catalog) HasCluster() bool {
	return slices.ContainsFunc(c.sources, func(s *source) bool { return s.isRemote })
}

// Resources returns all that the catalog knows by name. One may come several times, from several sources.
func (c *Catalog) Resources() kube.Catalog {
	var all kube.Catalog
	for _, s := range c.sources {
		all = append(all, s.resources()...)
	}
	// As on a server, a bare name such as "services" means Kubernetes's own kind before a custom one.
	var own, custom kube.Catalog
	for _, res := range all {
		if res.Custom() {
			custom = append(custom, res)
		} else {
			own = append(own, res)
		}
	}
	return append(own, custom...)
}

// Find returns the kind that a script's spelling names; see [kube.ParseKind].
func (c *Catalog) Find(spelling string) (*Kind, error) {
	res, err := c.WithoutNames().Resources().Find(spelling)
	if err != nil {
		res, err = c.Resources().Find(spelling)
	}
	if err != nil {
		return nil, err
	}
	return c.Of(res), nil
}

// Of returns a resource's kind, from the first source that has a schema for it.
func (c *Catalog) Of(res *kube.Resource) *Kind {
	for _, s := range c.WithoutNames().sources {
		offered := s.resources()
		if i := slices.IndexFunc(offered, func(other *kube.Resource) bool { return other.GroupVersionKind() == res.GroupVersionKind() }); i >= 0 {
			if kind := s.kind(offered[i]); kind.Type != nil {
				return kind
			}
		}
	}
	return &Kind{Resource: res}
}
