package run

import (
	"context"
	"fmt"
	"sync"

	"kite/internal/kube"
	"kite/internal/localcluster"
)

// A localCluster is the cluster of --local, once it has been started or joined.
type localCluster struct {
	mu         sync.Mutex
	kubeconfig string
	stop       func() error
}

// useLocalCluster points client at the local cluster, if that was asked for. The first call starts it.
func (r *Runner) useLocalCluster(ctx context.Context, client *kube.Options) error {
	if r.config.Local == nil {
		return nil
	}
	r.local.mu.Lock()
	defer r.local.mu.Unlock()
	if r.local.stop == nil {
		options, err := r.config.Local(r.stderr)
		if err != nil {
			return err
		}
		kubeconfig, stop, err := localcluster.JoinOrStart(ctx, options)
		if err != nil {
			return fmt.Errorf("--local: %w", err)
		}
		r.local.kubeconfig, r.local.stop = kubeconfig, stop
		r.log.Info("using the local cluster", "kubeconfig", kubeconfig)
	}
	client.Kubeconfig = r.local.kubeconfig
	return nil
}

func (r *Runner) stopLocalCluster() {
	r.local.mu.Lock()
	defer r.local.mu.Unlock()
	if r.local.stop == nil {
		return
	}
	if err := r.local.stop(); err != nil {
		r.log.Warn("cannot stop the local cluster", "error", err)
	}
}
