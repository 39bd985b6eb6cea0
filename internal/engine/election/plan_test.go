package election

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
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
