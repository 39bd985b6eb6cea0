package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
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
}

// withCluster gives use a new cluster, and then removes it.
func (b *bench) withCluster(ctx context.Context, use func(*cluster) error) (err error) {
	c := new(cluster)
	if c.Cluster, err = localcluster.Start(ctx, localcluster.Options{NoControllerManager: true, Progress: os.Stderr}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	config, err := clientcmd.BuildConfigFromFlags("", c.Kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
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

func parseMetrics(text []byte) (map[string]*dto.MetricFamily, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	return parser.TextToMetricFamilies(bytes.NewReader(text))
}

// writes is the server's own count of write requests, failed ones too, for all
// resources but those that it writes by itself.
func (c *cluster) writes(ctx context.Context) (total float64, _ error) {
	text, err := c.RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	if err != nil {
		return 0, err
	}
	families, err := parseMetrics(text)
	if err != nil {
		return 0, err
	}
	counters := families["apiserver_request_total"].GetMetric()
	if len(counters) == 0 {
		return 0, errors.New("the API server has no apiserver_request_total metric")
	}
	for _, counter := range counters {
		labels := map[string]string{}
		for _, pair := range counter.GetLabel() {
			labels[pair.GetName()] = pair.GetValue()
		}
		if slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE"}, labels["verb"]) &&
			slices.Contains([]string{"pods", "deployments", "services", "secrets", "events", "sites"}, labels["resource"]) {
			total += counter.GetCounter().GetValue()
		}
	}
	return total, nil
}

// settle waits for a second without writes, so that work after the result counts too.
func (c *cluster) settle(ctx context.Context) error {
	for before := -1.0; ; {
		now, err := c.writes(ctx)
		if err != nil || now == before {
			return err
		}
		before = now
		time.Sleep(time.Second)
	}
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
