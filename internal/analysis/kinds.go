package analysis

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

//go:embed kinds.txt
var kindsTable string

var builtInKinds = sync.OnceValue(func() (catalog kube.Catalog) {
	for line := range strings.Lines(kindsTable) {
		if words := strings.Fields(line); words[0] != "#" {
			version, _ := schema.ParseGroupVersion(words[0])
			catalog = append(catalog, &kube.Resource{
				Group: version.Group, Version: version.Version, Plural: words[1], Kind: words[2], ShortNames: words[4:],
				Namespaced: strings.HasPrefix(words[3], "namespaced"), HasStatus: strings.HasSuffix(words[3], ",status"),
			})
		}
	}
	return catalog
})

// KartaKinds returns the resources that Karta's built-in definitions name. It reads all of those.
func KartaKinds() kube.Catalog {
	return slices.Concat(kindsOfCRD(karta.CRD()), live.BuiltInWorkloads(), live.BuiltInLinks(), live.BuiltInReferences())
}

const crdKind = "CustomResourceDefinition"

// kindsOfCRD also counts the versions that are not served, since RBAC knows no versions.
func kindsOfCRD(crd string) kube.Catalog {
	for i := range gjson.Get(crd, "spec.versions.#").Int() {
		crd = rawjson.Set(crd, fmt.Sprintf("spec.versions.%d.served", i), "true")
	}
	return kube.ResourcesOf(kube.Parse(crd))
}

// A resolver finds the resource that a script's spelling of a kind names.
type resolver struct {
	offline kube.Catalog
	// cluster is asked only about what offline lacks.
	cluster func() (kube.Catalog, error)
	note    func(format string, args ...any)
}

func newResolver(crds []string, cluster func() (kube.Catalog, error), note func(string, ...any)) *resolver {
	if cluster == nil {
		cluster = func() (kube.Catalog, error) { return nil, kube.ErrNoCluster }
	}
	r := &resolver{offline: slices.Clone(builtInKinds()), cluster: sync.OnceValues(cluster), note: note}
	for _, crd := range crds {
		r.offline = append(r.offline, kindsOfCRD(crd)...)
	}
	r.offline = append(r.offline, KartaKinds()...)
	return r
}

func (r *resolver) resolve(kind string) (*kube.Resource, error) {
	readings, err := kube.ParseKind(kind)
	if err != nil {
		return nil, err
	}
	res, unknown := find(r.offline, kind, readings)
	if unknown == nil {
		return res, nil
	}
	served, unreachable := r.cluster()
	if res, err := find(served, kind, readings); err == nil {
		r.note("%s is described by the current cluster; pass its CRD with --resource to get the same output everywhere", res)
		return res, nil
	}
	if res := assume(readings); res != nil {
		r.note("no CRD for %q: assuming the namespaced resource %s with a status subresource; pass the CRD with --resource if that is wrong", kind, res)
		return res, nil
	}
	message := strings.Replace(unknown.Error(), "the cluster has no kind", "unknown kind", 1) +
		`; pass its CRD with --resource, or name it in full, as in "widgets.example.com"`
	if unreachable != nil && !errors.Is(unreachable, kube.ErrNoCluster) {
		message += fmt.Sprintf(" (the cluster could not be asked: %v)", unreachable)
	}
	return nil, errors.New(message)
}

// checkServed returns an error for a kind of one of the CRDs, at a version that it does not serve.
func (r *resolver) checkServed(kind string, crds []string) error {
	res, _ := r.resolve(kind) // an unknown kind is reported with the rules
	for _, crd := range crds {
		if res == nil || gjson.Get(crd, "metadata.name").Str != res.String() {
			continue
		}
		served := kube.Catalog(kube.ResourcesOf(kube.Parse(crd)))
		if _, err := served.Find(kind); err != nil && len(served) > 0 {
			return fmt.Errorf("%q would never start, since its CRD serves only %s", kind, gjson.Get(crd, "spec.versions.#(served==true)#.name").Raw)
		}
	}
	return nil
}

// same reports whether two spellings are sure to name one resource.
func (r *resolver) same(a, b string) bool {
	first, _ := r.offline.Find(a)
	second, _ := r.offline.Find(b)
	return a == b || sameResource(first, second)
}

// find is [kube.Catalog.Find] at any version, since RBAC knows none.
func find(catalog kube.Catalog, kind string, readings []kube.KindName) (*kube.Resource, error) {
	res, err := catalog.Find(kind)
	if last := readings[len(readings)-1]; err != nil && hasVersion(last) {
		if res, err := catalog.Find(cmp.Or(last.Group, "core") + "/" + last.Name); err == nil {
			return res, nil
		}
	}
	return res, err
}

func hasVersion(reading kube.KindName) bool {
	return len(reading.Version) > 1 && reading.Version[0] == 'v' && '0' <= reading.Version[1] && reading.Version[1] <= '9'
}

// assume makes a resource of a fully qualified name, or returns nil. In a group
// of Kubernetes without a dot, an unknown name can only be a mistake.
func assume(readings []kube.KindName) *kube.Resource {
	name := readings[0]
	if last := readings[len(readings)-1]; hasVersion(last) {
		name = last
	}
	if !strings.Contains(name.Group, ".") {
		return nil
	}
	res := &kube.Resource{Group: name.Group, Version: name.Version, Kind: name.Name, Plural: name.Name, Namespaced: true, HasStatus: true}
	if lower := strings.ToLower(name.Name); lower != name.Name || !strings.HasSuffix(lower, "s") {
		plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: name.Name})
		res.Plural = plural.Resource
		// That function makes "gatewaies" of Gateway.
		if stem, ok := strings.CutSuffix(lower, "y"); ok && strings.TrimRight(stem, "aeiou") != stem {
			res.Plural = lower + "s"
		}
	}
	return res
}
