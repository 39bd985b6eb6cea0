// Package retryafter reads how long a server or a script wants the next attempt put off.
package retryafter

import (
	"errors"
	"net/http"
	"strconv"
	"time"
)

// longest keeps one wrong header from putting work off for good.
const longest = 24 * time.Hour

// Of returns the wait that an error asks for with a RetryAfter method, or zero.
func Of(err error) time.Duration {
	var asking interface{ RetryAfter() time.Duration }
	if errors.As(err, &asking) {
		return asking.RetryAfter()
	}
	return 0
}

// In returns the wait in a reply's Retry-After, which is seconds or a date. A date counts from
// the reply's own Date, if it has one, since the server's clock may be off.
func In(header http.Header, now time.Time) (wait time.Duration, found bool) {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second)), true
	}
	at, err := http.ParseTime(text)
	if err != nil {
		return 0, false
	}
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return min(max(at.Sub(now), 0), longest), true
}
