package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// The controllers bring a Deployment from drifted replicas down to capped.
const (
	capped  = 3
	drifted = 10
)

func isCapped(d *appsv1.Deployment) bool { return *d.Spec.Replicas == capped }

func (c *cluster) createDeployment(ctx context.Context, name, role string, replicas int32) error {
	app := map[string]string{"app": name}
	_, err := c.AppsV1().Deployments(namespace).Create(ctx, &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"role": role}},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: app},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: app},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: siteImage}}},
			},
		},
	}, metav1.CreateOptions{})
	return err
}

func (c *cluster) drift(ctx context.Context, name string) (*appsv1.Deployment, error) {
	return c.AppsV1().Deployments(namespace).Patch(ctx, name, types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, drifted), metav1.PatchOptions{})
}

// backlog selects the Deployments that are drifted when a controller starts.
var backlog = metav1.ListOptions{LabelSelector: "role=backlog"}

// driftAll leaves a backlog of the given size, and watches it.
func (c *cluster) driftAll(ctx context.Context, size int) (watch.Interface, error) {
	deployments := c.AppsV1().Deployments(namespace)
	list, err := deployments.List(ctx, backlog)
	if err != nil {
		return nil, err
	}
	err = inParallel(ctx, 0, size, func(ctx context.Context, i int) (err error) {
		if i >= len(list.Items) {
			err = c.createDeployment(ctx, fmt.Sprintf("web-%06d", i), "backlog", drifted)
		} else if isCapped(&list.Items[i]) {
			_, err = c.drift(ctx, list.Items[i].Name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return follow(ctx, deployments, backlog.LabelSelector)
}

// countCapped asks the server how many Deployments of the backlog are corrected.
func (c *cluster) countCapped(ctx context.Context) (count int, _ error) {
	list, err := c.AppsV1().Deployments(namespace).List(ctx, backlog)
	if err != nil {
		return 0, err
	}
	for i := range list.Items {
		if isCapped(&list.Items[i]) {
			count++
		}
	}
	return count, nil
}

// patch has each controller correct drifted Deployments.
func (b *bench) patch(ctx context.Context) error {
	return b.withCluster(ctx, func(c *cluster) error {
		for _, st := range b.stages(1000) {
			if err := b.compare(st.name, st.sides, func(who side) (sample, error) { return b.patchOnce(ctx, c, who, st.size) }); err != nil {
				return err
			}
		}
		return nil
	})
}

func (b *bench) patchOnce(ctx context.Context, c *cluster, who side, size int) (sample, error) {
	changes, err := c.driftAll(ctx, size)
	if err != nil {
		return nil, err
	}
	defer changes.Stop()
	return b.measure(ctx, c, who, "cap", func(ctx context.Context, p *process) (sample, error) {
		if err := until(ctx, changes, size, isCapped); err != nil {
			return nil, err
		}
		s := p.finished(size)
		if err := c.settle(ctx); err != nil {
			return nil, err
		}
		count, err := c.countCapped(ctx)
		if err == nil && count != size {
			err = fmt.Errorf("%d of %d Deployments stayed corrected", count, size)
		}
		return s, err
	})
}

// The probes take turns, since kite slows down on one object that keeps being changed back.
const probeCount = 100

func probeName(i int) string { return fmt.Sprintf("probe-%02d", i%probeCount) }

// latency times one correction after another: with nothing else to do, and while
// the controller works through a backlog.
func (b *bench) latency(ctx context.Context) error {
	return b.withCluster(ctx, func(c *cluster) error {
		err := inParallel(ctx, 0, probeCount, func(ctx context.Context, i int) error {
			return c.createDeployment(ctx, probeName(i), "probe", capped)
		})
		if err != nil {
			return err
		}
		err = b.compare("idle", both, func(who side) (sample, error) {
			return b.measure(ctx, c, who, "cap", func(ctx context.Context, _ *process) (sample, error) {
				return c.timeCorrections(ctx, min(b.size(1000), 1000))
			})
		})
		if err != nil {
			return err
		}
		return b.compare("backlog", both, func(who side) (sample, error) { return b.behindBacklog(ctx, c, who) })
	})
}

func (b *bench) behindBacklog(ctx context.Context, c *cluster, who side) (sample, error) {
	size := b.size(10_000)
	changes, err := c.driftAll(ctx, size)
	if err != nil {
		return nil, err
	}
	defer changes.Stop()
	s, err := b.measure(ctx, c, who, "cap", func(ctx context.Context, _ *process) (sample, error) {
		if err := until(ctx, changes, 1, isCapped); err != nil {
			return nil, err
		}
		changes.Stop()
		return c.timeCorrections(ctx, b.size(100))
	})
	if err != nil {
		return nil, err
	}
	count, err := c.countCapped(ctx)
	if err == nil && count == size {
		err = errors.New("the backlog was gone before the last correction was timed")
	}
	s["backlog"], s["cleared"] = float64(size), float64(count)
	return s, err
}

// timeCorrections drifts one probe after another, and times each from the request
// to the watch event that shows its correction. One more, untimed, goes first.
func (c *cluster) timeCorrections(ctx context.Context, count int) (sample, error) {
	changes, err := follow(ctx, c.AppsV1().Deployments(namespace), "role=probe")
	if err != nil {
		return nil, err
	}
	defer changes.Stop()
	var times []float64
	for i := range count + 1 {
		began := time.Now()
		changed, err := c.drift(ctx, probeName(i))
		if err != nil {
			return nil, err
		}
		if err := until(ctx, changes, 1, func(d *appsv1.Deployment) bool {
			return d.Name == changed.Name && d.Generation > changed.Generation && isCapped(d)
		}); err != nil {
			return nil, err
		}
		times = append(times, time.Since(began).Seconds())
	}
	return sample{"size": float64(count), "p50": quantile(times[1:], 0.5), "p99": quantile(times[1:], 0.99)}, nil
}
