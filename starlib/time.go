package starlib

import (
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
	"go.starlark.net/starlark"

	"kite/internal/base/calendar"
	"kite/runtime"
)

var (
	aTime     = runtime.Shape{Form: runtime.PlainValue, Class: timeClass}
	aDuration = runtime.Shape{Form: runtime.PlainValue, Class: durationClass}
)

var timeModule = &runtime.Module{
	Name:    "time",
	Doc:     "Times and durations. A time argument can be RFC 3339 text, and a duration text such as `\"90s\"` or `\"7d\"`.",
	Classes: []*runtime.Class{timeClass, durationClass, cronClass},
	Values: starlark.StringDict{
		"RFC3339": starlark.String(time.RFC3339), "RFC3339Nano": starlark.String(time.RFC3339Nano),
		"RFC1123": starlark.String(time.RFC1123), "RFC822": starlark.String(time.RFC822),
		"Kitchen": starlark.String(time.Kitchen), "DateTime": starlark.String(time.DateTime),
		"DateOnly": starlark.String(time.DateOnly), "TimeOnly": starlark.String(time.TimeOnly),
	},
	Builtins: []*runtime.Builtin{
		dateBuiltin, cronBuiltin,
		{
			Name: "now", Doc: "Returns the current time, in `zone` or else the machine's.",
			Effect: runtime.Varies, Returns: aTime,
			Params: []runtime.Param{ZoneType.Default("zone", starlark.String("Local"))},
			Run:    func(c *runtime.Call) (starlark.Value, error) { return timeValue{c.Now().In(zoneArg(c))}, nil },
		},
		{
			Name: "sleep", Doc: "Waits. When the main script calls it, handlers run meanwhile.",
			Effect: runtime.Sleeps, Returns: runtime.Plain,
			Params: []runtime.Param{signedDuration.Arg("duration")},
			Run:    func(c *runtime.Call) (starlark.Value, error) { return nil, c.Pause(durationArg(c)) },
		},
		{
			Name: "parse", Doc: "Reads `value` by a Go, strftime or named layout; a lone argument is RFC 3339. `zone` applies if the text has none.",
			Effect: runtime.Local, Returns: aTime,
			Params:   []runtime.Param{runtime.String.Arg("layout"), runtime.String.Opt("value")},
			Keywords: []runtime.Param{ZoneType.Default("zone", starlark.String("UTC"))},
			Run: func(c *runtime.Call) (starlark.Value, error) {
				layout, value := c.String("layout"), c.String("value")
				if !c.Has("value") {
					layout, value = time.RFC3339, layout
				}
				t, err := parseTime(layout, value, zoneArg(c))
				return timeValue{t}, err
			},
		},
		{
			Name: "from_unix", Doc: "Returns the time, in UTC, that is `seconds` after the start of 1970.",
			Effect: runtime.Local, Returns: aTime,
			Params: []runtime.Param{runtime.Int.Arg("seconds")},
			Run: func(c *runtime.Call) (starlark.Value, error) {
				return timeValue{time.Unix(int64(c.Int("seconds")), 0).UTC()}, nil
			},
		},
		{
			Name: "format", Doc: "Returns the time as text, by a Go, strftime or named layout; RFC 3339 by default.",
			Effect: runtime.Local, Returns: runtime.Plain,
			Params: []runtime.Param{timeType.Arg("time"), runtime.String.Opt("layout")},
			Run: func(c *runtime.Call) (starlark.Value, error) {
				return starlark.String(formatTime(timeArg(c), c.String("layout"))), nil
			},
		},
		{
			Name: "duration", Doc: "Returns the duration for text such as `\"1h30m\"`, `\"7d\"` or `\"-5s\"`.",
			Effect: runtime.Local, Returns: aDuration,
			Params: []runtime.Param{durationText.Arg("duration")},
			Run: func(c *runtime.Call) (starlark.Value, error) {
				d, err := asSignedDuration(c.Value("duration"))
				return durationValue(d), err
			},
		},
		{
			Name: "since", Doc: "Returns the duration from `time` to now.",
			Effect: runtime.Varies, Returns: aDuration,
			Params: []runtime.Param{timeType.Arg("time")},
			Run:    func(c *runtime.Call) (starlark.Value, error) { return durationValue(c.Now().Sub(timeArg(c))), nil },
		},
		{
			Name: "until", Doc: "Returns the duration from now to `time`, negative if that has passed.",
			Effect: runtime.Varies, Returns: aDuration,
			Params: []runtime.Param{timeType.Arg("time")},
			Run:    func(c *runtime.Call) (starlark.Value, error) { return durationValue(timeArg(c).Sub(c.Now())), nil },
		},
	},
}

func zoneArg(c *runtime.Call) *time.Location {
	zone, _ := calendar.Zone(c.String("zone"))
	return zone
}

var namedLayouts = map[string]string{
	"": time.RFC3339, "rfc3339": time.RFC3339, "rfc3339nano": time.RFC3339Nano, "rfc822": time.RFC822, "rfc1123": time.RFC1123,
	"kitchen": time.Kitchen, "stamp": time.Stamp, "datetime": time.DateTime,
	"date": time.DateOnly, "dateonly": time.DateOnly, "time": time.TimeOnly, "timeonly": time.TimeOnly,
}

func goLayout(layout string) string {
	if named, ok := namedLayouts[strings.ToLower(layout)]; ok {
		return named
	}
	return layout
}

func formatTime(t time.Time, layout string) string {
	if strings.Contains(layout, "%") {
		return timefmt.Format(t, layout)
	}
	return t.Format(goLayout(layout))
}

func parseTime(layout, value string, zone *time.Location) (time.Time, error) {
	if strings.Contains(layout, "%") {
		return timefmt.ParseInLocation(value, layout, zone)
	}
	return time.ParseInLocation(goLayout(layout), value, zone)
}
