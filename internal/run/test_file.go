package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kite/internal/kube"
	"kite/k8smod"
	"kite/runtime"
)

// A testFile gives the tests of one file their modules and, on first use, their namespace.
type testFile struct {
	runner  *Runner
	options runtime.Options

	mu        sync.Mutex
	client    *kube.Client
	namespace *kube.Object // nil unless it was made for this file
}

var (
	namespaces      = &kube.Resource{Version: "v1", Kind: "Namespace", Plural: "namespaces"}
	serviceAccounts = &kube.Resource{Version: "v1", Kind: "ServiceAccount", Plural: "serviceaccounts", Namespaced: true}

	errNoTestCluster = errors.New("tests use a cluster only when told which: pass --local for a throwaway one, or --context, --kubeconfig or -n; " +
		"for one in memory, call test.cluster() first")
)

func (f *testFile) Prepare(output io.Writer) (runtime.Options, []*runtime.Module, func()) {
	return f.prepare(output, f.runner.clusterOptions())
}

func (f *testFile) HasCluster() bool {
	client := f.runner.config.Cluster.Client
	return f.runner.config.Local != nil || cmp.Or(client.Kubeconfig, client.Context, client.Namespace) != ""
}

func (f *testFile) prepare(output io.Writer, cluster k8smod.Options) (runtime.Options, []*runtime.Module, func()) {
	options := f.options
	options.Stdout, options.Stderr, options.Log = output, output, f.runner.config.Log.Logger(output)
	cluster.Client.Log, cluster.AllNamespaces, cluster.Prepare = options.Log, false, f.connect
	// Scripts that run side by side would fight for their health_port.
	cluster.HealthAddress = cmp.Or(cluster.HealthAddress, "127.0.0.1:0")
	modules, release := Modules(cluster, f.runner.config.Extra)
	return options, modules, release
}

func (f *testFile) connect(ctx context.Context, client *kube.Options) error {
	if !f.HasCluster() {
		return errNoTestCluster
	}
	if err := f.runner.useLocalCluster(ctx, client); err != nil {
		return err
	}
	if client.Namespace != "" {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.namespace == nil {
		if err := f.createNamespace(ctx, *client); err != nil {
			return fmt.Errorf("making the test's namespace: %w", err)
		}
	}
	client.Namespace = f.namespace.Name
	return nil
}

func (f *testFile) createNamespace(ctx context.Context, options kube.Options) (err error) {
	if f.client, err = kube.Connect(ctx, options); err != nil {
		return err
	}
	f.namespace, err = f.client.Write(ctx, kube.Write{Verb: kube.Create, Resource: namespaces, Body: `{"metadata":{"generateName":"kite-test-"}}`})
	if err != nil {
		return err
	}
	// Pods are refused until this account exists, and the cluster makes it in its own time.
	_, err = f.client.Write(ctx, kube.Write{
		Verb: kube.Apply, Resource: serviceAccounts, Key: serviceAccounts.Key(f.namespace.Name, "default"),
		Body: `{"apiVersion":"v1","kind":"ServiceAccount","metadata":{"name":"default"}}`,
	})
	return err
}

// Close asks for the namespace's deletion, and does not wait for it.
func (f *testFile) Close() error {
	if f.namespace == nil {
		return nil
	}
	defer f.client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	return kube.IgnoreNotFound(f.client.Delete(ctx, namespaces, f.namespace.Key, f.namespace.UID, metav1.DeleteOptions{}))
}
