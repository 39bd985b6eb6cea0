package main

import (
	"context"
	_ "embed"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

//go:embed pod.yaml
var podYAML []byte

func podName(i int) string      { return fmt.Sprintf("shop-%06d", i) }
func nodeName(i int) string     { return fmt.Sprintf("node-%d", i%200) }
func sidecarImage(i int) string { return fmt.Sprintf("example.com/proxy:1.%d", i%7) }

func podLine(i int) string {
	return fmt.Sprintf("%s %s %s %s", podName(i), nodeName(i), sidecarImage(i), corev1.PodRunning)
}

// pods has each controller read three fields of every Pod, in a cluster that grows.
// With one Pod, that measures start-up.
func (b *bench) pods(ctx context.Context) error {
	return b.podStages(ctx, stage{"one", 1, both}, stage{"tenth", b.size(1000), kiteAlone},
		stage{"full", b.size(10_000), []side{peer, kite, trimmingPeer}})
}

// podLimit does the same with as many Pods as Kubernetes supports.
func (b *bench) podLimit(ctx context.Context) error {
	return b.podStages(ctx, stage{"full", b.size(150_000), kiteAlone})
}

func (b *bench) podStages(ctx context.Context, stages ...stage) error {
	return b.withCluster(ctx, func(c *cluster) error {
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}
		if _, err := c.CoreV1().ServiceAccounts(namespace).Create(ctx, account, metav1.CreateOptions{}); err != nil {
			return err
		}
		existing := 0
		for _, st := range stages {
			if err := c.createPods(ctx, existing, st.size); err != nil {
				return err
			}
			existing = st.size
			err := b.compare(st.name, st.sides, func(who side) (sample, error) {
				return b.measure(ctx, c, who, "pods", func(ctx context.Context, p *process) (sample, error) {
					err := p.prints(ctx, st.size, podLine)
					return p.finished(st.size), err
				})
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// createPods writes each Pod twice, as its owner and its kubelet would.
func (c *cluster) createPods(ctx context.Context, from, to int) error {
	var template corev1.Pod
	if err := yaml.UnmarshalStrict(podYAML, &template); err != nil {
		return err
	}
	pods := c.CoreV1().Pods(namespace)
	return inParallel(ctx, from, to, func(ctx context.Context, i int) error {
		pod := template.DeepCopy()
		pod.Name, pod.Spec.NodeName, pod.Spec.Containers[1].Image = podName(i), nodeName(i), sidecarImage(i)
		pod, err := pods.Create(ctx, pod, metav1.CreateOptions{FieldManager: "kube-controller-manager"})
		if err != nil {
			return err
		}
		pod.Status = *template.Status.DeepCopy()
		_, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{FieldManager: "kubelet"})
		return err
	})
}
