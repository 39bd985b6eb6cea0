package starlib

import (
	"fmt"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/runtime"
)

// A timeValue is the script type time. Two are equal at the same instant, in any zone.
type timeValue struct{ time time.Time }

var timeType = &runtime.Type{Name: "time", Check: func(v starlark.Value) error { _, err := asTime(v); return err }}

func asTime(v starlark.Value) (time.Time, error) {
	switch v := v.(type) {
	case timeValue:
		return v.time, nil
	case starlark.String:
		t, err := time.Parse(time.RFC3339, string(v))
		if err != nil {
			return t, fmt.Errorf(`%s is not a time such as "2025-01-31T09:30:00Z"`, v)
		}
		return t, nil
	}
	return time.Time{}, runtime.WrongType(v, "time")
}

func timeArg(c *runtime.Call) time.Time {
	t, _ := asTime(c.Value("time"))
	return t
}

var timeClass = &runtime.Class{
	Name: "time",
	Zero: timeValue{},
	Doc:  "An instant with the fields `year month day hour minute second weekday` (a name) `zone unix unix_nano`. Times compare and subtract; `+` and `-` take a duration.",
	Methods: append([]*runtime.Builtin{
		timeMethod("add", "Returns the time a duration later.", signedDuration.Arg("duration"),
			func(c *runtime.Call, t time.Time) starlark.Value { return timeValue{t.Add(durationArg(c))} }),
		timeMethod("sub", "Returns the duration since another time.", timeType.Arg("time"),
			func(c *runtime.Call, t time.Time) starlark.Value { return durationValue(t.Sub(timeArg(c))) }),
		timeMethod("string", "Returns RFC 3339 text, or text by a Go layout, strftime or one of `rfc3339 rfc822 rfc1123 kitchen datetime date time stamp`.", runtime.String.Opt("format"),
			func(c *runtime.Call, t time.Time) starlark.Value {
				return starlark.String(formatTime(t, c.String("format")))
			}),
		timeMethod("in_location", "Returns the same instant in a named zone, such as `\"Europe/Berlin\"`.", ZoneType.Arg("zone"),
			func(c *runtime.Call, t time.Time) starlark.Value { return timeValue{t.In(zoneArg(c))} }),
	}, calendarMethods...),
}

func timeMethod(name, doc string, param runtime.Param, run func(*runtime.Call, time.Time) starlark.Value) *runtime.Builtin {
	return &runtime.Builtin{
		Name: name, Doc: doc, Params: []runtime.Param{param}, NoTry: true,
		Effect: runtime.Local, Returns: runtime.Plain,
		Run: func(c *runtime.Call) (starlark.Value, error) {
			return run(c, c.Receiver.(timeValue).time), nil
		},
	}
}

func (t timeValue) String() string            { return t.time.Format(time.RFC3339) }
func (t timeValue) Type() string              { return "time" }
func (t timeValue) Freeze()                   {}
func (t timeValue) Truth() starlark.Bool      { return true }
func (t timeValue) Hash() (uint32, error)     { return starlark.MakeInt64(t.time.UnixNano()).Hash() }
func (t timeValue) JSONValue() starlark.Value { return starlark.String(t.String()) }

func (t timeValue) Cmp(other starlark.Value, _ int) (int, error) {
	return t.time.Compare(other.(timeValue).time), nil
}

func (t timeValue) AttrNames() []string {
	return append(timeClass.MethodNames(), "year", "month", "day", "hour", "minute", "second", "weekday", "zone", "unix", "unix_nano")
}

func (t timeValue) Attr(name string) (starlark.Value, error) {
	switch name {
	case "year":
		return starlark.MakeInt(t.time.Year()), nil
	case "month":
		return starlark.MakeInt(int(t.time.Month())), nil
	case "day":
		return starlark.MakeInt(t.time.Day()), nil
	case "hour":
		return starlark.MakeInt(t.time.Hour()), nil
	case "minute":
		return starlark.MakeInt(t.time.Minute()), nil
	case "second":
		return starlark.MakeInt(t.time.Second()), nil
	case "weekday":
		return starlark.String(t.time.Weekday().String()), nil
	case "zone":
		return starlark.String(t.time.Format("MST")), nil
	case "unix":
		return starlark.MakeInt64(t.time.Unix()), nil
	case "unix_nano":
		return starlark.MakeInt64(t.time.Unix()).Mul(starlark.MakeInt(1e9)).Add(starlark.MakeInt(t.time.Nanosecond())), nil
	}
	return timeClass.Method(t, name), nil
}

func (t timeValue) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	subtracts := op == syntax.MINUS && side == starlark.Left
	switch other := other.(type) {
	case durationValue:
		if op == syntax.PLUS {
			return timeValue{t.time.Add(other.Duration())}, nil
		} else if subtracts {
			return timeValue{t.time.Add(-other.Duration())}, nil
		}
	case timeValue:
		if subtracts {
			return durationValue(t.time.Sub(other.time)), nil
		}
	}
	return nil, nil
}
