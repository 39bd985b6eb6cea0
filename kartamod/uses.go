package kartamod

import (
	"slices"

	"go.starlark.net/starlark"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/kube"
	"kite/runtime"
)

// This file declares the module's requests, from which the generator derives a script's rights.
// It can know only the built-in definitions.

var (
	readsDefinitions = runtime.Use{Verbs: []string{"list", "watch"}, Resource: karta.DefinitionResource.GroupResource().String(), Incidental: true}
	watching         = &runtime.Condition{Param: "watch", Holds: func(v starlark.Value) bool { return v == starlark.True }}
)

// walks declares a verb on all that stands between a workload and its pods. param, if set, gives the namespace.
func walks(verb, param string) []runtime.Use {
	return []runtime.Use{{
		Verbs: []string{verb}, Param: param,
		Resource: "every defined kind", Resources: func(string) []string { return namesOf(live.BuiltInWorkloads()) },
	}, {
		Verbs: []string{verb}, Param: param, Incidental: true,
		Resource: "the kinds that those create", Resources: func(string) []string { return namesOf(live.BuiltInLinks()) },
	}}
}

func namesOf(resources kube.Catalog) (names []string) {
	for _, resource := range resources {
		names = append(names, resource.String())
	}
	return names
}

// A lookupScope says for which workloads a builtin resolves references.
type lookupScope struct {
	// param, if set, holds an object in their namespace. With ownKind it is the workload.
	param   string
	ownKind bool
}

// The attributes whose readers look something up.
var (
	needClaims   = []string{"gpus", "accelerators", "shared_claims", "gaps", "live"}
	needRuntimes = []string{"gpus", "accelerators", "shared_claims", "gaps", "error", "pods", "replicas", "requests", "total_requests"}
)

// resolves declares the lookups of references. A script runs without these rights too: a refusal becomes a gap.
func resolves(scope lookupScope) []runtime.Use {
	use := func(verb, words string, attributes []string, resources func(of string) []string) runtime.Use {
		return runtime.Use{Verbs: []string{verb}, Param: scope.param, Resource: words, Resources: resources, Incidental: true, ForAttributes: attributes}
	}
	return []runtime.Use{
		use("get", "resource claims and their templates", needClaims, always(karta.ClaimKind, karta.ClaimTemplateKind)),
		use("list", "autoscalers", []string{"gaps"}, always(karta.AutoscalerKind)),
		use("get", "the runtimes that workloads name", needRuntimes, scope.runtimes(false)),
		use("list", "the runtimes that operators choose among", needRuntimes, scope.runtimes(true)),
	}
}

// watched returns what watch=True adds to some uses.
func watched(uses []runtime.Use) (more []runtime.Use) {
	for _, use := range uses {
		use.Verbs, use.When = []string{"list", "watch"}, watching
		more = append(more, use)
	}
	return more
}

func always(kinds ...karta.ReferencedKind) func(string) []string {
	return func(string) []string { return live.Resources(kinds...) }
}

func (s lookupScope) runtimes(listed bool) func(of string) []string {
	return func(of string) []string {
		var kinds []karta.ReferencedKind
		for _, d := range karta.Catalog() {
			if !s.ownKind || of == "" || of == (schema.GroupResource{Group: d.Kind.Group, Resource: d.Resource}).String() {
				kinds = append(kinds, d.References()...)
			}
		}
		return live.Resources(slices.DeleteFunc(kinds, func(k karta.ReferencedKind) bool { return k.Listed != listed })...)
	}
}
