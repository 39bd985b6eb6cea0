package calendar_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"kite/internal/base/calendar"
)

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func parse(t *testing.T, line, zoneName string) *calendar.Cron {
	t.Helper()
	zone, err := calendar.Zone(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	cron, err := calendar.ParseCron(line, zone)
	if err != nil {
		t.Fatal(err)
	}
	return cron
}

func TestCronAcrossSummerTime(t *testing.T) {
	for _, c := range []struct{ name, line, zone, times string }{
		{"a skipped time comes at the jump", "30 2 * * *", "Europe/Berlin", "2025-03-29T02:30:00+01:00 2025-03-30T03:00:00+02:00 2025-03-31T02:30:00+02:00"},
		{"several skipped times come once", "*/30 2,3 * * *", "Europe/Berlin", "2025-03-29T03:30:00+01:00 2025-03-30T03:00:00+02:00 2025-03-30T03:30:00+02:00"},
		{"a repeated time comes once", "30 2 * * *", "Europe/Berlin", "2025-10-25T02:30:00+02:00 2025-10-26T02:30:00+02:00 2025-10-27T02:30:00+01:00"},
		{"west of Greenwich", "30 1 * * *", "America/New_York", "2025-11-01T01:30:00-04:00 2025-11-02T01:30:00-04:00 2025-11-03T01:30:00-05:00"},
		{"hourly goes on in autumn", "30 * * * *", "Europe/Berlin", "2025-10-26T01:30:00+02:00 2025-10-26T02:30:00+02:00 2025-10-26T02:30:00+01:00 2025-10-26T03:30:00+01:00"},
		{"hourly goes on in spring", "30 * * * *", "Europe/Berlin", "2025-03-30T01:30:00+01:00 2025-03-30T03:30:00+02:00"},
		{"midnight is skipped", "@daily", "America/Santiago", "2025-09-06T00:00:00-04:00 2025-09-07T01:00:00-03:00 2025-09-08T00:00:00-03:00"},
		{"half an hour is skipped", "15 2 * * *", "Australia/Lord_Howe", "2025-10-04T02:15:00+10:30 2025-10-05T02:30:00+11:00 2025-10-06T02:15:00+11:00"},
		{"a day is skipped", "0 12 * * *", "Pacific/Apia", "2011-12-29T12:00:00-10:00 2011-12-31T00:00:00+14:00 2011-12-31T12:00:00+14:00"},
		{"either day will do", "0 0 13 * FRI", "UTC", "2025-05-09T00:00:00Z 2025-05-13T00:00:00Z 2025-05-16T00:00:00Z"},
		{"7 is Sunday", " 0  9 * * 6-7\r\n", "UTC", "2025-05-03T09:00:00Z 2025-05-04T09:00:00Z 2025-05-10T09:00:00Z"},
		{"a century has no leap day", "0 0 29 2 *", "UTC", "2092-02-29T00:00:00Z 2096-02-29T00:00:00Z 2104-02-29T00:00:00Z"},
		{"an interval ignores the clocks", "@every 1h", "Europe/Berlin", "2025-10-26T02:00:00+02:00 2025-10-26T02:00:00+01:00 2025-10-26T03:00:00+01:00"},
		{"an interval counts from 1970", "@every 7d", "UTC", "1969-12-25T00:00:00Z 1970-01-01T00:00:00Z 1970-01-08T00:00:00Z"},
	} {
		t.Run(c.name, func(t *testing.T) {
			cron, times := parse(t, c.line, c.zone), strings.Fields(c.times)
			for i := 1; i < len(times); i++ {
				earlier, later := at(t, times[i-1]), at(t, times[i])
				for _, between := range []time.Duration{0, time.Nanosecond, later.Sub(earlier) / 2, later.Sub(earlier) - time.Nanosecond} {
					if got := cron.Next(earlier.Add(between)).Format(time.RFC3339Nano); got != times[i] {
						t.Errorf("Next(%s) = %s, want %s", earlier.Add(between), got, times[i])
					}
					if got := cron.Prev(later.Add(-between)).Format(time.RFC3339Nano); got != times[i-1] {
						t.Errorf("Prev(%s) = %s, want %s", later.Add(-between), got, times[i-1])
					}
				}
			}
		})
	}
}

// The model watches the clocks minute by minute for a year.
func TestCronAgreesWithWatchingTheClocks(t *testing.T) {
	lines := map[string]func(wall time.Time) bool{
		"20 * * * *":         func(w time.Time) bool { return w.Minute() == 20 },
		"10,40 0-3,23 * * *": func(w time.Time) bool { return w.Minute()%30 == 10 && (w.Hour() <= 3 || w.Hour() == 23) },
		"0 2 * * SUN":        func(w time.Time) bool { return w.Minute() == 0 && w.Hour() == 2 && w.Weekday() == time.Sunday },
	}
	for _, zone := range []string{"Europe/Dublin", "America/Havana", "America/Santiago", "Australia/Lord_Howe", "Antarctica/Troll", "Africa/Casablanca"} {
		for line, matches := range lines {
			cron, everyHour := parse(t, line, zone), strings.Fields(line)[1] == "*"
			// Such a year has only rules, and no table of changes. It is also a leap year.
			start := time.Date(2040, 1, 2, 12, 0, 0, 0, cron.Zone())
			next, latestWall := cron.Next(start), calendar.Wall(start)
			for now := start; now.Sub(start) < 367*24*time.Hour; now = now.Add(10 * time.Minute) {
				due := everyHour && matches(calendar.Wall(now))
				for latestWall.Before(calendar.Wall(now)) {
					latestWall = latestWall.Add(10 * time.Minute)
					due = due || !everyHour && matches(latestWall)
				}
				if due != next.Equal(now) {
					t.Fatalf("%s: at %s due is %v, and the next time is %s", cron, now, due, next)
				}
				if due {
					next = cron.Next(now)
				}
			}
		}
	}
}

func TestBadLines(t *testing.T) {
	for line, want := range map[string]string{
		"":                       "empty",
		"* * * *":                "5 fields",
		"0 0 2 * * *":            "5 fields",
		"61 * * * *":             "61",
		"*/0 * * * *":            "step",
		"0 0 30 2 *":             "never due",
		"0 0 * * FUN":            "FUN",
		"@fortnightly":           "fortnightly",
		"@triggered":             "never due",
		"@every":                 "every",
		"@every 30":              "not a duration",
		"@every -1s":             "an interval is between",
		"@every 5000d":           "an interval is between",
		"CRON_TZ=UTC 0 0 * * * ": "timezone=",
	} {
		if _, err := calendar.ParseCron(line, time.UTC); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", line, err, want)
		}
	}
}

func TestZonesNeedNoFiles(t *testing.T) {
	imports, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !slices.Contains(strings.Fields(string(imports)), "time/tzdata") {
		t.Errorf("the zone database is not linked in (%v)", err)
	}
}
