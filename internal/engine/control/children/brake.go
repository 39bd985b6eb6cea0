package children

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"kite/internal/kube"
)

// A Meter takes the metrics of pruning.
type Meter interface {
	Pruned()
	MassPrune()
	// PruneHeld is told how many parents have children that may not be pruned.
	PruneHeld(parents int)
}

const (
	pruneWindow = time.Minute
	// allowed is what a person writes into a parent's annotation to let one prune through.
	allowed = "allowed"
)

// isMassive says when pruning is worth a warning even with no limit.
func isMassive(pruned, population int) bool {
	return pruned > 100 || pruned > 10 && pruned*5 > population
}

// A verdict says whether a parent's leftovers may be deleted.
type verdict int

const (
	admitted verdict = iota
	// massive is admitted, and is given once for a mass prune.
	massive
	held
	clashing
)

// A Brake watches all pruning of one controller, and stops it in two cases.
//
// More children would go within a minute than the limit allows. Pruning is then held for all
// parents, until none that was held is left; if it went on a minute later, it would only be slower.
//
// A pruned child comes back, though this process has not made it. Then another script takes it for
// its own, and the two would delete each other's children for ever.
type Brake struct {
	limit *Limit
	clock clock.PassiveClock
	meter Meter
	// population counts the controller's children. It is called with the lock held.
	population func() int

	// mu guards the rest. Methods that need it held end in Locked.
	mu sync.Mutex
	// recent has the children that were admitted within the window, oldest first, and uids their UIDs by name.
	recent []admission
	uids   map[kube.Ref]string
	// before is the population before the oldest of them went.
	before int
	warned bool
	held   map[kube.Key]bool
	// returned gives, by parent, a child that came back.
	returned map[kube.Key]kube.Ref
}

type admission struct {
	child kube.Ref
	uid   string
	at    time.Time
}

// NewBrake returns the brake for all keepers of one controller. population counts their children.
func NewBrake(limit *Limit, meter Meter, population func() int) *Brake {
	return newBrake(limit, clock.RealClock{}, meter, population)
}

// release forgets the parents that a keeper leaves behind.
func (b *Brake) release(isLeft func(parent kube.Key) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.held, func(parent kube.Key, _ bool) bool { return isLeft(parent) })
	maps.DeleteFunc(b.returned, func(parent kube.Key, _ kube.Ref) bool { return isLeft(parent) })
	b.measureLocked()
}

func newBrake(limit *Limit, clock clock.PassiveClock, meter Meter, population func() int) *Brake {
	return &Brake{
		limit: limit, clock: clock, meter: meter, population: population,
		uids: map[kube.Ref]string{}, held: map[kube.Key]bool{}, returned: map[kube.Key]kube.Ref{},
	}
}

// heldMark is the annotation of a held parent, by which the hold outlasts a restart with the same limit.
func (b *Brake) heldMark() string { return "held at " + b.limit.String() }

// admit judges the leftovers of one parent. mark is the parent's annotation.
func (b *Brake) admit(parent kube.Key, leftovers []leftover, mark string) verdict {
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.measureLocked()
	b.expireLocked()
	if b.clashesLocked(parent, leftovers) {
		return clashing
	}
	delete(b.held, parent)
	if mark == allowed {
		return admitted
	}

	// A delete that failed is admitted again, and counts once.
	added := slices.DeleteFunc(slices.Clone(leftovers), func(child leftover) bool { return b.uids[child.ref()] == child.UID })
	if len(b.recent) == 0 {
		b.before, b.warned = b.population(), false
	}
	count := len(b.recent) + len(added)
	if b.limit != nil && (mark == b.heldMark() || len(b.held) > 0 || count > b.limit.of(b.before)) {
		b.held[parent.Clone()] = true
		return held
	}
	for _, child := range added {
		ref := child.resource.Ref(child.Clone())
		b.uids[ref] = strings.Clone(child.UID)
		b.recent = append(b.recent, admission{ref, b.uids[ref], b.clock.Now()})
	}
	if b.limit != nil || b.warned || !isMassive(count, b.before) {
		return admitted
	}
	b.warned = true
	b.meter.MassPrune()
	return massive
}

func (b *Brake) expireLocked() {
	for len(b.recent) > 0 && b.clock.Since(b.recent[0].at) >= pruneWindow {
		if oldest := b.recent[0]; b.uids[oldest.child] == oldest.uid {
			delete(b.uids, oldest.child)
		}
		b.recent = b.recent[1:]
		b.before = max(0, b.before-1)
	}
}

// clashesLocked reports whether any parent has a child that came back.
func (b *Brake) clashesLocked(parent kube.Key, leftovers []leftover) bool {
	known, wasClashing := b.returned[parent]
	delete(b.returned, parent)
	for _, child := range leftovers {
		prunedUID, wasPruned := b.uids[child.ref()]
		if wasPruned && prunedUID != child.UID || wasClashing && child.ref() == known {
			b.returned[parent.Clone()] = child.resource.Ref(child.Clone())
			break
		}
	}
	return len(b.returned) > 0
}

// noteCreation is told of each child that this process is about to make.
func (b *Brake) noteCreation(child kube.Ref) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.uids, child)
}

// lift is for a parent that has no leftovers.
func (b *Brake) lift(parent kube.Key) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.held)+len(b.returned) > 0 {
		delete(b.held, parent)
		delete(b.returned, parent)
		b.measureLocked()
	}
}

func (b *Brake) measureLocked() { b.meter.PruneHeld(len(b.held) + len(b.returned)) }
