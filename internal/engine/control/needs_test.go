package control_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"kite/internal/engine/control"
	"kite/internal/kube"
)

func TestNeeds(t *testing.T) {
	t.Parallel()
	pods := &kube.Resource{Plural: "pods", Namespaced: true, HasStatus: true}
	tenants := &kube.Resource{Group: "example.com", Plural: "tenants"}
	plain := control.Spec{Selection: control.Selection{Kind: "k", Namespaces: []string{"a"}}}
	finalizing, owning := plain, plain
	finalizing.Finalize = func(context.Context, *kube.Object) (time.Duration, error) { return 0, nil }
	owning.Owned = []string{"jobs"}

	const watch = "k/ [get list watch] [a]"
	for name, test := range map[string]struct {
		needs []control.Need
		want  []string
	}{
		"an observer writes nothing":    {plain.Needs(pods), []string{watch}},
		"a finalizer":                   {finalizing.Needs(pods), []string{watch, "k/ [patch] [a]", "events/ [create patch] [a]"}},
		"a parent with no namespace":    {owning.Needs(tenants), []string{watch, "jobs/ [list watch] []", "events/ [create patch] [default]"}},
		"a status subresource":          {plain.NeedsForStatus(pods), []string{"k/status [patch] [a]"}},
		"a status in the object":        {plain.NeedsForStatus(tenants), []string{"k/ [patch] [a]"}},
		"no Ready on a built-in parent": {plain.NeedsAsParent(pods), []string{"k/ [patch] [a]", "events/ [create patch] [a]"}},
	} {
		var got []string
		for _, need := range test.needs {
			got = append(got, fmt.Sprintf("%s/%s %v %v", need.Kind, need.Subresource, need.Verbs, need.Namespaces))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
