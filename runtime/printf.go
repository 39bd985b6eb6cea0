package runtime

import (
	"fmt"
	"strings"

	"go.starlark.net/starlark"
)

var fmtModule = &Module{
	Name:    "fmt",
	Doc:     "Formatting with Go's verbs (`%s %d %v %q %-20s %.1f`). All three functions are also globals.",
	Globals: []string{"printf", "println", "sprintf"},
	Builtins: []*Builtin{
		{
			Name: "printf", Doc: "Prints formatted text and adds no newline. With no `args` the format is printed as it is.",
			Effect: Local, Returns: Plain,
			Params: []Param{String.Arg("format")}, Rest: "args",
			Run: func(c *Call) (starlark.Value, error) {
				c.Host().Print(Sprintf(c.String("format"), c.Rest))
				return nil, nil
			},
		},
		{
			Name: "println", Doc: "Prints its arguments on one line.",
			Effect: Local, Returns: Plain,
			Rest: "args",
			Run: func(c *Call) (starlark.Value, error) {
				c.Host().Print(join(c.Rest, " ") + "\n")
				return nil, nil
			},
		},
		{
			Name: "sprintf", Doc: "Returns formatted text.",
			Effect: Pure, Returns: Plain,
			Params: []Param{String.Arg("format")}, Rest: "args",
			Run: func(c *Call) (starlark.Value, error) {
				return starlark.String(Sprintf(c.String("format"), c.Rest)), nil
			},
		},
	},
}

// Sprintf formats script values with Go's verbs. With no args it returns format.
func Sprintf(format string, args starlark.Tuple) string {
	if len(args) == 0 {
		return format
	}
	operands := make([]any, len(args))
	for i, arg := range args {
		operands[i] = operand{arg}
	}
	return fmt.Sprintf(format, operands...)
}

// An operand takes the Go type that its verb asks for, where its value allows.
type operand struct{ value starlark.Value }

func (o operand) Format(state fmt.State, verb rune) {
	format := fmt.FormatString(state, verb)
	n, isInt := o.value.(starlark.Int)
	f, isNumber := starlark.AsFloat(o.value)
	b, isBool := o.value.(starlark.Bool)
	var text string
	switch {
	case verb == 's' || verb == 'q':
		text = fmt.Sprintf(format, Display(o.value))
	case isInt && !strings.ContainsRune("eEfFgG", verb):
		if small, ok := n.Int64(); ok {
			text = fmt.Sprintf(format, small)
		} else {
			text = fmt.Sprintf(format, n.BigInt())
		}
	case isNumber:
		text = fmt.Sprintf(format, f)
	case isBool:
		text = fmt.Sprintf(format, bool(b))
	default:
		text = fmt.Sprintf(format, Display(o.value))
	}
	_, _ = state.Write([]byte(text))
}
