package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// secret has kite give a Site one Secret: alone, and among unrelated ones.
func (b *bench) secret(ctx context.Context) error {
	return b.withSites(ctx, 0, func(c *cluster) error {
		for _, st := range []stage{{"alone", 0, kiteAlone}, {"crowded", b.size(5000), kiteAlone}} {
			err := inParallel(ctx, 0, st.size, func(ctx context.Context, i int) error {
				_, err := c.CoreV1().Secrets(namespace).Create(ctx, &corev1.Secret{
					ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("unrelated-%06d", i)},
					StringData: map[string]string{"key": strings.Repeat(rand.Text(), 80)},
				}, metav1.CreateOptions{})
				return err
			})
			if err != nil {
				return err
			}
			if err := b.compare(st.name, st.sides, func(side) (sample, error) { return b.ownSecret(ctx, c, st.size) }); err != nil {
				return err
			}
		}
		return nil
	})
}

// ownSecret leaves the cluster as it found it.
func (b *bench) ownSecret(ctx context.Context, c *cluster, unrelated int) (sample, error) {
	if err := c.createSites(ctx, 0, 1); err != nil {
		return nil, err
	}
	changes, err := follow(ctx, c.sites(), "")
	if err != nil {
		return nil, err
	}
	defer changes.Stop()
	s, err := b.measure(ctx, c, kite, "secret", func(ctx context.Context, p *process) (sample, error) {
		if err := until(ctx, changes, 1, func(site *unstructured.Unstructured) bool { return readiness(site) == "True" }); err != nil {
			return nil, err
		}
		return p.finished(unrelated), c.settle(ctx)
	})
	if err != nil {
		return nil, err
	}
	secrets := c.CoreV1().Secrets(namespace)
	owned, err := secrets.Get(ctx, siteName(0), metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if string(owned.Data["image"]) != siteImage || metav1.GetControllerOf(owned) == nil {
		return nil, fmt.Errorf("the Secret %s has the wrong data or no controller", owned.Name)
	}
	if err := secrets.Delete(ctx, owned.Name, metav1.DeleteOptions{}); err != nil {
		return nil, err
	}
	return s, c.sites().Delete(ctx, siteName(0), metav1.DeleteOptions{})
}

// workers times a handler that only computes, with one worker and with two.
func (b *bench) workers(ctx context.Context) error {
	const steps = 200_000
	size := b.size(200)
	lines := make([]string, size)
	for i := range lines {
		x := int(siteReplicas(i))
		for step := range steps {
			x = (x*31 + step) % 65521
		}
		lines[i] = fmt.Sprint(siteName(i), " ", x)
	}
	return b.withSites(ctx, size, func(c *cluster) error {
		return alternate(b.rounds, []string{"1", "2"}, func(workers string) error {
			s, err := b.measure(ctx, c, kite, "compute", func(ctx context.Context, p *process) (sample, error) {
				err := p.prints(ctx, size, func(i int) string { return lines[i] })
				return p.finished(size), err
			}, "--var=workers="+workers, fmt.Sprint("--var=steps=", steps))
			if err == nil {
				b.record(workers+"/kite", s)
			}
			return err
		})
	})
}
