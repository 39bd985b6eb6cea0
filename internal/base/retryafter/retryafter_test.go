package retryafter_test

import (
	"net/http"
	"testing"
	"time"

	"kite/internal/base/retryafter"
)

func TestIn(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	date := func(d time.Duration) string { return now.Add(d).Format(http.TimeFormat) }
	for _, c := range []struct{ retryAfter, date, want string }{
		{"120", "", "2m0s"}, {"0", "", "0s"}, {"1.5", "", "1.5s"}, {"99999999999999999999", "", "24h0m0s"},
		{date(time.Minute), "", "1m0s"}, {date(-time.Minute), "", "0s"}, {date(time.Minute), date(-time.Hour), "1h1m0s"},
		{"", "", "none"}, {"-1", "", "none"}, {"NaN", "", "none"}, {"soon", "", "none"},
	} {
		got := "none"
		if wait, found := retryafter.In(http.Header{"Retry-After": {c.retryAfter}, "Date": {c.date}}, now); found {
			got = wait.String()
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
