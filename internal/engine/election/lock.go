package election

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"kite/internal/kube"
)

// requestTimeout lets a stalled request be tried again within the write window.
const requestTimeout = 4 * time.Second

// A lock is client-go's Lease lock, which also tells the election how each request went.
type lock struct {
	resourcelock.Interface
	election *Election
}

// leasesIn returns a client of its own, so that workers cannot starve it.
func leasesIn(client *kube.Client, namespace string) (coordination.LeaseInterface, error) {
	config := client.Config()
	config.Timeout = requestTimeout
	group, err := coordination.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return group.Leases(namespace), nil
}

func newLock(client *kube.Client, e *Election) (lock, error) {
	leases, err := leasesIn(client, e.lease.Namespace)
	if err != nil {
		return lock{}, err
	}
	var getter coordination.LeasesGetter = dutyLeases{leases, e}
	if roster := e.rules.roster; roster != nil {
		getter = groupLeases{dutyLeases{leases, e}, roster, new(sync.Once)}
	}
	return lock{election: e, Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: e.lease.Namespace, Name: e.lease.Name},
		Client:     getter,
		LockConfig: resourcelock.ResourceLockConfig{Identity: e.lease.Identity},
	}}, nil
}

func (l lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	switch isGone := l.election.rules.isGone; {
	case err == nil && isGone != nil && isGone(record.HolderIdentity):
		// client-go would begin to count the Lease's duration only now. It takes in a record whose text has changed.
		record.HolderIdentity, raw = "", append(raw, ' ')
	case err == nil && record.HolderIdentity != l.Identity() && record.HolderIdentity != "":
		l.election.sawRival(record.HolderIdentity)
	case err != nil && !apierrors.IsNotFound(err):
		l.election.failed(ctx, err)
	}
	return record, raw, err
}

func (l lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	began := time.Now()
	return l.wrote(ctx, began, l.Interface.Create(ctx, record))
}

func (l lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	began := time.Now()
	return l.wrote(ctx, began, l.Interface.Update(ctx, record))
}

func (l lock) wrote(ctx context.Context, began time.Time, err error) error {
	switch {
	case err == nil:
		l.election.renewed(began)
	case !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err):
		l.election.failed(ctx, err)
	}
	return err
}

// release frees the Lease, if this replica holds it.
func (l lock) release() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	// A renewal that was cut short may still land between the read and the write.
	// So may a replica that joins a group.
	for range 8 {
		if err = l.tryRelease(ctx); !apierrors.IsConflict(err) {
			break
		}
	}
	return err
}

func (l lock) tryRelease(ctx context.Context) error {
	record, _, err := l.Interface.Get(ctx)
	if err != nil || record.HolderIdentity != l.Identity() {
		return kube.IgnoreNotFound(err)
	}
	record.HolderIdentity, record.LeaseDurationSeconds = "", 1
	return l.Interface.Update(ctx, *record)
}
