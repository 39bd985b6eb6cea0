package election

import (
	"cmp"
	"maps"
	"slices"
)

// plan shares count ranges among the takers, given what each holds now. Shares differ by at most one, and
// no range moves that need not. Replicas that know the same come to the same plan.
func plan(count int, takers map[string][]int) map[string][]int {
	// Those that hold the most get the larger shares.
	order := slices.SortedFunc(maps.Keys(takers), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(takers[b]), len(takers[a])), cmp.Compare(a, b))
	})
	shares, taken := map[string][]int{}, make([]bool, count)
	fill := func(candidates func(taker string) []int) {
		for i, taker := range order {
			size := count / len(order)
			if i < count%len(order) {
				size++
			}
			for _, index := range candidates(taker) {
				if len(shares[taker]) < size && index >= 0 && index < count && !taken[index] {
					shares[taker], taken[index] = append(shares[taker], index), true
				}
			}
		}
	}
	fill(func(taker string) []int { return takers[taker] })
	fill(func(string) []int { return allRanges(count) })
	return shares
}

func allRanges(count int) []int {
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	return all
}
