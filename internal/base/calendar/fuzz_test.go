package calendar_test

import (
	"testing"
	"time"

	"kite/internal/base/calendar"
)

func FuzzCron(f *testing.F) {
	for _, seed := range []string{"30 2 * * MON-FRI", "*/7 * 1,15 * 0", "0 0 29 2 *", "0 0 30 2 *", "@daily", "@every 1d12h", "@every -1s", "TZ=UTC * * * * *"} {
		f.Add(seed, uint32(1_774_746_000)) // when the zone's clocks go forward
	}
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, line string, seconds uint32) {
		cron, err := calendar.ParseCron(line, zone)
		if err != nil {
			return
		}
		now := time.Unix(int64(seconds), 0)
		next := cron.Next(now)
		if !next.After(now) || cron.Prev(next).After(now) || !cron.Prev(next.Add(time.Nanosecond)).Equal(next) {
			t.Errorf("after %s, %q is due at %s, and before that at %s", now, line, next, cron.Prev(next))
		}
	})
}
