package runtime

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/values/object"
)

// CoreModules returns the modules that every script has.
func CoreModules() []*Module { return []*Module{globals, fmtModule, varsModule} }

var globals = &Module{
	Doc:     "Functions that kite adds to Starlark's own.",
	Classes: []*Class{sharedDictClass},
	Builtins: []*Builtin{
		{
			Name: "fail", Doc: "Raises an error. With `retry=False` a controller waits for the object's next change; with `retry_after`, that long in place of its backoff.",
			Effect: Local, Returns: Shape{Form: NoValue},
			Rest: "message", Keywords: []Param{
				Bool.Default("retry", starlark.True), Duration.Opt("retry_after"), String.Default("sep", starlark.String(" ")), String.Opt("msg"),
			},
			NoTry: true, Run: fail,
		},
		digBuiltin,
		{
			Name: "sum", Doc: "Adds up the items.",
			Effect: Pure, Returns: Shape{Form: Total},
			Params: []Param{Iterable.Arg("items"), Any.Default("start", starlark.MakeInt(0))},
			NoTry:  true, Run: sum,
		},
		{
			Name: "round", Doc: "Rounds half to even: to an int, or to a float with `digits` decimals.",
			Effect: Pure, Returns: Plain,
			Params: []Param{Number.Arg("number"), IntRange(-300, 300).Opt("digits")},
			NoTry:  true, Run: round,
		},
		{
			Name: "struct", Doc: "Returns an immutable record; `+` merges two.",
			Effect: Pure, Returns: Shape{Form: KeywordRecord},
			RestKeywords: "fields", NoTry: true,
			Run: func(c *Call) (starlark.Value, error) {
				fields := starlark.StringDict{}
				for _, field := range c.RestKeywords {
					fields[string(field[0].(starlark.String))] = field[1]
				}
				return object.NewRecord("struct", fields), nil
			},
		},
		{
			Name: "Result", Doc: "Returns a value like those of the `try_` functions; its truth is `ok`.",
			Effect: Pure, Returns: Shape{Form: RecordOf, Fields: map[string]Shape{
				"ok": Plain, "value": {Form: SameAs, Param: "value"}, "error": Plain, "reason": Plain,
			}},
			Params: []Param{Bool.Arg("ok"), Any.Default("value", starlark.None), String.Opt("error"), String.Opt("reason")},
			NoTry:  true,
			Run: func(c *Call) (starlark.Value, error) {
				return newResult(c.Bool("ok"), c.Value("value"), c.String("error"), c.String("reason")), nil
			},
		},
		{
			Name: "shared_dict", Doc: "Returns a locked dict that parallel handlers can change. It stores read-only copies.",
			Effect: Local, Returns: Shape{Form: CopiedDict},
			Params: []Param{Dict.Opt("items")}, NoTry: true, Run: newSharedDict,
		},
	},
}

// Display returns a value as print shows it.
func Display(v starlark.Value) string {
	switch v := v.(type) {
	case starlark.String:
		return string(v)
	case starlark.Bytes:
		return string(v)
	}
	return v.String()
}

func join(values starlark.Tuple, separator string) string {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = Display(v)
	}
	return strings.Join(parts, separator)
}

func fail(c *Call) (starlark.Value, error) {
	message := c.String("msg") + join(c.Rest, c.String("sep"))
	if message == "" {
		message = "fail() was called"
	}
	failure := &Failure{Message: message, Retry: c.Bool("retry")}
	if failure.Retry {
		failure.Wait = c.Duration("retry_after")
	}
	return nil, failure
}

func sum(c *Call) (starlark.Value, error) {
	total := c.Value("start")
	for item := range starlark.Elements(c.Value("items").(starlark.Iterable)) {
		err := c.Context().Err()
		if err == nil {
			total, err = starlark.Binary(syntax.PLUS, total, item)
		}
		if err != nil {
			return nil, err
		}
	}
	return total, nil
}

func round(c *Call) (starlark.Value, error) {
	number := c.Value("number")
	_, isInt := number.(starlark.Int)
	digits := c.Int("digits")
	if isInt && digits >= 0 {
		return number, nil
	}
	rounded := starlark.Float(roundTo(c.Float("number"), digits))
	if c.Has("digits") && !isInt {
		return rounded, nil
	}
	n, err := starlark.NumberToInt(rounded)
	if err != nil {
		return nil, fmt.Errorf("number: %w", err)
	}
	return n, nil
}

// roundTo goes through decimal text, since scaling up would add an error of its own.
func roundTo(number float64, digits int) float64 {
	scale := math.Pow10(max(-digits, 0))
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number/scale, 'f', max(digits, 0), 64), 64)
	return rounded * scale
}
