package runtime

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/syntax"
)

// A habit is a piece of Python that is a syntax error in Starlark.
type habit struct {
	// pattern must reach the place of the error. Its first group is the habit itself.
	pattern *regexp.Regexp
	// standIn, if not empty, is Starlark that takes the group's place, so that
	// the rest of the file can be checked too.
	standIn string
	// advice is empty for what only follows from another habit.
	advice string
}

// statement matches a line that starts with the group.
func statement(group string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*(` + group + `)[^\n]*`)
}

const (
	restOfLine    = `[^\r\n]*`
	stringLiteral = `(?:"""(?s:.*?)"""|'''(?s:.*?)'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')`
)

var habits = []habit{
	{regexp.MustCompile(`\b([fF]r?|r[fF])` + stringLiteral), "r", `Starlark has no f-strings; write "hello %s" % name or "hello {}".format(name)`},
	{statement(`(?:import|from +\S+ +import)\b` + restOfLine), "pass", `Starlark has no import; kite's modules (json, time, k8s ...) need none, and load("./lib.star", "name") reads another file`},
	{statement(`try *:`), "if 1:", "Starlark has no try; call a try_ function, such as k8s.try_get(...), and test its result's .ok"},
	{statement(`except\b[^:\n]*\bas +(\w+) *:`), "for $2 in ():", ""},
	{statement(`(?:except\b[^:\n]*|finally *):`), "if 1:", ""},
	{statement(`raise\b(?: +\w*(?:Error|Exception))?`), "return", `Starlark has no raise; write fail("message")`},
	{regexp.MustCompile(`(?m)^[ \t]*(assert +)[^\s(=]` + restOfLine), "_ =", `assert is a function here; write assert(condition, "message")`},
	{statement(`class +(\w+)[^:\n]*:`), "def $2():", "Starlark has no classes; use functions, with a dict or a struct(...) for the data"},
	{statement(`with\b`), "", "Starlark has no with; read_text(path) reads a file, and defer(fn) cleans up at the end"},
	{statement(`(?:global|nonlocal)\b` + restOfLine), "pass", "a function cannot assign to an outer name; keep changing state in a dict, or in a shared_dict()"},
	{statement(`del\b`), "_ =", "Starlark has no del; write items.pop(key)"},
	{statement(`yield\b`), "return", "Starlark has no generators; return a list"},
	{statement(`async +def`), "def", "Starlark has no async; calls block, and workers= runs handlers in parallel"},
	{statement(`@` + restOfLine), "#", `Starlark has no decorators; pass the function, as in k8s.control("pods", reconcile=fn)`},
	{regexp.MustCompile(`(\.(?:from|except|not|continue|in|is|as|global|class|import|for|if|with|load))\b`), ".x", `a keyword cannot follow a dot; index the object, as in rule["from"]`},
	{regexp.MustCompile(`\b(is +not)\b`), "!=", `Starlark has no "is not"; write !=`},
	{regexp.MustCompile(`\b(is)\b`), "==", `Starlark has no "is"; write ==`},
	{regexp.MustCompile(`[\w)] *(\*\*)`), "*", "Starlark has no ** operator; multiply, or write 1 << n for a power of two"},
	{regexp.MustCompile(`\{\s*(\*\*)`), "", "Starlark has no {**a, **b}; write a | b"},
	{regexp.MustCompile(`\b(def) +\w+\((?:[^():]*\w *:|[^()]*\) *->)`), "", "Starlark has no type annotations; leave them out"},
	{regexp.MustCompile(`\((?:[^()\[\]{}]|\([^()]*\)|\[[^\[\]]*\])*?\s(for)\b`), "", "Starlark has no generator expressions; write a list, as in any([x for x in items])"},
	{regexp.MustCompile(`["']\s*(` + stringLiteral + `)`), "", "Starlark does not join adjacent strings; put + or a comma between them"},
}

// parse returns the file's tree, or nil. It goes on after each habit that has a
// stand-in, so a tree that comes with problems serves for checking only.
func parse(path, text string) (*syntax.File, Problems) {
	var problems Problems
	for {
		tree, err := Dialect.Parse(path, text, 0)
		if err == nil {
			return tree, problems
		}
		failure, ok := errors.AsType[syntax.Error](err)
		if !ok {
			return nil, append(problems, Problem{syntax.MakePosition(&path, 1, 1), err.Error()})
		}
		h, match := findHabit(text, offsetOf(text, failure.Pos))
		if match == nil {
			return nil, append(problems, Problem{failure.Pos, failure.Msg})
		}
		start, end := match[2], match[3]
		if h.advice != "" {
			problems = append(problems, Problem{positionOf(path, text, start), h.advice})
		}
		if h.standIn == "" {
			return nil, problems
		}
		if len(problems) == 0 {
			problems = Problems{{failure.Pos, failure.Msg}}
		}
		standIn := string(h.pattern.ExpandString(nil, h.standIn, text, match))
		padding := strings.Repeat(" ", max(0, end-start-len(standIn)))
		if standIn == "r" { // a prefix must touch its string
			standIn, padding = padding, standIn
		}
		text = text[:start] + standIn + padding + text[end:]
	}
}

func findHabit(text string, offset int) (habit, []int) {
	for _, h := range habits {
		matches := h.pattern.FindAllStringSubmatchIndex(text, -1)
		// The parser stops at the start or the end of a token.
		if i := slices.IndexFunc(matches, func(m []int) bool { return m[2] <= offset && offset <= m[1] }); i >= 0 {
			return h, matches[i]
		}
	}
	return habit{}, nil
}

func offsetOf(text string, pos syntax.Position) int {
	line, col := int32(1), int32(1)
	for offset, r := range text {
		if line == pos.Line && col == pos.Col {
			return offset
		}
		if col++; r == '\n' {
			line, col = line+1, 1
		}
	}
	return len(text)
}

func positionOf(path, text string, offset int) syntax.Position {
	before := text[:offset]
	col := utf8.RuneCountInString(before[strings.LastIndex(before, "\n")+1:]) + 1
	return syntax.MakePosition(&path, int32(strings.Count(before, "\n")+1), int32(col))
}

// foreignNames gives the Starlark way for names that other languages predeclare.
var foreignNames = map[string]string{
	"true": "write True", "false": "write False", "null": "write None", "nil": "write None",
	"isinstance": `write type(x) == "string"`,
	"map":        "write [fn(x) for x in items]",
	"filter":     "write [x for x in items if fn(x)]",
	"open":       "read_text(path) reads a file",
	"sleep":      `write time.sleep("2s")`,
	"re":         "the module is regexp",
	"datetime":   "the module is time",
	"logging":    "the module is log",
	"requests":   "the module is http",
	"__name__":   "kite calls main() by itself",
}
