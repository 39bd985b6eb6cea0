package election

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"kite/internal/kube"
)

// A Group is this process's part among replicas that share the ranges of a script's objects.
//
// The replicas hold the script's Lease together, under one name that has the number of ranges in it. That
// keeps out a replica with another number, or with none. Each renewal also says which ranges its
// replica holds (roster.go), and from that each works out its share (plan.go). A range has a Lease of
// its own, and a replica acts for it only while it has renewed both in time.
type Group struct {
	*Election
	client *kube.Client
	script Lease
	count  int
	roster *roster

	// mu guards the rest.
	mu sync.Mutex
	// takers counts the controllers that are ready to work on ranges.
	takers int
	ranges map[int]*Range
}

// A Range is a campaign for one range, and at most one term.
type Range struct {
	*Election
	Index int
	// Wanted ends when the range is to be given up. Its members then finish their work, and leave.
	Wanted context.Context
	giveUp func()
}

// balancePeriod is how often a replica compares what it holds with its share. That takes no request.
const balancePeriod = 100 * time.Millisecond

// StartGroup begins to campaign. The caller is the first member.
func StartGroup(client *kube.Client, script Lease, duty Duty, log *slog.Logger) (_ *Group, err error) {
	count := script.Shards
	g := &Group{client: client, script: script, count: count, ranges: map[int]*Range{}}
	g.roster = &roster{
		clock: clock.RealClock{}, holder: fmt.Sprintf("replicas with shards=%d", count),
		// A container that is started again has the same host name and process id.
		self:   script.Identity + "_" + strings.ToLower(rand.Text()[:5]),
		others: map[string]sighting{}, gone: map[string]time.Time{},
	}
	balancing, stop := context.WithCancel(context.Background())
	balanced := make(chan struct{})
	g.Election, err = start(client, Lease{Key: script.Key, Identity: g.roster.holder}, duty, log, rules{roster: g.roster, beforeResigning: func() {
		stop()
		<-balanced
	}})
	if err != nil {
		stop()
		return nil, err
	}
	go func() {
		defer close(balanced)
		g.keepBalance(balancing, log)
	}()
	return g, nil
}

// Count returns the number of ranges.
func (g *Group) Count() int { return g.count }

// StartLeader begins the campaign for the work that is not shared. Its term lies within the group's.
// It takes over the caller's membership of the group.
func (g *Group) StartLeader(log *slog.Logger) (*Election, error) {
	return g.startWithin(g.script.OfLeader(), log, g.Leave)
}

func (g *Group) startWithin(name string, log *slog.Logger, afterResigning func()) (*Election, error) {
	lease := Lease{Key: kube.Key{Namespace: g.script.Namespace, Name: name}, Identity: g.roster.self}
	return start(g.client, lease, func() string { return "" }, log, rules{within: g.Election, isGone: g.roster.isGone, afterResigning: afterResigning})
}

// Take makes this replica ask for a share, until the function is called.
func (g *Group) Take() (stop func()) {
	add := func(n int) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.takers += n
	}
	add(1)
	return sync.OnceFunc(func() { add(-1) })
}

// Held returns the ranges that this replica holds and wants.
func (g *Group) Held() []*Range {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(g.ranges)), func(r *Range) bool { return r.Wanted.Err() != nil || !r.Leading() })
}

// Holders returns, for each range, the live replica that says that it holds it, or "".
func (g *Group) Holders() (holders []string, self string) {
	holders = make([]string, g.count)
	for name, said := range g.roster.alive() {
		for _, index := range said.Ranges {
			if index >= 0 && index < g.count {
				holders[index] = name
			}
		}
	}
	return holders, g.roster.self
}

// Problem returns why this replica is not part of a working group, or nil.
func (g *Group) Problem() error {
	err := g.Election.Problem()
	if errors.Is(err, ErrStandingBy) {
		return fmt.Errorf("%w; this replica has shards=%d, and waits while Lease %s is held by %s", err, g.count, g.script.Key, g.holder())
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, index := range slices.Sorted(maps.Keys(g.ranges)) {
		err = cmp.Or(err, g.ranges[index].campaignProblem())
	}
	return err
}

// Discord returns an error while a replica that takes ranges controls other objects than this one.
// Each then handles its own objects only in its own ranges.
func (g *Group) Discord() error {
	all := g.roster.alive()
	own := all[g.roster.self].Controls
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if other := all[name]; other.Takes && own != "" && other.Controls != "" && other.Controls != own {
			return fmt.Errorf("replica %s controls %s, and this one %s, so each leaves out the objects in the other's ranges; "+
				"unless a rollout is under way, give one of the scripts another name= or leader_election_id=", name, other.Controls, own)
		}
	}
	return nil
}

// ReadLeases returns an error unless this replica may read the Lease of each range.
func (g *Group) ReadLeases(ctx context.Context) error {
	leases, err := leasesIn(g.client, g.script.Namespace)
	if err != nil {
		return err
	}
	for index := range g.count {
		name := g.script.OfRange(index)
		if _, err := leases.Get(ctx, name, metav1.GetOptions{}); kube.IgnoreNotFound(err) != nil {
			return fmt.Errorf("cannot use Lease %s/%s: %w", g.script.Namespace, name, kube.Explain(err))
		}
	}
	return nil
}

// keepBalance gives up all ranges when ctx ends, and returns when they are released.
func (g *Group) keepBalance(ctx context.Context, log *slog.Logger) {
	var logged string
	for tick := time.Tick(balancePeriod); ctx.Err() == nil; <-tick {
		g.balance(log)
		trouble := g.Discord()
		if err := g.Problem(); errors.Is(err, ErrStandingBy) {
			trouble = err
		}
		if trouble != nil && trouble.Error() != logged {
			logged = trouble.Error()
			log.Warn(logged)
		}
	}
	g.roster.announce(false, nil, "") // in case a last renewal lands after the release
	g.mu.Lock()
	all := slices.Collect(maps.Values(g.ranges))
	g.mu.Unlock()
	for _, r := range all {
		r.giveUp()
	}
	for _, r := range all {
		<-r.resigned
	}
}

func (g *Group) balance(log *slog.Logger) {
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.ranges, func(_ int, r *Range) bool { return r.hasResigned() })
	var held []int
	for _, index := range slices.Sorted(maps.Keys(g.ranges)) {
		if r := g.ranges[index]; r.Leading() {
			held = append(held, index)
		}
	}
	g.roster.announce(g.takers > 0 && g.Leading(), held, g.duty())

	takers := map[string][]int{}
	for name, said := range g.roster.present() {
		if said.Takes {
			takers[name] = said.Ranges
		}
	}
	share := plan(g.count, takers)[g.roster.self]
	for index, r := range g.ranges {
		if !slices.Contains(share, index) || r.Term().Err() != nil {
			r.giveUp()
		}
	}
	for _, index := range share {
		if g.ranges[index] == nil {
			g.campaignLocked(index, log)
		}
	}
}

func (g *Group) campaignLocked(index int, log *slog.Logger) {
	e, err := g.startWithin(g.script.OfRange(index), log, nil)
	if err != nil {
		return // the same settings have made the group's own client
	}
	wanted, unwant := context.WithCancel(context.Background())
	g.ranges[index] = &Range{Election: e, Index: index, Wanted: wanted, giveUp: sync.OnceFunc(func() {
		unwant()
		go e.Leave() // the last to leave waits for the server
	})}
}
