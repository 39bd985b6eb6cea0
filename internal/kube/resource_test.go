package kube

import "testing"

func TestCatalogFind(t *testing.T) {
	catalog := Catalog{
		{Version: "v1", Kind: "Pod", Plural: "pods", Singular: "pod", ShortNames: []string{"po"}},
		{Group: "apps", Version: "v1", Kind: "Deployment", Plural: "deployments", Singular: "deployment", ShortNames: []string{"deploy"}},
		{Group: "example.com", Version: "v2", Kind: "Deploy", Plural: "deploys", Singular: "deploy"},
		{Group: "example.com", Version: "v1", Kind: "Deploy", Plural: "deploys", Singular: "deploy"},
		{Group: "example.com", Version: "v2", Kind: "Pod", Plural: "pods", Singular: "pod"},
	}
	for kind, want := range map[string]string{
		"pods": "v1 pods", "Pod": "v1 pods", "PO": "v1 pods", "/v1/Pod": "v1 pods", "v1/pods": "v1 pods", "core/v1/Pod": "v1 pods", "pods.": "v1 pods",
		"pods.example.com":       "example.com/v2 pods",
		"apps/deployments":       "apps/v1 deployments",
		"apps/v1/Deployment":     "apps/v1 deployments",
		"deploy.apps":            "apps/v1 deployments",
		"deploy":                 "example.com/v2 deploys",
		"deploys.v1.example.com": "example.com/v1 deploys",
		"deploymnts":             `the cluster has no kind "deploymnts" (did you mean deployments?)`,
		"apps/v2/Deployment":     `the cluster has no kind "apps/v2/Deployment" (did you mean apps/v1/Deployment?)`,
		"pods,deploy":            `"pods,deploy" is not a kind; write it as in "deployments", "deployments.apps" or "apps/v1/Deployment"`,
	} {
		var got string
		if res, err := catalog.Find(kind); err != nil {
			got = err.Error()
		} else {
			got = res.APIVersion() + " " + res.Plural
		}
		if got != want {
			t.Errorf("Find(%q) = %s, want %s", kind, got, want)
		}
	}
}
