package schedule

import (
	"hash/maphash"
	"slices"
	"time"

	"kite/internal/kube"
)

// A Move is a write of a pass that changed something.
type Move struct {
	// Target is zero for the pass's own object.
	Target kube.Ref
	// Describe names the target and the fields, for the log.
	Describe func() (target, fields string)
}

// A fingerprint stands for a Ref, and keeps none of its object's text alive.
type fingerprint uint64

// itself is the fingerprint of an entry's own object.
const itself fingerprint = 0

var fingerprintSeed = maphash.MakeSeed()

func fingerprintOf(r kube.Ref) fingerprint {
	return fingerprint(maphash.Comparable(fingerprintSeed, r))
}

func (m Move) fingerprint() fingerprint {
	if m.Target == (kube.Ref{}) {
		return itself
	}
	return fingerprintOf(m.Target)
}

// maxCauses is how many of the causes of a pass the guard looks at.
const maxCauses = 16

// A limit allows a burst of passes, and after that one in each period.
type limit struct {
	burst  int
	period time.Duration
}

var (
	// circleLimit is for passes that go in a circle: all that caused them is what they, or
	// the pass before, wrote. Someone is undoing those writes, or they feed on themselves.
	circleLimit = limit{burst: 20, period: 5 * time.Second}
	// writeLimit is for any pass that answers a change with a write. That is honest work, or else a
	// circle through other controllers. Changes merge while they wait, so honest work loses nothing.
	writeLimit = limit{burst: 100, period: 100 * time.Millisecond}
)

// spend adds a pass to a debt, which is the time at which all is paid off.
func (l limit) spend(debt *time.Time, now time.Time) { *debt = later(*debt, now).Add(l.period) }

// earliest returns when a debt allows the next pass.
func (l limit) earliest(debt time.Time) time.Time {
	return debt.Add(-time.Duration(l.burst) * l.period)
}

// A loopGuard slows an object whose passes keep causing each other.
type loopGuard struct {
	written               []fingerprint
	circleDebt, writeDebt time.Time
	warned                bool
}

// throttle returns the earliest time at which a change may cause the next pass and,
// if that is the beginning of a slowdown, the write to blame.
func (h *holder[M]) throttle(causes []fingerprint, moves []Move, now time.Time) (notBefore time.Time, contested *Move) {
	if len(causes) == 0 || len(moves) == 0 {
		return notBefore, nil
	}
	if h.guard == nil {
		h.guard = new(loopGuard)
	}
	g := h.guard
	written := make([]fingerprint, len(moves))
	for i, move := range moves {
		written[i] = move.fingerprint()
	}
	hasInput := slices.ContainsFunc(causes, func(cause fingerprint) bool {
		return !slices.Contains(written, cause) && !slices.Contains(g.written, cause)
	})
	g.written = written
	g.warned = g.warned && g.circleDebt.After(now)

	writeLimit.spend(&g.writeDebt, now)
	notBefore = writeLimit.earliest(g.writeDebt)
	if hasInput {
		// An honest pass makes up for one that only looked like a circle, as it read a change before its event came.
		g.circleDebt = g.circleDebt.Add(-circleLimit.period)
		return notBefore, nil
	}
	circleLimit.spend(&g.circleDebt, now)
	slowed := circleLimit.earliest(g.circleDebt)
	if slowed.After(now) && !g.warned {
		g.warned = true
		blamed := slices.IndexFunc(written, func(target fingerprint) bool { return slices.Contains(causes, target) })
		contested = &moves[max(blamed, 0)]
	}
	return later(notBefore, slowed), contested
}
