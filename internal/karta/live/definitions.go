// Package live joins the Karta engine to a cluster: the definitions stored there,
// saving a workload, and finding workloads and their pods.
package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/karta"
	"kite/internal/kube"
)

// kartas is known without discovery, so that it can be watched before it is installed.
var kartas = &kube.Resource{
	Group: karta.DefinitionKind.Group, Version: karta.DefinitionKind.Version,
	Kind: karta.DefinitionKind.Kind, Plural: karta.DefinitionResource.Resource,
}

// Spell gives a kind in the form that kube.Client resolves exactly.
func Spell(kind schema.GroupVersionKind) string {
	return kind.Group + "/" + kind.Version + "/" + kind.Kind
}

// unlessAbsent drops an error of reading Karta objects that only means that their
// CRD is not installed. RBAC is checked first, so a refusal can mean that too.
func unlessAbsent(client *kube.Client, err error) error {
	if err == nil || apierrors.IsNotFound(err) {
		return nil
	}
	if _, unknown := client.Known(Spell(karta.DefinitionKind)); unknown != nil && apierrors.IsForbidden(err) {
		return nil
	}
	return fmt.Errorf("reading the cluster's Karta definitions: %w", err)
}

func texts(objects []*kube.Object) []string {
	all := make([]string, len(objects))
	for i, object := range objects {
		all[i] = object.JSON
	}
	return all
}

// Load reads the cluster's definitions, if any, into the registry.
func Load(ctx context.Context, client *kube.Client, registry *karta.Registry) error {
	objects, err := client.List(ctx, kube.Query{Resource: kartas})
	registry.SetCluster(texts(objects))
	return unlessAbsent(client, err)
}

// A Watch keeps a registry in step with the cluster, until the client is closed.
type Watch struct {
	client   *kube.Client
	cache    *kube.Cache
	registry *karta.Registry
	changed  func([]schema.GroupVersionKind)

	mu      sync.Mutex
	objects []*kube.Object // as last given to the registry
}

// StartWatch calls changed, from any goroutine, with the kinds whose definition has changed.
func StartWatch(client *kube.Client, registry *karta.Registry, changed func([]schema.GroupVersionKind)) (*Watch, error) {
	cache, err := client.Watch(kube.Query{Resource: kartas})
	if err != nil {
		return nil, err
	}
	w := &Watch{client: client, cache: cache, registry: registry, changed: changed}
	// What fails here fails again, and is reported, in the next Sync.
	cache.Subscribe(func(kube.Change) { _ = w.refresh(context.Background()) })
	return w, nil
}

// Sync returns once the registry has the first list and this process's own writes.
func (w *Watch) Sync(ctx context.Context) error {
	if err := unlessAbsent(w.client, w.cache.WaitSynced(ctx)); err != nil {
		return err
	}
	return w.refresh(ctx)
}

func (w *Watch) refresh(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	objects, err := w.cache.List(ctx, "")
	if err != nil || slices.Equal(objects, w.objects) {
		return err
	}
	w.objects = objects
	if kinds := w.registry.SetCluster(texts(objects)); len(kinds) > 0 {
		w.changed(kinds)
	}
	return nil
}

// Definitions finds the definition of a kind, as [karta.Registry] does.
type Definitions interface {
	Lookup(schema.GroupVersionKind) (*karta.Definition, error)
}

// Preferring lays some definitions over others.
type Preferring struct {
	Preferred []*karta.Definition
	Others    Definitions
}

// Lookup implements [Definitions].
func (p Preferring) Lookup(kind schema.GroupVersionKind) (*karta.Definition, error) {
	if i := slices.IndexFunc(p.Preferred, func(given *karta.Definition) bool { return given.Kind == kind }); i >= 0 {
		return p.Preferred[i], nil
	}
	return p.Others.Lookup(kind)
}

// Find returns the kind that a user's spelling names. If the preferred version
// has no definition, another served one is taken.
func Find(ctx context.Context, client *kube.Client, definitions Definitions, kind string) (Kind, error) {
	named, err := client.Resolve(ctx, kind)
	if err != nil {
		return Kind{}, err
	}
	var missing error
	for _, resource := range append([]*kube.Resource{named}, client.Catalog()...) {
		if !resource.Is(named.Group, named.Plural) {
			continue
		}
		definition, err := definitions.Lookup(resource.GroupVersionKind())
		if !errors.Is(err, karta.ErrNoDefinition) {
			return Kind{Resource: resource, Definition: definition}, err
		}
		if missing == nil {
			missing = err
		}
	}
	return Kind{}, missing
}

// FindAll is Find for spellings with commas between them. It returns the kinds that it found, beside the errors of the others.
func FindAll(ctx context.Context, client *kube.Client, definitions Definitions, spellings string) (kinds []Kind, missed error) {
	for spelling := range strings.SplitSeq(spellings, ",") {
		if kind, err := Find(ctx, client, definitions, strings.TrimSpace(spelling)); err != nil {
			missed = errors.Join(missed, err)
		} else {
			kinds = append(kinds, kind)
		}
	}
	return kinds, missed
}
