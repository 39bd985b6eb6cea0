package starlib

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"kite/runtime"
)

var stringsModule = &runtime.Module{
	Name: "strings",
	Doc:  "What Starlark's string methods lack. Widths count characters, not bytes.",
	Builtins: []*runtime.Builtin{
		padder("ljust", "on the right", func(int) int { return 0 }),
		padder("rjust", "on the left", func(missing int) int { return missing }),
		padder("center", "on both sides", func(missing int) int { return missing / 2 }),
		ofTwoStrings("cut", "Returns `(before, after, found)` around the first `sep`.", "sep", func(s, sep string) starlark.Value {
			before, after, found := strings.Cut(s, sep)
			return starlark.Tuple{starlark.String(before), starlark.String(after), starlark.Bool(found)}
		}),
		ofTwoStrings("equal", "Reports whether the strings are equal but for case.", "t", func(s, t string) starlark.Value {
			return starlark.Bool(strings.EqualFold(s, t))
		}),
		ofTwoStrings("has_any", "Reports whether `s` has any of the characters.", "chars", func(s, chars string) starlark.Value {
			return starlark.Bool(strings.ContainsAny(s, chars))
		}),
		{
			Name: "quote", Doc: "Returns `s` in double quotes, with Go's escapes.", Params: []runtime.Param{runtime.String.Arg("s")},
			Effect: runtime.Pure, Returns: runtime.Plain,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				return starlark.String(strconv.Quote(c.String("s"))), nil
			},
		},
		{
			Name: "unquote", Doc: "Undoes `quote`.", Params: []runtime.Param{runtime.String.Arg("s")},
			Effect: runtime.Pure, Returns: runtime.Plain,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				s, err := strconv.Unquote(c.String("s"))
				if err != nil {
					return nil, errors.New("s is not a quoted string")
				}
				return starlark.String(s), nil
			},
		},
	},
}

func ofTwoStrings(name, doc, second string, run func(s, t string) starlark.Value) *runtime.Builtin {
	return &runtime.Builtin{
		Name: name, Doc: doc, Params: []runtime.Param{runtime.String.Arg("s"), runtime.String.Arg(second)},
		Effect: runtime.Pure, Returns: runtime.Plain,
		Run: func(c *runtime.Call) (starlark.Value, error) { return run(c.String("s"), c.String(second)), nil },
	}
}

var characterType = runtime.Text("character", func(s string) error {
	if utf8.RuneCountInString(s) != 1 {
		return fmt.Errorf("got %q, want one character", s)
	}
	return nil
})

func padder(name, where string, onLeft func(missing int) int) *runtime.Builtin {
	return &runtime.Builtin{
		Name: name, Doc: "Returns `s` filled up to `width` " + where + ".",
		Effect: runtime.Pure, Returns: runtime.Plain,
		Params: []runtime.Param{
			runtime.String.Arg("s"), runtime.IntRange(-maxTextSize, maxTextSize).Arg("width"), characterType.Default("fillchar", starlark.String(" ")),
		},
		Run: func(c *runtime.Call) (starlark.Value, error) {
			s, fill := c.String("s"), c.String("fillchar")
			missing := max(c.Int("width")-utf8.RuneCountInString(s), 0)
			left := onLeft(missing)
			return starlark.String(strings.Repeat(fill, left) + s + strings.Repeat(fill, missing-left)), nil
		},
	}
}
