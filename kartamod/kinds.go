package kartamod

import (
	"context"
	"slices"
	"time"

	"kite/internal/engine/control/watches"
	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/kube"
	"kite/runtime"
)

// installedKinds is the topic of the handlers that watch all workloads.
const installedKinds = "karta:installed"

func (m *module) rediscover(ctx context.Context, client *kube.Client) error {
	err := client.Rediscover(ctx)
	if err == nil {
		m.discovered.Store(new(time.Now()))
	}
	return err
}

// catalogIsOld keeps handlers from reading the cluster's kinds on every pass.
func (m *module) catalogIsOld() bool {
	last := m.discovered.Load()
	return last == nil || time.Since(*last) > watches.KindPause
}

// followKinds announces, until the run ends, each time that a defined kind is installed or
// removed. It polls discovery, since a watch of CRDs would need a right and hold every schema.
func (m *module) followKinds(c *runtime.Call, client *kube.Client, registry *karta.Registry) {
	if _, running := m.followed.LoadOrStore(registry, true); running {
		return
	}
	installed := func() (kinds []string) {
		for _, kind := range live.Installed(client, registry) {
			if kind.Err == nil {
				kinds = append(kinds, kind.Resource.String())
			}
		}
		return kinds
	}
	ctx, manager, last := c.Host().Stopping(), m.cluster.Manager(c), installed()
	look := func() (done bool) {
		_ = m.rediscover(ctx, client) // the next look tries again
		if now := installed(); !slices.Equal(now, last) {
			last = now
			manager.Notify(installedKinds)
		}
		return false
	}
	go func() { _ = watches.Poll(ctx, watches.KindPause, look) }()
}
