package children

import (
	"fmt"
	"strconv"
	"strings"
)

// A Limit is how many children may be pruned within a minute.
type Limit struct {
	Count int
	// Percent makes the count a share of the controller's children.
	Percent bool
}

// ParsePercent reads a limit such as "20%".
func ParsePercent(text string) (Limit, error) {
	number, isPercent := strings.CutSuffix(text, "%")
	count, err := strconv.Atoi(strings.TrimSpace(number))
	if !isPercent || err != nil || count < 0 || count > 100 {
		return Limit{}, fmt.Errorf(`%q is not a share from "0%%" to "100%%"; for a number of children, write it without quotes`, text)
	}
	return Limit{Count: count, Percent: true}, nil
}

func (l Limit) String() string {
	if l.Percent {
		return strconv.Itoa(l.Count) + "%"
	}
	return strconv.Itoa(l.Count)
}

// of returns the limit as a number. A share is rounded up, so that it lets one of a few children go.
func (l Limit) of(population int) int {
	if l.Percent {
		return (l.Count*population + 99) / 100
	}
	return l.Count
}
