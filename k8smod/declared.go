package k8smod

import (
	"context"
	"slices"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/engine/control"
	"kite/internal/kube"
	"kite/internal/values/object"
	"kite/runtime"
)

// In kite's own tests, the client compares each request with what this file declares. See [kube.Auditing].

// declareCall returns a context whose requests must be among the Uses of the call's builtin.
func declareCall(ctx context.Context, client *kube.Client, c *runtime.Call) context.Context {
	if !kube.Auditing() {
		return ctx
	}
	var rights []kube.Right
	for _, use := range c.Uses() {
		for _, kind := range kindsOf(c, use) {
			rights = append(rights, kube.Right{Kind: kind, Subresource: use.Subresource, Verbs: use.Verbs})
			if res, err := client.Known(kind); err == nil && res.Is("", "pods") && use.PodSubresource != "" {
				rights[len(rights)-1].Subresource = use.PodSubresource
			}
		}
	}
	return client.Declare(ctx, c.Builtin.Name, rights)
}

func kindsOf(c *runtime.Call, use runtime.Use) (kinds []string) {
	if use.Param == "" {
		return []string{use.Resource}
	}
	value := c.Value(use.Param)
	if kind, isText := value.(starlark.String); isText && !use.Manifests {
		return []string{string(kind)}
	}
	if value == nil {
		return nil
	}
	// The builtin reports a failure.
	one, _ := object.KeptJSON(value)
	manifests := []string{one}
	if use.Manifests {
		manifests, _ = Manifests(value)
	}
	for _, text := range manifests {
		version, _ := schema.ParseGroupVersion(gjson.Get(text, "apiVersion").Str)
		kind := gjson.Get(text, "kind").Str
		if !version.Empty() {
			kind = version.Group + "/" + version.Version + "/" + kind
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

// declareController declares the needs of a spec. Any controller may meet the children
// of an earlier version of its script, so each counts as a parent.
func declareController(client *kube.Client, spec control.Spec) {
	if !kube.Auditing() {
		return
	}
	for _, primary := range possibleResources(client, spec.Kind) {
		var rights []kube.Right
		for _, need := range slices.Concat(spec.Needs(primary), spec.NeedsForStatus(primary), spec.NeedsAsParent(primary)) {
			rights = append(rights, need.Right)
		}
		client.DeclareController(spec.Name, rights, func(kind string) kube.Right { return spec.NeedsForChild(primary, kind).Right })
	}
}

// declareNeeds declares those of a service that has no children.
func declareNeeds(client *kube.Client, name string, needs []control.Need) {
	var rights []kube.Right
	for _, need := range needs {
		rights = append(rights, need.Right)
	}
	client.DeclareController(name, rights, func(string) kube.Right { return kube.Right{} })
}

// possibleResources allows for a custom kind that is installed later, with either scope.
func possibleResources(client *kube.Client, kind string) []*kube.Resource {
	if known, err := client.Known(kind); err == nil && !known.Custom() {
		return []*kube.Resource{known}
	}
	return []*kube.Resource{{Group: "example.com", HasStatus: true, Namespaced: true}, {Group: "example.com", HasStatus: true}}
}
