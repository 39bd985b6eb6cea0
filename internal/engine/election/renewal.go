package election

import (
	"context"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"kite/internal/base/jsontree"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// groupLeases turns client-go's updates of a group's Lease into patches of this replica's own part.
// With updates a healthy replica could lose its term:
//  1. It reads the Lease, from a server that is slow.
//  2. Another replica renews before its update arrives, so that is a conflict.
//  3. The same happens at each try for ten seconds.
type groupLeases struct {
	dutyLeases
	roster *roster
	// unpatchable warns of a missing right.
	unpatchable *sync.Once
}

// Leases implements [coordination.LeasesGetter].
func (l groupLeases) Leases(string) coordination.LeaseInterface { return l }

func (l groupLeases) Update(ctx context.Context, lease *coordinationv1.Lease, options metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	asked := time.Now()
	stored, err := l.Patch(ctx, lease.Name, types.JSONPatchType, l.ownPart(lease), metav1.PatchOptions{})
	l.show(stored, asked, err)
	switch {
	case apierrors.IsForbidden(err):
		l.unpatchable.Do(func() {
			l.election.log.Warn("renewing by updates, which other replicas can crowd out on a slow server", "error", kube.Explain(err))
		})
		return l.dutyLeases.Update(ctx, lease, options)
	case apierrors.IsInvalid(err):
		// The Lease is not the group's. Only an update may take it over.
		return l.dutyLeases.Update(ctx, lease, options)
	case err == nil && isLeaving(lease) && l.roster.isAlone():
		stored.Spec = lease.Spec
		return l.dutyLeases.Update(ctx, stored, options)
	}
	return stored, err
}

// ownPart returns the JSON patch that renews or removes this replica's standing, and removes those of replicas
// that have gone. It fails unless the group holds the Lease.
func (l groupLeases) ownPart(lease *coordinationv1.Lease) []byte {
	patch := []jsontree.Operation{jsontree.Test(jsontree.Path{"spec", "holderIdentity"}, l.roster.holder)}
	set := func(path jsontree.Path, text jsontree.Value) {
		patch = append(patch, jsontree.Operation{Op: "add", Path: path.Pointer(), Value: &text})
	}
	annotation := func(key string) jsontree.Path { return jsontree.Path{"metadata", "annotations", key} }
	remove := func(key string) {
		set(annotation(key), "") // another may have removed it, and then a bare remove would fail
		patch = append(patch, jsontree.Operation{Op: "remove", Path: annotation(key).Pointer()})
	}

	own, wanted := standingKey(l.roster.self), l.withDuty(lease).Annotations
	for key := range lease.Annotations {
		if strings.HasPrefix(key, standingPrefix) && key != own && wanted[key] == "" {
			remove(key)
		}
	}
	if isLeaving(lease) {
		remove(own)
	} else {
		set(annotation(own), wanted[own])
		set(annotation(dutyAnnotation), wanted[dutyAnnotation])
		set(jsontree.Path{"spec", "renewTime"}, lease.Spec.RenewTime.UTC().Format(metav1.RFC3339Micro))
	}
	return []byte(rawjson.Encode(patch))
}

// isLeaving reports whether a version that this replica is about to store gives the Lease up.
func isLeaving(lease *coordinationv1.Lease) bool { return *lease.Spec.HolderIdentity == "" }
