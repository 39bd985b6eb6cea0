package election

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	fakeclock "k8s.io/utils/clock/testing"
)

func TestPlansAreEvenAndMoveNoRangeWithoutNeed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for count := 1; count <= 64; count++ {
		shares := map[string][]int{}
		for step := range 40 {
			takers, changed := maps.Clone(shares), fmt.Sprint("replica-", random.IntN(8))
			left, wasThere := takers[changed]
			if delete(takers, changed); !wasThere {
				takers[changed] = nil
			}
			next := plan(count, takers)
			var all []int
			moved := 0
			for taker, before := range takers {
				if size := len(next[taker]); size < count/len(takers) || size > (count+len(takers)-1)/len(takers) {
					t.Fatalf("%d ranges, step %d: uneven shares %v", count, step, next)
				}
				all = append(all, next[taker]...)
				moved += len(slices.DeleteFunc(slices.Clone(next[taker]), func(index int) bool { return slices.Contains(before, index) }))
				takers[taker] = next[taker]
			}
			if len(takers) > 0 && !slices.Equal(slices.Sorted(slices.Values(all)), allRanges(count)) {
				t.Fatalf("%d ranges, step %d: not each range once in %v", count, step, next)
			}
			// Only the ranges of the one that came or went have to move.
			if needed := len(left) + len(next[changed]); moved > needed {
				t.Fatalf("%d ranges, step %d: %d moved from %v to %v", count, step, moved, shares, next)
			}
			if again := plan(count, takers); fmt.Sprint(again) != fmt.Sprint(next) {
				t.Fatalf("%d ranges, step %d: the plan %v leads to %v", count, step, next, again)
			}
			shares = takers
		}
	}
}

func TestOnlySilenceProvesThatAReplicaHasGone(t *testing.T) {
	const holder = "group"
	clock := fakeclock.NewFakeClock(time.Now())
	newRoster := func(self string) *roster {
		return &roster{clock: clock, holder: holder, self: self, others: map[string]sighting{}, gone: map[string]time.Time{}}
	}
	lease := &coordinationv1.Lease{}
	write := func(r *roster, as string) {
		r.saw(lease, clock.Now())
		lease.Spec.HolderIdentity = &as
		r.edit(lease)
	}
	expect := func(what string, got, want bool) {
		t.Helper()
		if got != want {
			t.Errorf("%s: %t", what, got)
		}
	}
	a, b := newRoster("a"), newRoster("b")
	write(b, holder)
	write(a, holder)
	expect("one that was never seen has gone", a.isGone("c"), false)

	lease.Annotations = nil
	clock.Step(LeaseDuration - time.Second)
	write(a, holder)
	expect("one that was erased has gone", a.isGone("b"), false)
	write(b, holder)
	write(a, holder)

	asked := clock.Now()
	clock.Step(LeaseDuration)
	a.saw(lease, asked)
	expect("a late reply shows that it has gone", a.isGone("b"), false)
	write(a, "")
	expect("a silent one has gone", a.isGone("b"), true)
	expect("the last to leave frees the Lease", *lease.Spec.HolderIdentity == "", true)

	c, d := newRoster("c"), newRoster("d")
	write(c, holder)
	write(d, holder)
	write(c, "")
	expect("the Lease stays the group's while one is left", *lease.Spec.HolderIdentity == holder, true)
}
