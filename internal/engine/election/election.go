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
	"strconv"
	"sync"
	"time"

	"k8s.io/client-go/tools/leaderelection"

	"kite/internal/kube"
)

// A Lease names the object that replicas compete for, and this replica.
type Lease struct {
	kube.Key
	Identity string
	// Shards is the number of ranges that the replicas share, or 0; see [Group].
	Shards int
}

// OfRange returns the name of a range's Lease.
func (l Lease) OfRange(index int) string { return l.Name + "-shard-" + strconv.Itoa(index) }

// OfLeader returns the name of the Lease for the work that is not shared.
func (l Lease) OfLeader() string {
	if l.Shards > 0 {
		return l.Name + "-leader"
	}
	return l.Name
}

// ErrOtherShards refuses a member that does not fit the election that runs.
var ErrOtherShards = errors.New("the controllers of one script share their ranges: pass the same shards= to each that has it, " +
	"and start one of those before any other controller or schedule with leader_election")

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
	rules rules
	log   *slog.Logger
	// strangers holds the identities of leaders with another duty.
	strangers sync.Map

	won  chan struct{}
	term context.Context
	lose context.CancelCauseFunc
	// resign ends the campaign and frees the Lease.
	resign   func()
	resigned chan struct{}

	// mu guards the rest.
	mu      sync.Mutex
	members int
	until   time.Time // zero before the term
	lapse   *time.Timer
	problem error
	// rival is the last other replica that was seen to hold the Lease.
	rival string
}

// rules are what a [Group] adds to an election. Each may be nil.
type rules struct {
	// roster makes the Lease one that several replicas hold together.
	roster                          *roster
	beforeResigning, afterResigning func()
	// within has to lead for this one to campaign, and to act.
	within *Election
	// isGone knows holders whose Lease need not be waited out.
	isGone func(identity string) bool
}

// Start begins to campaign. The caller is the first member.
func Start(client *kube.Client, lease Lease, duty Duty, log *slog.Logger) (*Election, error) {
	return start(client, lease, duty, log, rules{})
}

func start(client *kube.Client, lease Lease, duty Duty, log *slog.Logger, with rules) (*Election, error) {
	e := &Election{
		lease: lease, duty: duty, rules: with, log: log.With("lease", lease.String()),
		won: make(chan struct{}), resigned: make(chan struct{}), members: 1,
	}
	outer := context.Background()
	if with.within != nil {
		outer = with.within.term
	}
	e.term, e.lose = context.WithCancelCause(outer)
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
	running.Go(func() {
		if with.within != nil {
			select {
			case <-with.within.won:
			case <-campaign.Done():
				return
			}
		}
		elector.Run(campaign)
	})
	e.resign = func() {
		defer close(e.resigned)
		if with.afterResigning != nil {
			defer with.afterResigning()
		}
		if with.beforeResigning != nil {
			with.beforeResigning()
		}
		// A request that is cut short here may still win the Lease.
		held := e.Leading() || with.within != nil && with.within.Leading()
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

func (e *Election) hasResigned() bool {
	select {
	case <-e.resigned:
		return true
	default:
		return false
	}
}

func (e *Election) holder() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.rival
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

// HasMembers is false once the last one has left.
func (e *Election) HasMembers() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.members > 0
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
	if outer := e.rules.within; outer != nil {
		if err := outer.Problem(); err != nil {
			return err
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	switch err := e.campaignProblemLocked(); {
	case err != nil:
		return err
	case e.until.IsZero() && e.rival != "":
		return ErrStandingBy
	case e.until.IsZero():
		return errors.New("standing by: the leader is not known yet")
	// The monotonic clock stands still while the machine sleeps; the wall clock does not.
	case time.Now().After(e.until) || time.Now().Round(0).After(e.until):
		e.lapsed()
	}
	return context.Cause(e.term)
}

// campaignProblem returns why the requests that could begin the term fail, or nil.
func (e *Election) campaignProblem() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.campaignProblemLocked()
}

func (e *Election) campaignProblemLocked() error {
	if e.until.IsZero() && e.problem != nil {
		return fmt.Errorf("cannot use Lease %s: %w", e.lease.Key, e.problem)
	}
	return nil
}

// sawRival notes that another replica holds the Lease.
func (e *Election) sawRival(identity string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.problem, e.rival = nil, identity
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
