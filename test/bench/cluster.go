package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	watchtools "k8s.io/client-go/tools/watch"

	"kite/internal/localcluster"
)

const namespace = metav1.NamespaceDefault

// A cluster is etcd and an API server alone, so that nothing else acts or uses the CPU.
type cluster struct {
	*localcluster.Cluster
	*kubernetes.Clientset
	dynamic *dynamic.DynamicClient
	// ownReads counts the benchmark's own, which are no controller's.
	ownReads atomic.Int64
}

// withCluster gives use a new cluster, and then removes it.
func (b *bench) withCluster(ctx context.Context, use func(*cluster) error, featureGates ...string) (err error) {
	c := new(cluster)
	if c.Cluster, err = localcluster.Start(ctx, localcluster.Options{NoControllerManager: true, FeatureGates: featureGates, Progress: os.Stderr}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	config, err := clientcmd.BuildConfigFromFlags("", c.Kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return readCounter{next, &c.ownReads} })
	if c.dynamic, err = dynamic.NewForConfig(config); err != nil {
		return err
	}
	if c.Clientset, err = kubernetes.NewForConfig(config); err != nil {
		return err
	}
	version, err := c.ServerVersion()
	if err != nil {
		return err
	}
	b.server = version.GitVersion
	return use(c)
}

// inParallel calls do for from, from+1 and so on below to.
func inParallel(ctx context.Context, from, to int, do func(context.Context, int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i := from; i < to && running.Err() == nil; i++ {
		group.Go(func() error { return do(running, i) })
	}
	return errors.Join(group.Wait(), ctx.Err())
}

// A collection is a typed or a dynamic client of one resource.
type collection[List any] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// follow delivers changes from now on. It resumes if the server, when busy, drops the watch.
func follow[List metav1.ListInterface](ctx context.Context, objects collection[List], labels string) (watch.Interface, error) {
	list, err := objects.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return nil, err
	}
	return watchtools.NewRetryWatcherWithContext(ctx, list.GetResourceVersion(), &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = labels
			return objects.Watch(ctx, options)
		},
	})
}

// until reads a watch until done has accepted count objects of different names.
func until[T interface {
	runtime.Object
	GetName() string
}](ctx context.Context, w watch.Interface, count int, done func(T) bool) error {
	for accepted := map[string]bool{}; len(accepted) < count; {
		select {
		case event := <-w.ResultChan():
			obj, ok := event.Object.(T)
			if !ok {
				return fmt.Errorf("the watch broke: %v", event.Object)
			}
			if event.Type != watch.Deleted && done(obj) {
				accepted[obj.GetName()] = true
			}
		case <-ctx.Done():
			return fmt.Errorf("%d of %d objects are right: %w", len(accepted), count, context.Cause(ctx))
		}
	}
	return nil
}
