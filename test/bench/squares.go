package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// squares measures the changes whose cost could grow with the square of a number. Each sample has that CPU time as "change".
func (b *bench) squares(ctx context.Context) error {
	for _, st := range b.stages(1000) {
		err := b.withSites(ctx, 1, func(c *cluster) error {
			return b.compare("children-"+st.name, kiteAlone, func(side) (sample, error) { return b.readyChildren(ctx, c, st.size) })
		})
		if err != nil {
			return err
		}
		err = b.withSites(ctx, st.size, func(c *cluster) error {
			if err := c.createConfigMaps(ctx, st.size); err != nil {
				return err
			}
			return b.compare("listers-"+st.name, kiteAlone, func(side) (sample, error) { return b.editListed(ctx, c, st.size) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// readyChildren makes the Deployments of one parent ready, one after the other, and then unready again for the next round.
func (b *bench) readyChildren(ctx context.Context, c *cluster, count int) (sample, error) {
	changes, err := follow(ctx, c.sites(), "")
	if err != nil {
		return nil, err
	}
	defer changes.Stop()
	setReady := func(ctx context.Context, i, replicas int) error {
		status := fmt.Appendf(nil, `{"status":{"observedGeneration":1,"replicas":1,"updatedReplicas":1,"readyReplicas":%[1]d,"availableReplicas":%[1]d,`+
			`"conditions":[{"type":"Available","status":"True"},{"type":"Progressing","status":"True","reason":"NewReplicaSetAvailable"}]}}`, replicas)
		_, err := c.AppsV1().Deployments(namespace).Patch(ctx, "web-"+strconv.Itoa(i), types.MergePatchType, status, metav1.PatchOptions{}, "status")
		return err
	}
	parentIs := func(ctx context.Context, status string) error {
		return until(ctx, changes, 1, func(site *unstructured.Unstructured) bool { return readiness(site) == status })
	}
	s, err := b.measure(ctx, c, kite, "brood", func(ctx context.Context, p *process) (sample, error) {
		if err := parentIs(ctx, "False"); err != nil {
			return nil, err
		}
		if err := c.settle(ctx); err != nil {
			return nil, err
		}
		cpu, err := p.cpuFor(func() error {
			for i := range count {
				if err := setReady(ctx, i, 1); err != nil {
					return err
				}
			}
			return parentIs(ctx, "True")
		})
		return sample{"size": float64(count), "change": cpu}, err
	}, fmt.Sprint("--var=children=", count))
	if err != nil {
		return nil, err
	}
	return s, inParallel(ctx, 0, count, func(ctx context.Context, i int) error { return setReady(ctx, i, 0) })
}

func (c *cluster) createConfigMaps(ctx context.Context, count int) error {
	return inParallel(ctx, 0, count, func(ctx context.Context, i int) error {
		config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("config-%06d", i)}, Data: map[string]string{"value": "old"}}
		_, err := c.CoreV1().ConfigMaps(namespace).Create(ctx, config, metav1.CreateOptions{})
		return err
	})
}

// editListed changes the first of the ConfigMaps that each Site lists, and at the end changes it back.
func (b *bench) editListed(ctx context.Context, c *cluster, count int) (sample, error) {
	set := func(ctx context.Context, value string) error {
		patch := fmt.Appendf(nil, `{"data":{"value":%q}}`, value)
		_, err := c.CoreV1().ConfigMaps(namespace).Patch(ctx, "config-000000", types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	}
	lines := func(value string) func(int) string {
		return func(i int) string { return fmt.Sprint(siteName(i), " ", count, " ", value) }
	}
	s, err := b.measure(ctx, c, kite, "lister", func(ctx context.Context, p *process) (sample, error) {
		if err := p.expect(ctx, count, lines("old")); err != nil {
			return nil, err
		}
		// The check of the script's fields begins a second after the start, and is no cost of the edit.
		if err := errors.Join(c.settle(ctx), c.settle(ctx)); err != nil {
			return nil, err
		}
		cpu, err := p.cpuFor(func() error {
			if err := set(ctx, "new"); err != nil {
				return err
			}
			return p.prints(ctx, count, lines("new"))
		})
		return sample{"size": float64(count), "change": cpu}, err
	})
	if err != nil {
		return nil, err
	}
	return s, set(ctx, "old")
}
