// Package calendar reckons with dates and cron lines in time zones.
//
// All of it is done on wall times, which are what a zone's clocks show, written as if in UTC. So there
// is one rule for summer time: a wall time stands for the first instant at which the clocks show it or, if
// they skip it, for the instant of their jump.
package calendar

import (
	"fmt"
	"slices"
	"time"
	_ "time/tzdata" // container images often have no zone files
)

// Zone returns the time zone with a name.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf(`unknown time zone %q; write a name such as "Europe/Berlin" or "UTC"`, name)
	}
	return zone, nil
}

// CronZone is [Zone] for a cron line, on whose times all replicas must agree. Like a CronJob, it wants the zone named.
func CronZone(name string) (*time.Location, error) {
	if name == "" || name == "Local" {
		return nil, fmt.Errorf(`%q names no time zone; write a name such as "Europe/Berlin" or "UTC"`, name)
	}
	return Zone(name)
}

// Wall returns what the clocks of t's zone show at t.
func Wall(t time.Time) time.Time { return t.UTC().Add(offsetAt(t)) }

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// day is more than any zone's offset, and less than half the time between two changes of one.
const day = 24 * time.Hour

// showings returns the instants at which a zone's clocks show a wall time, in order: one, or none or two when they change.
func showings(wall time.Time, zone *time.Location) (instants []time.Time) {
	for _, near := range []time.Time{wall.Add(-day), wall.Add(day)} {
		if t := wall.Add(-offsetAt(near.In(zone))).In(zone); Wall(t).Equal(wall) {
			instants = append(instants, t)
		}
	}
	return slices.CompactFunc(instants, time.Time.Equal)
}

// Instant returns the instant that a wall time stands for in a zone.
func Instant(wall time.Time, zone *time.Location) time.Time {
	if instants := showings(wall, zone); len(instants) > 0 {
		return instants[0]
	}
	afterJump := wall.Add(-offsetAt(wall.Add(-day).In(zone))).In(zone)
	jump, _ := afterJump.ZoneBounds()
	return jump
}

// Move is [Instant] in t's zone, except that a time in the second of two repeated hours stays in it.
func Move(t, wall time.Time) time.Time {
	if sameOffset := wall.Add(-offsetAt(t)).In(t.Location()); Wall(sameOffset).Equal(wall) && sameOffset.Sub(t).Abs() < time.Hour {
		return sameOffset
	}
	return Instant(wall, t.Location())
}

// AddDate returns the same time of day on another date. A day that the month lacks becomes its last.
func AddDate(t time.Time, years, months, days int) time.Time {
	wall := Wall(t)
	first := wall.AddDate(years, months, 1-wall.Day())
	return Move(t, first.AddDate(0, 0, min(wall.Day(), DaysIn(first.Year(), first.Month()))-1+days))
}

// DaysIn returns the length of a month.
func DaysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// A Period is a part of the calendar.
type Period string

// The periods. A week begins on Monday.
const (
	Day   Period = "day"
	Week  Period = "week"
	Month Period = "month"
	Year  Period = "year"
)

// StartOf returns the first instant of the period that t is in.
func StartOf(t time.Time, period Period) time.Time {
	year, month, date := t.Date()
	switch period {
	case Week:
		date -= (int(t.Weekday()) + 6) % 7
	case Month:
		date = 1
	case Year:
		month, date = time.January, 1
	}
	return Instant(time.Date(year, month, date, 0, 0, 0, 0, time.UTC), t.Location())
}
