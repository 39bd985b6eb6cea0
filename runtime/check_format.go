package runtime

import (
	"regexp"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// conversion matches one of Python's, in three groups: key, modifiers and verb.
var conversion = regexp.MustCompile(`%(\([^)]*\))?([-+#0-9.*]*)((?s:.)?)`)

// checkPercent checks "format" % operands.
func (c *checker) checkPercent(e *syntax.BinaryExpr) {
	if e.Op != syntax.PERCENT {
		return
	}
	format, ok := literal(e.X).(starlark.String)
	if !ok {
		return
	}
	wanted, keyed := 0, false
	for _, match := range conversion.FindAllStringSubmatch(string(format), -1) {
		switch whole, key, modifiers, verb := match[0], match[1], match[2], match[3]; {
		case modifiers != "" || verb == "v" || verb == "q":
			c.report(e.X, "Starlark's %% operator has no %s; write sprintf(%q, ...)", whole, whole)
			return
		case verb == "" || !strings.Contains("srdioxXefgEFGc%", verb):
			c.report(e.X, "unknown conversion %q in a format; write %%%% for a percent sign", whole)
			return
		case key != "":
			keyed = true
		case verb != "%":
			wanted++
		}
	}
	operands := e.Y
	if paren, ok := operands.(*syntax.ParenExpr); ok {
		operands = paren.X
	}
	if tuple, ok := operands.(*syntax.TupleExpr); ok && !keyed && len(tuple.List) != wanted {
		c.report(e.X, "the format takes %d values, but gets %d", wanted, len(tuple.List))
	}
}

// checkFormat checks "format".format(...), by trying it on stand-ins for the arguments.
func (c *checker) checkFormat(call *syntax.CallExpr) {
	dot, ok := call.Fn.(*syntax.DotExpr)
	if !ok || dot.Name.Name != "format" {
		return
	}
	format, ok := literal(dot.X).(starlark.String)
	site := newCallSite(call)
	if !ok || site.open {
		return
	}
	for i := range site.args {
		site.args[i] = starlark.None
	}
	for _, kwarg := range site.kwargs {
		kwarg[1] = starlark.None
	}
	method, _ := format.Attr("format")
	if _, err := starlark.Call(new(starlark.Thread), method, site.args, site.kwargs); err != nil {
		hint := ""
		if strings.Contains(err.Error(), "spec") {
			hint = `; for width and precision write sprintf("%5.2f", ...)`
		}
		c.report(dot.X, "%v%s", err, hint)
	}
}
