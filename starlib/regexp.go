package starlib

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"kite/runtime"
)

var (
	flagsType = runtime.Text("string", func(flags string) error {
		if strings.Trim(flags, "imsU") != "" {
			return fmt.Errorf("got %q, want letters out of imsU", flags)
		}
		return nil
	})
	matchLimit = []runtime.Param{runtime.Int.Default("n", starlark.MakeInt(-1))}
)

// regexpOperations are both functions that take a pattern and methods of a compiled one.
var regexpOperations = []struct {
	name, doc string
	params    []runtime.Param
	returns   runtime.Form
	run       func(c *runtime.Call, re *regexp.Regexp, s string) starlark.Value
}{
	{"match", "Reports whether the pattern matches anywhere in `s`.", nil, runtime.PlainValue,
		func(_ *runtime.Call, re *regexp.Regexp, s string) starlark.Value {
			return starlark.Bool(re.MatchString(s))
		}},
	{"find", "Returns the first `regexp.match`, or `None`.", nil, runtime.PlainValue,
		func(_ *runtime.Call, re *regexp.Regexp, s string) starlark.Value {
			if bounds := re.FindStringSubmatchIndex(s); bounds != nil {
				return newMatch(re, s, bounds)
			}
			return starlark.None
		}},
	{"find_all", "Returns a list of the matches, at most `n` unless that is negative.", matchLimit, runtime.PlainValue,
		func(c *runtime.Call, re *regexp.Regexp, s string) starlark.Value {
			var matches []starlark.Value
			for _, bounds := range re.FindAllStringSubmatchIndex(s, c.Int("n")) {
				matches = append(matches, newMatch(re, s, bounds))
			}
			return starlark.NewList(matches)
		}},
	{"replace", "Replaces every match with `repl`, in which `${1}` and `${name}` stand for groups.", []runtime.Param{runtime.String.Arg("repl")}, runtime.PlainValue,
		func(c *runtime.Call, re *regexp.Regexp, s string) starlark.Value {
			return starlark.String(re.ReplaceAllString(s, c.String("repl")))
		}},
	{"split", "Returns the text between the matches, in at most `n` parts unless that is negative.", matchLimit, runtime.AnyValue,
		func(c *runtime.Call, re *regexp.Regexp, s string) starlark.Value {
			return runtime.StringList(re.Split(s, c.Int("n")))
		}},
}

var regexpModule = func() *runtime.Module {
	compiled := &runtime.Class{Name: "regexp.pattern", Doc: "A compiled pattern, with the field `pattern`."}
	m := &runtime.Module{Name: "regexp", Doc: "Regular expressions in RE2's syntax.", Classes: []*runtime.Class{compiled, matchClass}}
	for _, op := range regexpOperations {
		params := slices.Concat([]runtime.Param{runtime.String.Arg("pattern"), runtime.String.Arg("s")}, op.params)
		m.Builtins = append(m.Builtins, &runtime.Builtin{
			Name: op.name, Doc: op.doc, Params: params, Effect: runtime.Pure, Returns: runtime.Shape{Form: op.returns},
			Run: func(c *runtime.Call) (starlark.Value, error) {
				re, err := regexp.Compile(c.String("pattern"))
				if err != nil {
					return nil, err
				}
				return op.run(c, re, c.String("s")), nil
			},
		})
		compiled.Methods = append(compiled.Methods, &runtime.Builtin{
			Name: op.name, Doc: op.doc, Params: params[1:], Effect: runtime.Pure, Returns: runtime.Shape{Form: op.returns},
			Run: func(c *runtime.Call) (starlark.Value, error) {
				return op.run(c, runtime.DataOf[*regexp.Regexp](c), c.String("s")), nil
			},
		})
	}
	m.Builtins = append(m.Builtins, &runtime.Builtin{
		Name: "compile", Doc: "Returns a `regexp.pattern`. Flags: `i` ignores case, `m` anchors at lines, `s` lets `.` match a newline, `U` is not greedy.",
		Effect: runtime.Pure, Returns: runtime.Plain,
		Params: []runtime.Param{runtime.String.Arg("pattern"), flagsType.Opt("flags")},
		Run: func(c *runtime.Call) (starlark.Value, error) {
			pattern := c.String("pattern")
			if flags := c.String("flags"); flags != "" {
				pattern = "(?" + flags + ")" + pattern
			}
			re, err := regexp.Compile(pattern)
			return runtime.NewInstance(compiled, re, starlark.StringDict{"pattern": c.Value("pattern")}), err
		},
	})
	return m
}()

// A match holds the whole matched text, then each group.
type match struct {
	re     *regexp.Regexp
	groups starlark.Tuple
}

var matchClass = &runtime.Class{
	Name: "regexp.match",
	Doc:  "One match, with the fields `text`, `start`, `end` (byte offsets) and `groups` (from group 1 on).",
	Methods: []*runtime.Builtin{{
		Name: "group", Doc: "Returns a group by number or name, or `None` if it took no part. Group 0 is the whole match.",
		Effect: runtime.Pure, Returns: runtime.Plain,
		Params: []runtime.Param{runtime.Any.Default("n", starlark.MakeInt(0)), runtime.String.Opt("name")},
		Run: func(c *runtime.Call) (starlark.Value, error) {
			m, wanted := runtime.DataOf[match](c), c.Value("n")
			if c.String("name") != "" {
				wanted = c.Value("name")
			}
			n, err := starlark.AsInt32(wanted)
			if name, ok := wanted.(starlark.String); ok {
				n, err = m.re.SubexpIndex(string(name)), nil
			}
			if err != nil || n < 0 || n >= len(m.groups) {
				return nil, fmt.Errorf("the pattern has no group %s", wanted)
			}
			return m.groups[n], nil
		},
	}},
}

func newMatch(re *regexp.Regexp, s string, bounds []int) starlark.Value {
	var groups starlark.Tuple
	for span := range slices.Chunk(bounds, 2) {
		if span[0] < 0 {
			groups = append(groups, starlark.None)
		} else {
			groups = append(groups, starlark.String(s[span[0]:span[1]]))
		}
	}
	return runtime.NewInstance(matchClass, match{re, groups}, starlark.StringDict{
		"text": groups[0], "start": starlark.MakeInt(bounds[0]), "end": starlark.MakeInt(bounds[1]), "groups": groups[1:],
	})
}
