package control

import (
	"slices"
	"strconv"
	"strings"

	"kite/internal/engine/election"
)

// A Holding is the ranges of one replica or, with no Replica, those that none holds.
type Holding struct {
	Replica string `json:"replica"`
	// Self marks the process that reports.
	Self   bool  `json:"self,omitempty"`
	Ranges []int `json:"ranges"`
}

func (h Holding) String() string {
	switch {
	case h.Replica == "":
		return "no replica holds the ranges " + joinNumbers(h.Ranges)
	case h.Self:
		return h.Replica + " (this replica) holds the ranges " + joinNumbers(h.Ranges)
	}
	return h.Replica + " holds the ranges " + joinNumbers(h.Ranges)
}

func holdingsOf(group *election.Group) (all []Holding) {
	holders, self := group.Holders()
	for _, replica := range slices.Compact(slices.Sorted(slices.Values(holders))) {
		all = append(all, Holding{Replica: replica, Self: replica == self, Ranges: heldBy(holders, replica)})
	}
	return all
}

func heldBy(holders []string, replica string) (indexes []int) {
	for index, holder := range holders {
		if holder == replica {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

func joinNumbers(numbers []int) string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = strconv.Itoa(n)
	}
	return strings.Join(texts, ",")
}
