package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

// A layout is a way to run the traffic script.
type layout struct {
	stage            string
	replicas, shards int
}

// traffic counts the bytes that replicas receive while each Site changes once. It needs Kubernetes 1.36 or later.
func (b *bench) traffic(ctx context.Context) error {
	size := b.size(3000)
	run := func(layouts ...layout) func(*cluster) error {
		return func(c *cluster) error {
			for children := range 2 {
				if err := alternate(b.rounds, layouts, func(l layout) error { return b.trafficOf(ctx, c, l, size, children) }); err != nil {
					return err
				}
			}
			return nil
		}
	}
	if err := b.withSites(ctx, size, run(layout{"gate", 3, shardRanges}), "ShardedListAndWatch"); err != nil {
		return err
	}
	return b.withSites(ctx, size, run(layout{"no-gate", 3, shardRanges}, layout{"alone", 1, 0}))
}

func (b *bench) trafficOf(ctx context.Context, c *cluster, l layout, size, children int) error {
	command := []string{"traffic", fmt.Sprint("--var=children=", children), fmt.Sprint("--var=shards=", l.shards)}
	s, err := b.withReplicas(ctx, c, command, l.replicas, nil, func(ctx context.Context, all []replica) (sample, error) {
		kinds := 1 + children
		if _, err := awaitShares(ctx, all, kinds*max(1, l.shards), kinds*size); err != nil {
			return nil, err
		}
		if err := c.awaitURLs(ctx, children); err != nil {
			return nil, err
		}
		before, err := receivedBy(all)
		if err := errors.Join(err, c.changeImages(ctx, size), c.awaitURLs(ctx, children)); err != nil {
			return nil, err
		}
		received, err := receivedBy(all)
		for i := range received {
			received[i] -= before[i]
		}
		return sample{"size": float64(size), "least": slices.Min(received), "most": slices.Max(received)}, err
	})
	if err == nil {
		b.record(fmt.Sprintf("%s-%d/kite", l.stage, children), s)
	}
	return err
}

// receivedBy returns the MiB that each replica has read so far. Once it has started, it reads only its connections.
func receivedBy(all []replica) (received []float64, err error) {
	for _, r := range all {
		var bytes float64
		text, readErr := procField(fmt.Sprintf("/proc/%d/io", r.cmd.Process.Pid), "rchar")
		_, scanErr := fmt.Sscan(text, &bytes)
		received, err = append(received, bytes/(1<<20)), errors.Join(err, readErr, scanErr)
	}
	return received, err
}

func (c *cluster) changeImages(ctx context.Context, size int) error {
	patch := fmt.Appendf(nil, `{"spec":{"image":"example.com/shop:%s"}}`, rand.Text()[:8])
	return inParallel(ctx, 0, size, func(ctx context.Context, i int) error {
		_, err := c.sites().Patch(ctx, siteName(i), types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

// awaitURLs returns when each Site has the status that the traffic script owes it.
func (c *cluster) awaitURLs(ctx context.Context, children int) error {
	isBehind := func(site unstructured.Unstructured) bool {
		image, _, _ := unstructured.NestedString(site.Object, "spec", "image")
		url, _, _ := unstructured.NestedString(site.Object, "status", "url")
		return url != fmt.Sprintf("%s/%d", image, children)
	}
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		sites, err := c.sites().List(ctx, metav1.ListOptions{})
		return err == nil && !slices.ContainsFunc(sites.Items, isBehind), err
	})
}
