package main

import (
	"context"
	_ "embed"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"
)

//go:embed site-crd.yaml
var siteCRD []byte

const siteImage = "example.com/shop:2.4.1"

func siteName(i int) string    { return fmt.Sprintf("site-%06d", i) }
func siteReplicas(i int) int32 { return int32(1 + i%5) }

func (c *cluster) sites() dynamic.ResourceInterface {
	return c.dynamic.Resource(schema.GroupVersionResource{Group: "bench.kite.test", Version: "v1", Resource: "sites"}).Namespace(namespace)
}

// withSites gives use a new cluster that has count Sites.
func (b *bench) withSites(ctx context.Context, count int, use func(*cluster) error, featureGates ...string) error {
	return b.withCluster(ctx, func(c *cluster) error {
		crd := new(unstructured.Unstructured)
		if err := yaml.Unmarshal(siteCRD, crd); err != nil {
			return err
		}
		crds := c.dynamic.Resource(crd.GroupVersionKind().GroupVersion().WithResource("customresourcedefinitions"))
		if _, err := crds.Create(ctx, crd, metav1.CreateOptions{}); err != nil {
			return err
		}
		err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			_, err := c.sites().List(ctx, metav1.ListOptions{})
			return err == nil, nil
		})
		if err != nil {
			return fmt.Errorf("the server does not serve Sites: %w", err)
		}
		if err := c.createSites(ctx, 0, count); err != nil {
			return err
		}
		return use(c)
	}, featureGates...)
}

func (c *cluster) createSites(ctx context.Context, from, to int) error {
	return inParallel(ctx, from, to, func(ctx context.Context, i int) error {
		_, err := c.sites().Create(ctx, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "bench.kite.test/v1", "kind": "Site",
			"metadata": map[string]any{"name": siteName(i)},
			"spec":     map[string]any{"image": siteImage, "replicas": siteReplicas(i)},
		}}, metav1.CreateOptions{})
		return err
	})
}

// readiness returns the status of a Site's Ready condition, or "".
func readiness(site *unstructured.Unstructured) string {
	conditions, _, _ := unstructured.NestedSlice(site.Object, "status", "conditions")
	for _, entry := range conditions {
		if condition, _ := entry.(map[string]any); condition["type"] == "Ready" {
			return fmt.Sprint(condition["status"])
		}
	}
	return ""
}

// hasStatus reports whether a Site has the status that the operators owe it. No Pod
// runs here, so it is not ready.
func hasStatus(site *unstructured.Unstructured) bool {
	url, _, _ := unstructured.NestedString(site.Object, "status", "url")
	return url == "http://"+site.GetName()+"."+namespace+".svc" && readiness(site) == "False"
}
