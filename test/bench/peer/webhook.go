package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// serveWebhook finds tls.crt, tls.key and a file with its port beside the kubeconfig.
func serveWebhook(ctx context.Context, scheme *runtime.Scheme) error {
	dir := filepath.Dir(os.Getenv("KUBECONFIG"))
	text, readErr := os.ReadFile(filepath.Join(dir, "webhook-port"))
	port, err := strconv.Atoi(string(text))
	if err := errors.Join(readErr, err); err != nil {
		return err
	}
	server := webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: port, CertDir: dir})
	server.Register("/mutate", admission.WithDefaulter(scheme, nodeLabeller{}))
	return server.Start(ctx)
}

type nodeLabeller struct{}

func (nodeLabeller) Default(_ context.Context, pod *corev1.Pod) error {
	metav1.SetMetaDataLabel(&pod.ObjectMeta, "example.com/node", pod.Spec.NodeName)
	return nil
}
