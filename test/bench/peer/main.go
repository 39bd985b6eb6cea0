// Command peer does the benchmark's jobs with controller-runtime, as a careful
// team would: typed objects, protobuf for built-in kinds, no managedFields in the
// cache, a label filter on children, server-side apply and no client rate limit.
//
// Its argument names the job, and KUBECONFIG the cluster.
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: peer pods|pods-trimmed|cap|operator|webhook")
	}
	if err := run(ctrl.SetupSignalHandler(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, job string) error {
	ctrl.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))
	cluster, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	cluster.QPS = -1
	scheme, kinds := runtime.NewScheme(), runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, addSites)
	if err := kinds.AddToScheme(scheme); err != nil {
		return err
	}
	if job == "webhook" {
		return serveWebhook(ctx, scheme)
	}
	caches := cache.Options{DefaultTransform: cache.TransformStripManagedFields()}
	if job == "operator" {
		ours := cache.ByObject{Label: labels.SelectorFromSet(childLabels)}
		caches.ByObject = map[client.Object]cache.ByObject{new(appsv1.Deployment): ours, new(corev1.Service): ours}
	}
	if job == "pods-trimmed" {
		caches.DefaultTransform = trimPod
	}
	manager, err := ctrl.NewManager(cluster, ctrl.Options{
		Scheme: scheme, Cache: caches,
		Metrics:    server.Options{BindAddress: "0"},
		Controller: config.Controller{MaxConcurrentReconciles: 8},
	})
	if err != nil {
		return err
	}

	c, controller := manager.GetClient(), ctrl.NewControllerManagedBy(manager)
	specChanges := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	switch job {
	case "pods", "pods-trimmed":
		err = controller.For(new(corev1.Pod)).Complete(reconcile.AsReconciler(c, podPrinter{}))
	case "cap":
		err = controller.For(new(appsv1.Deployment), specChanges).Complete(reconcile.AsReconciler(c, replicaCap{c}))
	case "operator":
		err = controller.For(new(Site), specChanges).Owns(new(appsv1.Deployment)).Owns(new(corev1.Service)).
			Complete(reconcile.AsReconciler(c, siteOperator{c}))
	default:
		err = fmt.Errorf("no job is named %q", job)
	}
	if err != nil {
		return err
	}
	return manager.Start(ctx)
}

// trimPod keeps what podPrinter reads, and what a cache needs.
func trimPod(obj any) (any, error) {
	pod, ok := obj.(*corev1.Pod)
	if !ok {
		return obj, nil
	}
	trimmed := &corev1.Pod{Spec: corev1.PodSpec{NodeName: pod.Spec.NodeName}, Status: corev1.PodStatus{Phase: pod.Status.Phase}}
	trimmed.Name, trimmed.Namespace, trimmed.UID, trimmed.ResourceVersion = pod.Name, pod.Namespace, pod.UID, pod.ResourceVersion
	trimmed.Spec.Containers = make([]corev1.Container, len(pod.Spec.Containers))
	for i, container := range pod.Spec.Containers {
		trimmed.Spec.Containers[i].Image = container.Image
	}
	return trimmed, nil
}

type podPrinter struct{}

func (podPrinter) Reconcile(_ context.Context, pod *corev1.Pod) (ctrl.Result, error) {
	_, err := fmt.Println(pod.Name, pod.Spec.NodeName, pod.Spec.Containers[1].Image, pod.Status.Phase)
	return ctrl.Result{}, err
}

type replicaCap struct{ client.Client }

func (c replicaCap) Reconcile(ctx context.Context, deployment *appsv1.Deployment) (ctrl.Result, error) {
	if *deployment.Spec.Replicas <= 3 {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, c.Patch(ctx, deployment, client.RawPatch(client.Merge.Type(), []byte(`{"spec":{"replicas":3}}`)))
}
