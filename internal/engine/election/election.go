// Package election decides which replica may act, by a Lease.
//
// client-go does the campaigning, but its notice of a loss can come after the Lease has
// expired. So an [Election] sees each request on the Lease, and keeps the time itself.
package election

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"k8s.io/client-go/tools/leaderelection"

	"kite/internal/kube"
)

// A Lease names the object that replicas compete for, and this replica.
type Lease struct {
	kube.Key
	Identity string
}

const (
	// LeaseDuration is how long a standby waits for a silent leader.
	LeaseDuration = 15 * time.Second
	// writeWindow is how long after the start of its last renewal a leader acts.
	// The rest of the Lease's duration is for writes that are already under way.
	writeWindow = 10 * time.Second
	retryPeriod = time.Second
)

// ErrStandingBy is the problem of a replica that can read the Lease, and has seen another hold it.
var ErrStandingBy = errors.New("standing by: not the leader")

// An Election is one campaign and at most one term. The controllers of a process are its members.
type Election struct {
	lease Lease
	duty  Duty
	log   *slog.Logger
	// strangers holds the identities of leaders with another duty.
	strangers sync.Map

	won  chan struct{}
	term context.Context
	lose context.CancelCauseFunc
	// resign ends the campaign and frees the Lease.
	resign func()

	// mu guards the rest.
	mu      sync.Mutex
	members int
	until   time.Time // zero before the term
	lapse   *time.Timer
	problem error
	// outvoted is set once another replica was seen to hold the Lease.
	outvoted bool
}

// Start begins to campaign. The caller is the first member.
func Start(client *kube.Client, lease Lease, duty Duty, log *slog.Logger) (*Election, error) {
	e := &Election{lease: lease, duty: duty, log: log.With("lease", lease.String()), won: make(chan struct{}), members: 1}
	e.term, e.lose = context.WithCancelCause(context.Background())
	lock, err := newLock(client, e)
	if err != nil {
		return nil, err
	}
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: lock, LeaseDuration: LeaseDuration, RenewDeadline: writeWindow, RetryPeriod: retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: e.beganToLead,
			OnStoppedLeading: func() { e.end("it could not be renewed") },
			OnNewLeader:      e.announce,
		},
	})
	if err != nil {
		return nil, err
	}
	campaign, stop := context.WithCancel(e.term)
	var running sync.WaitGroup
	running.Go(func() { elector.Run(campaign) })
	e.resign = func() {
		held := e.Leading()
		stop()
		running.Wait()
		if !held {
			return
		}
		if err := lock.release(); err != nil {
			e.log.Warn("cannot release the Lease, so a standby has to wait for it to expire", "error", err)
		}
	}
	return e, nil
}

func (e *Election) beganToLead(context.Context) {
	e.log.Info("leading", "identity", e.lease.Identity)
	close(e.won)
}

func (e *Election) announce(leader string) {
	if leader != "" && leader != e.lease.Identity {
		e.log.Info("standing by", "leader", leader)
	}
}

func (e *Election) end(why string) {
	e.lose(fmt.Errorf("lost leadership of Lease %s: %s", e.lease.Key, why))
}

func (e *Election) lapsed() { e.end("it was not renewed for " + writeWindow.String()) }

// Lease returns what the election is for.
func (e *Election) Lease() Lease { return e.lease }

// Won returns a channel that is closed when the term begins.
func (e *Election) Won() <-chan struct{} { return e.won }

// Term returns a context that ends when leadership is lost.
func (e *Election) Term() context.Context { return e.term }

// Join adds a member, unless the last one has left.
func (e *Election) Join() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.members == 0 {
		return false
	}
	e.members++
	return true
}

// Leave is called by a member whose workers have ended. The last frees the Lease.
func (e *Election) Leave() {
	e.mu.Lock()
	e.members--
	last := e.members == 0
	e.mu.Unlock()
	if last {
		e.resign()
	}
}

// MayAct returns an error unless this process may write now. The leader acts for every key.
func (e *Election) MayAct(kube.Key) error { return e.Problem() }

// Leading reports whether this process may write now.
func (e *Election) Leading() bool { return e.Problem() == nil }

// Problem returns why this process does not lead, or nil.
func (e *Election) Problem() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.until.IsZero() && e.problem != nil:
		return fmt.Errorf("cannot use Lease %s: %w", e.lease.Key, e.problem)
	case e.until.IsZero() && e.outvoted:
		return ErrStandingBy
	case e.until.IsZero():
		return errors.New("standing by: the leader is not known yet")
	// The monotonic clock stands still while the machine sleeps; the wall clock does not.
	case time.Now().After(e.until) || time.Now().Round(0).After(e.until):
		e.lapsed()
	}
	return context.Cause(e.term)
}

// sawRival notes that another replica holds the Lease.
func (e *Election) sawRival(identity string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.problem, e.outvoted = nil, true
	if !e.until.IsZero() {
		e.end(identity + " holds it")
	}
}

// renewed notes a successful write of the Lease, which was sent at began.
func (e *Election) renewed(began time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.lapse == nil {
		e.lapse = time.AfterFunc(writeWindow, e.lapsed)
	} else if time.Now().After(e.until) {
		e.lapsed()
	}
	e.until = began.Add(writeWindow)
	e.problem = nil
	e.lapse.Reset(time.Until(e.until))
}

// failed notes a request that says nothing about who holds the Lease.
func (e *Election) failed(ctx context.Context, cause error) {
	err := kube.Explain(cause)
	e.mu.Lock()
	repeated := e.problem != nil && e.problem.Error() == err.Error()
	e.problem = err
	e.mu.Unlock()
	if !repeated && ctx.Err() == nil {
		e.log.Warn("cannot use the Lease", "error", err)
	}
}
