// Package surface lists what users can depend on, one fact a line, and tells growth from a break.
package surface

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Facts maps a subject, such as "builtin k8s.get(kind) position", to its value.
type Facts map[string]string

// demands end the subjects whose values list what a caller must bring. Such a list may shrink.
var demands = []string{" requires", " needs"}

// nothing is the value of an empty list.
const nothing = "nothing"

func list(items []string) string {
	if len(items) == 0 {
		return nothing
	}
	return strings.Join(slices.Sorted(slices.Values(items)), ", ")
}

// Parse reads what [Facts.String] wrote.
func Parse(text string) (Facts, error) {
	facts := Facts{}
	for i, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
		subject, value, ok := strings.Cut(line, ": ")
		if !ok {
			return nil, fmt.Errorf("line %d: got %q, want SUBJECT: VALUE", i+1, line)
		}
		if _, repeated := facts[subject]; repeated {
			return nil, fmt.Errorf("line %d: %s is given twice", i+1, subject)
		}
		facts[subject] = value
	}
	return facts, nil
}

// String returns a "SUBJECT: VALUE" line for each fact, in order.
func (f Facts) String() string {
	var text strings.Builder
	for _, subject := range slices.Sorted(maps.Keys(f)) {
		text.WriteString(subject + ": " + f[subject] + "\n")
	}
	return text.String()
}

// Breaks describes each released fact that does not hold today.
func Breaks(released, today Facts) []string {
	var breaks []string
	for _, subject := range slices.Sorted(maps.Keys(released)) {
		was := released[subject]
		now, exists := today[subject]
		switch {
		case !exists:
			breaks = append(breaks, fmt.Sprintf("%s is gone (was: %s)", subject, was))
		case now != was && !demandsLess(subject, was, now) && !addsChoices(subject, was, now):
			breaks = append(breaks, fmt.Sprintf("%s: %s (was: %s)", subject, now, was))
		}
	}
	return breaks
}

// addsChoices reports whether a flag of a type such as text|json has only gained choices.
func addsChoices(subject, was, now string) bool {
	return strings.HasPrefix(subject, "command ") && strings.HasSuffix(subject, " type") && strings.Contains(was, "|") && strings.HasPrefix(now, was+"|")
}

func demandsLess(subject, was, now string) bool {
	isDemand := slices.ContainsFunc(demands, func(end string) bool { return strings.HasSuffix(subject, end) })
	before := append(strings.Split(was, ", "), nothing)
	isNew := func(item string) bool { return !slices.Contains(before, item) }
	return isDemand && !slices.ContainsFunc(strings.Split(now, ", "), isNew)
}
