package children

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/engine/control/marks"
	"kite/internal/kube"
)

// This file is about the children in other clusters. A parent's record says where they are, but never
// how to get in: only the script has credentials. Children that are no longer returned come with none.

// foreignPlaces returns the other clusters in a parent's record.
func (k *Keeper) foreignPlaces(parent *kube.Object) (places []place) {
	for _, entry := range k.recordOf(parent) {
		if entry.place != (place{}) && !slices.Contains(places, entry.place) {
			places = append(places, entry.place)
		}
	}
	return places
}

// siteAt returns the best way that a parent has to a place, or nil: the client that it has last used
// there or, as after a restart, the one that the script has last made for that server.
func (k *Keeper) siteAt(parent kube.Key, at place) *site {
	used := k.foreign.of(parent)
	i := slices.IndexFunc(used, func(s *site) bool { return s.place == at })
	if i >= 0 && used[i].troubles() == 0 {
		return used[i]
	}
	if client := k.config.ClientFor(at.server); client != nil {
		return k.foreign.use(parent, Cluster{client, at.namespace})
	}
	if i >= 0 {
		return used[i]
	}
	return nil
}

// enter returns the site of a desired child.
func (f *family) enter(via Cluster) *site {
	if via.Client == nil {
		return f.home
	}
	s := f.foreign.use(f.owner.object.Key, via)
	if !slices.Contains(f.sites, s) {
		f.sites = append(f.sites, s)
	}
	return s
}

// siteFor is [Keeper.siteAt], unless a desired child leads to the place.
func (f *family) siteFor(at place) *site {
	if i := slices.IndexFunc(f.sites, func(s *site) bool { return s.place == at }); i >= 0 {
		return f.sites[i]
	}
	return f.siteAt(f.owner.object.Key, at)
}

// LacksClients reports whether a parent has children in a cluster for which it has no working client.
func (k *Keeper) LacksClients(parent *kube.Object) bool {
	used := k.foreign.of(parent.Key)
	return slices.ContainsFunc(k.foreignPlaces(parent), func(at place) bool {
		i := slices.IndexFunc(used, func(s *site) bool { return s.place == at })
		return i < 0 || used[i].troubles() > 0
	})
}

// TakeClients notes the clusters of some children as the parent's way to them.
func (k *Keeper) TakeClients(parent kube.Key, returned []Child) {
	for _, child := range returned {
		if child.Cluster.Client != nil {
			k.foreign.use(parent, child.Cluster)
		}
	}
}

// LeaveClusters is for a parent that has departed and needs no further pass.
func (k *Keeper) LeaveClusters(parent kube.Key) { k.foreign.leave(parent, nil) }

var errNoClient = errors.New("the script has made no client for it since kite started")

// cleanUpAt runs a step that removes children from a place. Its failure
// is no error if someone has given that cluster up, as abandoned then says.
func (k *Keeper) cleanUpAt(ctx context.Context, parent *kube.Object, s *site, at place, step func() error) (abandoned bool, _ error) {
	err := errNoClient
	if s != nil {
		err = step()
	}
	switch {
	case err == nil || ctx.Err() != nil || apierrors.IsConflict(err):
		return false, err
	case slices.Contains(k.abandonedBy(parent), at.server):
		k.config.Log.Warn("gave up the children in a cluster", "object", k.config.ParentKind.Describe(parent.Key), "cluster", at.server, "error", err)
		return true, nil
	}
	servers := strings.Join(append(k.abandonedBy(parent), at.server), ",")
	return false, &Obstacle{ReasonUnreachable, fmt.Sprintf("children may be left at %s: %v; to give them up, run: %s",
		at.server, causeOf(err), k.annotateCommand(parent, marks.Abandon, servers))}
}

func (k *Keeper) abandonedBy(parent *kube.Object) []string {
	return strings.Fields(strings.ReplaceAll(parent.Annotation(marks.Abandon.Of(k.config.Controller)), ",", " "))
}

// causeOf leaves out which request met an unreachable cluster, so that the message stays the same.
func causeOf(err error) error {
	if unreachable, ok := errors.AsType[*kube.UnreachableError](err); ok {
		return unreachable
	}
	return err
}

// named gives an unreachable cluster its own reason in Ready.
func named(err error) error {
	if kube.IsUnreachable(err) {
		return &Obstacle{ReasonUnreachable, causeOf(err).Error()}
	}
	return err
}

// sitesInUse returns those that the parent needs after a Sync: for its children, and for what is left elsewhere.
func (f *family) sitesInUse() []*site {
	sites, recorded := slices.Clone(f.sites), f.foreignPlaces(f.parent.Latest())
	for _, s := range f.foreign.of(f.owner.object.Key) {
		superseded := slices.ContainsFunc(sites, func(newer *site) bool { return newer.place == s.place })
		if !superseded && slices.Contains(recorded, s.place) {
			sites = append(sites, s)
		}
	}
	return sites
}

// FindOutages reports the parents whose clusters have been lost or have come back. It is to be called now and then.
func (k *Keeper) FindOutages() {
	for _, parent := range k.foreign.takeAffected() {
		k.config.Changed(parent, Change{})
	}
}
