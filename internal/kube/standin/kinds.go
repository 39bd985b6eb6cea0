package standin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/json"

	"kite/internal/base/jsontree"
	"kite/internal/crd"
	"kite/internal/kube"
)

// A customKind is one version of a kind that is not built in.
type customKind struct {
	*kube.Resource
	// definition is "" for a kind that is only assumed.
	definition crd.Definition
}

// version returns the kind's entry in its CRD's list of versions.
func (k customKind) version() gjson.Result {
	return gjson.Get(string(k.definition), `spec.versions.#(name=="`+k.Version+`")`)
}

// Catalog implements [kube.StandIn].
func (c *Cluster) Catalog() kube.Catalog {
	c.mu.Lock()
	defer c.mu.Unlock()
	catalog := slices.Clone(c.config.BuiltIn)
	for _, kind := range c.custom {
		catalog = append(catalog, kind.Resource)
	}
	return catalog
}

// Offer makes sure that the cluster has a kind. It assumes a custom one that no CRD has described.
func (c *Cluster) Offer(ctx context.Context, kind string) error {
	_, err := c.Client.Resolve(ctx, kind)
	if err == nil {
		return nil
	}
	res := c.config.Assume(kind)
	if res == nil || res.Version == "" || !res.Custom() {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.ContainsFunc(c.custom, func(known customKind) bool { return known.definition != "" && known.Is(res.Group, res.Plural) }) {
		return err // its CRD lacks this version
	}
	c.custom = append(c.custom, customKind{Resource: res})
	return nil
}

func (c *Cluster) installLocked(definition *kube.Object) {
	c.custom = slices.DeleteFunc(c.custom, func(kind customKind) bool {
		return kind.Group == definition.Get("spec.group").Str && kind.Kind == definition.Get("spec.names.kind").Str
	})
	served := kube.ResourcesOf(definition)
	// The server prefers the most mature version.
	slices.SortFunc(served, func(a, b *kube.Resource) int { return version.CompareKubeAwareVersionStrings(b.Version, a.Version) })
	for _, res := range served {
		c.custom = append(c.custom, customKind{res, crd.Definition(definition.JSON)})
	}
}

func (c *Cluster) customKindLocked(res *kube.Resource) customKind {
	for _, kind := range c.custom {
		if kind.Is(res.Group, res.Plural) && kind.Version == res.Version {
			return kind
		}
	}
	return customKind{Resource: res}
}

// fitLocked returns an object as the server would store it. Where the server would
// drop an unknown field with a warning, this is an error: a test is there to find it.
func (c *Cluster) fitLocked(res *kube.Resource, text string, given extent) (string, error) {
	text, err := res.AsBuiltIn(text)
	if err != nil {
		return "", err
	}
	if err := checkMetadata(res, text); err != nil {
		return "", err
	}
	kind := c.customKindLocked(res)
	described, found := kind.definition.Version(res.Version)
	if !found {
		return text, nil
	}
	tree, err := jsontree.DecodeMap(text)
	if err != nil {
		return "", err
	}
	kept, misfits := described.Fit(tree)
	if len(misfits) > 0 {
		return "", errors.New(strings.Join(misfits, "; "))
	}
	schema := kind.version().Get("schema.openAPIV3Schema")
	text = kube.WithDefaults(jsontree.Encode(kept), schema)
	return text, checkRules(text, schema.Raw, given)
}

func checkMetadata(res *kube.Resource, text string) error {
	var metadata metav1.ObjectMeta
	unknownFields, err := json.UnmarshalStrict([]byte(gjson.Get(text, "metadata").Raw), &metadata)
	if err := errors.Join(append(unknownFields, err)...); err != nil {
		return fmt.Errorf("metadata: %w", err)
	}
	// Other groups have rules of their own for names.
	checkName := func(string, bool) []string { return nil }
	if res.Is("", "services") || res.Is("", "namespaces") {
		checkName = validation.NameIsDNSLabel
	} else if res.Custom() || slices.Contains([]string{"", "apps", "batch"}, res.Group) {
		checkName = validation.NameIsDNSSubdomain
	}
	return validation.ValidateObjectMeta(&metadata, res.Namespaced, checkName, field.NewPath("metadata")).ToAggregate()
}
