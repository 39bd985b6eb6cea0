package starlib

import (
	"fmt"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/base/calendar"
	"kite/runtime"
)

// The types of a cron line and of a time zone's name, for any module that takes them.
var (
	CronType = runtime.Text("cron", func(line string) error { _, err := calendar.ParseCron(line, time.UTC); return err })
	ZoneType = runtime.Text("zone", func(name string) error { _, err := calendar.Zone(name); return err })
	// CronZoneType is for the zone of a cron line.
	CronZoneType = runtime.Text("zone", func(name string) error { _, err := calendar.CronZone(name); return err })
)

// Time returns a time as a script value.
func Time(t time.Time) starlark.Value { return timeValue{t} }

var cronBuiltin = &runtime.Builtin{
	Name: "cron", Doc: "Returns the times of a cron line, such as `\"30 2 * * MON-FRI\"`, `\"@daily\"` or `\"@every 30s\"`, in a time zone.",
	Effect: runtime.Local, Returns: runtime.Shape{Form: runtime.InstanceOf, Class: cronClass},
	// Both often come from an annotation, so bad text is left to the builtin, whose try_ twin can report it.
	Params: []runtime.Param{runtime.String.Arg("spec"), runtime.String.Default("timezone", starlark.String("UTC"))},
	Check:  func(c *runtime.Call) error { _, err := readCron(c); return err },
	Run: func(c *runtime.Call) (starlark.Value, error) {
		cron, err := readCron(c)
		return runtime.NewInstance(cronClass, cron, nil), err
	},
}

// readCron returns nil for a call that is only written down, and whose line is not known.
func readCron(c *runtime.Call) (*calendar.Cron, error) {
	name := c.String("timezone")
	if c.Has("timezone") && c.Value("timezone") == nil {
		name = "UTC" // the zone is not known, but the line can still be checked
	}
	zone, err := calendar.CronZone(name)
	if err != nil || c.Value("spec") == nil {
		return nil, err
	}
	return calendar.ParseCron(c.String("spec"), zone)
}

var cronClass = &runtime.Class{
	Name: "time.cron", Doc: "The times of a cron line. They are in its zone.",
	Methods: []*runtime.Builtin{
		cronMethod("next", "Returns the first of the times that is after `time`.", (*calendar.Cron).Next),
		cronMethod("prev", "Returns the last of the times that is before `time`.", (*calendar.Cron).Prev),
	},
}

func cronMethod(name, doc string, find func(*calendar.Cron, time.Time) time.Time) *runtime.Builtin {
	return &runtime.Builtin{
		Name: name, Doc: doc, Params: []runtime.Param{timeType.Arg("time")}, NoTry: true,
		Effect: runtime.Local, Returns: runtime.Plain,
		Run: func(c *runtime.Call) (starlark.Value, error) {
			t := timeArg(c)
			if err := checkYear(t); err != nil {
				return nil, err
			}
			return timeValue{find(runtime.DataOf[*calendar.Cron](c), t)}, nil
		},
	}
}

// checkYear keeps to the times that RFC 3339 can write.
func checkYear(t time.Time) error {
	if t.Year() < 1 || t.Year() > 9999 {
		return fmt.Errorf("the year %d is not between 1 and 9999", t.Year())
	}
	return nil
}

var (
	yearType, monthType, dayType = runtime.IntRange(1, 9999), runtime.IntRange(1, 12), runtime.IntRange(1, 31)
	timeOfDay                    = []runtime.Param{
		runtime.IntRange(0, 23).Opt("hour"), runtime.IntRange(0, 59).Opt("minute"), runtime.IntRange(0, 59).Opt("second"),
	}
	// dateStep is wide enough for any two dates, and cannot overflow.
	dateStep = runtime.IntRange(-4_000_000, 4_000_000)
)

var dateBuiltin = &runtime.Builtin{
	Name: "date", Doc: "Returns the time at which the clocks of `zone` show a date and a time of day.",
	Effect: runtime.Local, Returns: runtime.Plain,
	Params:   append([]runtime.Param{yearType.Arg("year"), monthType.Arg("month"), dayType.Arg("day")}, timeOfDay...),
	Keywords: []runtime.Param{ZoneType.Default("zone", starlark.String("UTC"))},
	Run: func(c *runtime.Call) (starlark.Value, error) {
		wall, err := withFields(c, time.Time{})
		return timeValue{calendar.Instant(wall, zoneArg(c))}, err
	},
}

// withFields returns a wall time with the fields that the call gives. Giving any of the time of day drops the fraction of a second.
func withFields(c *runtime.Call, wall time.Time) (time.Time, error) {
	field := func(name string, value int) int {
		if c.Has(name) {
			return c.Int(name)
		}
		return value
	}
	year, month, day := field("year", wall.Year()), time.Month(field("month", int(wall.Month()))), field("day", wall.Day())
	if day > calendar.DaysIn(year, month) {
		return wall, fmt.Errorf("%s %d has no day %d", month, year, day)
	}
	fraction := wall.Nanosecond()
	if c.Has("hour") || c.Has("minute") || c.Has("second") {
		fraction = 0
	}
	return time.Date(year, month, day, field("hour", wall.Hour()), field("minute", wall.Minute()), field("second", wall.Second()), fraction, time.UTC), nil
}

var calendarMethods = []*runtime.Builtin{
	calendarMethod(runtime.Builtin{
		Name: "add_date", Doc: "Returns the same time of day on a later or earlier date. A day that the month lacks becomes its last.",
		Params: []runtime.Param{dateStep.Opt("years"), dateStep.Opt("months"), dateStep.Opt("days")},
	}, func(c *runtime.Call, t time.Time) (time.Time, error) {
		return calendar.AddDate(t, c.Int("years"), c.Int("months"), c.Int("days")), nil
	}),
	calendarMethod(runtime.Builtin{
		Name: "replace", Doc: "Returns the time, in the same zone, with other values for some fields.",
		Keywords: append([]runtime.Param{yearType.Opt("year"), monthType.Opt("month"), dayType.Opt("day")}, timeOfDay...),
	}, func(c *runtime.Call, t time.Time) (time.Time, error) {
		wall, err := withFields(c, calendar.Wall(t))
		return calendar.Move(t, wall), err
	}),
	calendarMethod(runtime.Builtin{
		Name: "start_of", Doc: "Returns the first instant of the time's day, week (from Monday), month or year, in its zone.",
		Params: []runtime.Param{runtime.OneOf("day", "week", "month", "year").Arg("period")},
	}, func(c *runtime.Call, t time.Time) (time.Time, error) {
		return calendar.StartOf(t, calendar.Period(strings.ToLower(c.String("period")))), nil
	}),
}

func calendarMethod(b runtime.Builtin, compute func(*runtime.Call, time.Time) (time.Time, error)) *runtime.Builtin {
	b.NoTry, b.Effect, b.Returns = true, runtime.Local, runtime.Plain
	b.Run = func(c *runtime.Call) (starlark.Value, error) {
		t, err := compute(c, c.Receiver.(timeValue).time)
		if err != nil {
			return nil, err
		}
		return timeValue{t}, checkYear(t)
	}
	return &b
}
