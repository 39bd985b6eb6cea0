package starlib

import (
	"cmp"
	"errors"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/runtime"
)

// A durationValue is the script type duration.
type durationValue time.Duration

var _ runtime.DurationValue = durationValue(0)

var durationClass = &runtime.Class{
	Name: "duration",
	Zero: durationValue(0),
	Doc:  "A length of time with the fields `hours minutes seconds` (floats), `milliseconds nanoseconds` and `string`. Durations compare, add, subtract, multiply and divide.",
}

// signedDuration is runtime.Duration with negative ones allowed.
var signedDuration = &runtime.Type{Name: "duration", Check: func(v starlark.Value) error { _, err := asSignedDuration(v); return err }}

// durationText leaves bad text to the builtin, so that its try_ twin can report it.
var durationText = &runtime.Type{Name: "duration", Check: func(v starlark.Value) error {
	if _, isText := v.(starlark.String); isText {
		return nil
	}
	return signedDuration.Check(v)
}}

func asSignedDuration(v starlark.Value) (time.Duration, error) {
	switch v := v.(type) {
	case durationValue:
		return v.Duration(), nil
	case starlark.String:
		return runtime.ParseDuration(string(v))
	}
	return runtime.AsDuration(v)
}

func durationArg(c *runtime.Call) time.Duration {
	d, _ := asSignedDuration(c.Value("duration"))
	return d
}

func (d durationValue) Duration() time.Duration   { return time.Duration(d) }
func (d durationValue) String() string            { return d.Duration().String() }
func (d durationValue) Type() string              { return "duration" }
func (d durationValue) Freeze()                   {}
func (d durationValue) Truth() starlark.Bool      { return d != 0 }
func (d durationValue) Hash() (uint32, error)     { return d.nanoseconds().Hash() }
func (d durationValue) JSONValue() starlark.Value { return starlark.String(d.String()) }
func (d durationValue) nanoseconds() starlark.Int { return starlark.MakeInt64(int64(d)) }

func (d durationValue) Cmp(other starlark.Value, _ int) (int, error) {
	return cmp.Compare(d, other.(durationValue)), nil
}

func (d durationValue) AttrNames() []string {
	return []string{"hours", "minutes", "seconds", "milliseconds", "nanoseconds", "string"}
}

func (d durationValue) Attr(name string) (starlark.Value, error) {
	switch name {
	case "hours":
		return starlark.Float(d.Duration().Hours()), nil
	case "minutes":
		return starlark.Float(d.Duration().Minutes()), nil
	case "seconds":
		return starlark.Float(d.Duration().Seconds()), nil
	case "milliseconds":
		return starlark.MakeInt64(d.Duration().Milliseconds()), nil
	case "nanoseconds":
		return d.nanoseconds(), nil
	case "string":
		return starlark.String(d.String()), nil
	}
	return nil, nil
}

func (d durationValue) Unary(op syntax.Token) (starlark.Value, error) {
	if op != syntax.MINUS {
		return nil, nil
	}
	return d.compute(syntax.STAR, starlark.MakeInt(-1))
}

func (d durationValue) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	divides := side == starlark.Left && (op == syntax.SLASH || op == syntax.SLASHSLASH)
	switch other := other.(type) {
	case durationValue:
		if divides {
			return starlark.Binary(op, d.nanoseconds(), other.nanoseconds())
		} else if op == syntax.PLUS || op == syntax.MINUS {
			return d.compute(op, other.nanoseconds())
		}
	case starlark.Int, starlark.Float:
		if divides || op == syntax.STAR {
			return d.compute(op, other)
		}
	}
	return nil, nil
}

// compute uses Starlark's unbounded numbers, so that an overflow is seen.
func (d durationValue) compute(op syntax.Token, operand starlark.Value) (starlark.Value, error) {
	result, err := starlark.Binary(op, d.nanoseconds(), operand)
	if err != nil {
		return nil, err
	}
	whole, err := starlark.NumberToInt(result)
	if err != nil {
		return nil, err
	}
	n, fits := whole.Int64()
	if !fits {
		return nil, errors.New("duration is longer than the limit of 292 years")
	}
	return durationValue(n), nil
}
