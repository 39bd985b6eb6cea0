package calendar

import (
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

// A Cron says at which instants something is due. It never changes.
type Cron struct {
	line string
	zone *time.Location
	// Either fields or interval is set.
	fields   *cron.SpecSchedule
	interval time.Duration
}

const (
	shortestInterval, longestInterval = 100 * time.Millisecond, 3660 * day
	// longestWait is that of February 29, in years, around a century.
	longestWait = 8
)

// parser reads a line as a CronJob does: if it restricts both the day of the month and of the week, either will do.
var parser = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom).
	WithMaxSearchYears(longestWait)

// ParseCron reads five fields, a name such as "@daily", or "@every" and a duration.
func ParseCron(line string, zone *time.Location) (*Cron, error) {
	c := &Cron{line: strings.Join(strings.Fields(line), " "), zone: zone}
	if err := c.parse(); err != nil {
		return nil, fmt.Errorf(`%.200q is not a schedule such as "30 2 * * MON-FRI", "@daily" or "@every 30s": %w`, line, err)
	}
	return c, nil
}

func (c *Cron) parse() (err error) {
	if length, isInterval := strings.CutPrefix(c.line, "@every "); isInterval {
		c.interval, err = ParseDuration(length)
		if err == nil && (c.interval < shortestInterval || c.interval > longestInterval) {
			return fmt.Errorf("an interval is between %s and ten years", shortestInterval)
		}
		return err
	}
	if strings.Contains(c.line, "TZ=") {
		return errors.New("give the zone as timezone=")
	}
	parsed, err := parser.Parse(c.line)
	if err != nil {
		return err
	}
	if c.fields, _ = parsed.(*cron.SpecSchedule); c.fields == nil || c.fields.Next(epoch).IsZero() {
		return errors.New("it is never due")
	}
	return nil
}

func (c *Cron) String() string { return c.line + " in " + c.zone.String() }

// Zone returns the zone whose clocks the line goes by.
func (c *Cron) Zone() *time.Location { return c.zone }

var epoch = time.Unix(0, 0).UTC()

// Next returns the first due time after t, in the cron's zone.
//
// A line that names hours goes by wall times, so each of its times comes once on every day. A line
// for all hours keeps its pace instead: through a repeated hour, and with no extra time for a skipped one.
func (c *Cron) Next(t time.Time) time.Time {
	t = t.Round(0).In(c.zone)
	switch {
	case c.fields == nil:
		// Intervals are counted from a fixed time, so that replicas agree and a restart puts nothing off.
		phase := epoch.Sub(epoch.Truncate(c.interval))
		return t.Add(-phase).Truncate(c.interval).Add(phase).Add(c.interval)
	case bits.OnesCount64(c.fields.Hour&(1<<24-1)) == 24:
		return c.nextShowing(t)
	}
	for wall := c.fields.Next(Wall(t)); ; wall = c.fields.Next(wall) {
		if due := Instant(wall, c.zone); due.After(t) {
			return due
		}
	}
}

// nextShowing returns the first instant after t at which the clocks show a time of the line.
func (c *Cron) nextShowing(t time.Time) (first time.Time) {
	// If the clocks are about to go back, wall times that have passed will come again.
	earliest := t.UTC().Add(min(offsetAt(t), offsetAt(t.Add(day))))
	for wall := c.fields.Next(earliest); ; wall = c.fields.Next(wall) {
		instants := showings(wall, c.zone)
		for _, due := range instants {
			if due.After(t) && (first.IsZero() || due.Before(first)) {
				first = due
			}
		}
		if len(instants) > 0 && instants[0].After(t) {
			return first
		}
	}
}

// Prev returns the last due time before t, in the cron's zone. It searches with [Cron.Next], so the two cannot disagree.
func (c *Cron) Prev(t time.Time) time.Time {
	const resolution = shortestInterval
	// The answer is after low, and not after high.
	low, high := t.Add(-resolution), t
	for step := resolution; !c.Next(low).Before(t); step *= 2 {
		low, high = low.Add(-step), low
	}
	for high.Sub(low) > resolution {
		if middle := low.Add(high.Sub(low) / 2); c.Next(middle).Before(t) {
			low = middle
		} else {
			high = middle
		}
	}
	return c.Next(low)
}
