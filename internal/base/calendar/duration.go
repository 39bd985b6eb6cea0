package calendar

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// wellFormed matches what time.ParseDuration can refuse only for its length.
var wellFormed = regexp.MustCompile(`^[-+]?([0-9]+(\.[0-9]*)?([nuµm]?s|m|h))+$`)

// ParseDuration is time.ParseDuration with leading days: "7d", "1d12h".
func ParseDuration(text string) (time.Duration, error) {
	inHours := text
	if days, rest, ok := strings.Cut(text, "d"); ok && strings.Trim(days, "+-.0123456789") == "" {
		if n, err := strconv.ParseFloat(days, 64); err == nil {
			inHours = strconv.FormatFloat(n*24, 'f', -1, 64) + "h" + rest
		}
	}
	d, err := time.ParseDuration(inHours)
	if err != nil && wellFormed.MatchString(inHours) {
		return 0, fmt.Errorf("%q is longer than the limit of 292 years", text)
	}
	if err != nil {
		return 0, fmt.Errorf(`%q is not a duration; write a number and a unit, as in "500ms", "30s", "1h30m" or "7d"`, text)
	}
	return d, nil
}
