package control

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"kite/internal/kube"
)

// A Lease names the object that replicas compete for, and this replica.
type Lease struct {
	kube.Key
	Identity string
}

const (
	leaseDuration = 15 * time.Second
	// writeWindow is how long after the start of its last renewal a leader acts.
	// The rest of the Lease's duration is for writes that are already under way.
	writeWindow = 10 * time.Second
	retryPeriod = time.Second
	// leaseTimeout lets a stalled request be tried again within the window.
	leaseTimeout = 4 * time.Second
)

// An election is one campaign and at most one term. client-go does the campaigning,
// but its notice of a loss can come after the Lease has expired, so the election
// stands between it and the Lease and keeps the time itself.
type election struct {
	resourcelock.Interface
	lease Lease
	log   *slog.Logger

	won chan struct{}
	// term ends when leadership is lost.
	term context.Context
	lose context.CancelCauseFunc
	// resign ends the campaign and frees the Lease.
	resign func()

	mu      sync.Mutex
	members int
	until   time.Time // zero before the term
	lapse   *time.Timer
	problem error
}

func startElection(client *kube.Client, lease Lease, log *slog.Logger) (*election, error) {
	config := client.Config()
	config.Timeout = leaseTimeout
	leases, err := coordination.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	e := &election{lease: lease, log: log.With("lease", lease.String()), won: make(chan struct{}), members: 1}
	e.term, e.lose = context.WithCancelCause(context.Background())
	e.Interface = &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: lease.Namespace, Name: lease.Name},
		Client:    leases, LockConfig: resourcelock.ResourceLockConfig{Identity: lease.Identity},
	}
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: e, LeaseDuration: leaseDuration, RenewDeadline: writeWindow, RetryPeriod: retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { e.log.Info("leading", "identity", lease.Identity); close(e.won) },
			OnStoppedLeading: func() { e.end("it could not be renewed") },
			OnNewLeader:      e.sawLeader,
		},
	})
	if err != nil {
		return nil, err
	}
	campaign, stop := context.WithCancel(e.term)
	var running sync.WaitGroup
	running.Go(func() { elector.Run(campaign) })
	e.resign = func() {
		held := e.clear() == nil
		stop()
		running.Wait()
		if held {
			e.release()
		}
	}
	return e, nil
}

func (e *election) sawLeader(identity string) {
	if identity != "" && identity != e.lease.Identity {
		e.log.Info("standing by", "leader", identity)
	}
}

func (e *election) end(why string) {
	e.lose(fmt.Errorf("lost leadership of Lease %s: %s", e.lease.Key, why))
}

// join adds a controller, unless the last one has left.
func (e *election) join() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.members == 0 {
		return false
	}
	e.members++
	return true
}

// leave is called by a controller whose workers have ended. The last frees the Lease.
func (e *election) leave() {
	e.mu.Lock()
	e.members--
	last := e.members == 0
	e.mu.Unlock()
	if last {
		e.resign()
	}
}

func (e *election) release() {
	ctx, cancel := context.WithTimeout(context.Background(), leaseTimeout)
	defer cancel()
	var err error
	// A renewal that was cut short may still land in between.
	for range 3 {
		var record *resourcelock.LeaderElectionRecord
		if record, _, err = e.Interface.Get(ctx); err == nil && record.HolderIdentity == e.lease.Identity {
			record.HolderIdentity, record.LeaseDurationSeconds = "", 1
			err = e.Interface.Update(ctx, *record)
		}
		if !apierrors.IsConflict(err) {
			break
		}
	}
	if err != nil {
		e.log.Warn("cannot release the Lease, so a standby has to wait for it to expire", "error", err)
	}
}

// clear returns an error unless this process may write now.
func (e *election) clear() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.until.IsZero() && e.problem != nil:
		return fmt.Errorf("cannot use Lease %s: %w", e.lease.Key, e.problem)
	case e.until.IsZero():
		return errors.New("standing by: not the leader")
	// The monotonic clock stands still while the machine sleeps; the wall clock does not.
	case time.Now().After(e.until) || time.Now().Round(0).After(e.until):
		e.lapsed()
	}
	return context.Cause(e.term)
}

func (e *election) lapsed() { e.end("it was not renewed for " + writeWindow.String()) }

// Get implements resourcelock.Interface.
func (e *election) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := e.Interface.Get(ctx)
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case err == nil && record.HolderIdentity != e.lease.Identity && record.HolderIdentity != "":
		e.problem = nil
		if !e.until.IsZero() {
			e.end(record.HolderIdentity + " holds it")
		}
	case err != nil && !apierrors.IsNotFound(err):
		e.failed(ctx, err)
	}
	return record, raw, err
}

// Create implements resourcelock.Interface.
func (e *election) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return e.renew(ctx, record, e.Interface.Create)
}

// Update implements resourcelock.Interface.
func (e *election) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return e.renew(ctx, record, e.Interface.Update)
}

func (e *election) renew(ctx context.Context, record resourcelock.LeaderElectionRecord, write func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	began := time.Now()
	err := write(ctx, record)
	e.mu.Lock()
	defer e.mu.Unlock()
	if err != nil {
		if !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
			e.failed(ctx, err)
		}
		return err
	}
	if e.lapse == nil {
		e.lapse = time.AfterFunc(writeWindow, e.lapsed)
	} else if time.Now().After(e.until) {
		e.lapsed()
	}
	e.until, e.problem = began.Add(writeWindow), nil
	e.lapse.Reset(time.Until(e.until))
	return nil
}

func (e *election) failed(ctx context.Context, err error) {
	if err = kube.Explain(err); ctx.Err() == nil && (e.problem == nil || e.problem.Error() != err.Error()) {
		e.log.Warn("cannot use the Lease", "error", err)
	}
	e.problem = err
}
