package runtime

import (
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/base/spell"
	"kite/internal/values/object"
)

// A varType is one of the var_ builtins.
type varType struct {
	want    string
	zero    func() starlark.Value
	convert func(variable) (starlark.Value, bool)
}

var varTypes = map[string]varType{
	"var_str": {"a string", func() starlark.Value { return starlark.String("") },
		func(v variable) (starlark.Value, bool) { return starlark.String(v.text), v.nested == nil }},
	"var_int": {"an integer", func() starlark.Value { return starlark.MakeInt(0) },
		func(v variable) (starlark.Value, bool) {
			n, err := strconv.ParseInt(strings.TrimSpace(v.text), 10, 64)
			return starlark.MakeInt64(n), err == nil
		}},
	"var_float": {"a number", func() starlark.Value { return starlark.Float(0) },
		func(v variable) (starlark.Value, bool) {
			f, err := strconv.ParseFloat(strings.TrimSpace(v.text), 64)
			return starlark.Float(f), err == nil
		}},
	"var_bool": {"true or false", func() starlark.Value { return starlark.False }, asBool},
	"var_list": {`a list, such as ["a", "b"]`, func() starlark.Value { return starlark.NewList(nil) }, asJSON("[")},
	"var_dict": {`a mapping, such as {"a": "b"}`, func() starlark.Value { return new(starlark.Dict) }, asJSON("{")},
}

func asBool(v variable) (starlark.Value, bool) {
	switch text := strings.ToLower(strings.TrimSpace(v.text)); text {
	case "yes", "on":
		return starlark.True, true
	case "no", "off":
		return starlark.False, true
	default:
		b, err := strconv.ParseBool(text)
		return starlark.Bool(b), err == nil
	}
}

func asJSON(opening string) func(variable) (starlark.Value, bool) {
	return func(v variable) (starlark.Value, bool) {
		value, err := object.ParseJSON(v.text)
		return value, err == nil && strings.HasPrefix(strings.TrimSpace(v.text), opening)
	}
}

// read returns the named variable as type t, or nil if it is not set.
func (v *Vars) read(name string, t varType) (starlark.Value, error) {
	given, ok := v.lookup(name)
	if !ok {
		return nil, nil
	}
	var err error
	if given.text, err = given.written(); err != nil {
		return nil, &VarError{fmt.Errorf("variable %s (from %s): %w", name, given.source, err)}
	}
	value, ok := t.convert(given)
	if !ok {
		return nil, &VarError{fmt.Errorf("variable %s: %.200q (from %s) is not %s", name, given.text, given.source, t.want)}
	}
	return value, nil
}

var varsModule = func() *Module {
	m := &Module{Name: "vars", Doc: "The values of `--var`, `--var-file` and `KITE_VAR_*`. All functions are also globals."}
	for _, name := range []string{"var_str", "var_int", "var_float", "var_bool", "var_list", "var_dict"} {
		t := varTypes[name]
		m.Builtins = append(m.Builtins, &Builtin{
			Name: name, Doc: "Returns the variable, which must be " + t.want + ", or `default` (" + t.zero().String() + " if left out).",
			Effect: ReadsVariable,
			Params: []Param{String.Arg("name"), Any.Opt("default")},
			Run: func(c *Call) (starlark.Value, error) {
				value, err := c.Host().options.Vars.read(c.String("name"), t)
				switch {
				case value != nil || err != nil:
					return value, err
				case c.Has("default"):
					return c.Value("default"), nil
				}
				return t.zero(), nil
			},
		})
	}
	m.Builtins = append(m.Builtins, &Builtin{
		Name: "var_names", Doc: "Returns the sorted names of the variables that are set.",
		Effect: Pure,
		Run:    func(c *Call) (starlark.Value, error) { return StringList(c.Host().options.Vars.names()), nil },
	})
	for _, b := range m.Builtins {
		m.Globals = append(m.Globals, b.Name)
	}
	return m
}()

// StringList returns the strings as a new list.
func StringList(items []string) *starlark.List {
	values := make([]starlark.Value, len(items))
	for i, item := range items {
		values[i] = starlark.String(item)
	}
	return starlark.NewList(values)
}

// check finds, before anything runs, a value of the wrong type, even one that
// only a handler reads. It warns of each --var that the script cannot read.
func (v *Vars) check(program *Program, log *slog.Logger) error {
	reads, complete := findVarReads(program)
	types := map[string][]string{}
	var names []string
	for _, read := range reads {
		types[read.name] = append(types[read.name], read.builtin)
		names = append(names, read.name)
	}
	for _, read := range reads {
		t, raises := varTypes[read.builtin]
		// A variable read in several ways may be read only in the way that fits.
		if raises && len(slices.Compact(slices.Clone(types[read.name]))) == 1 {
			if _, err := v.read(read.name, t); err != nil {
				return fmt.Errorf("%s: %w", read.pos, err)
			}
		}
	}
	for _, name := range v.names() {
		if complete && v.given[name].source == flagSource && types[name] == nil {
			log.Warn("the script never reads --var " + name + spell.Hint(name, names))
		}
	}
	return nil
}

type varRead struct {
	name, builtin string
	pos           syntax.Position
}

// findVarReads lists the var_ calls with a literal name, and reports whether
// they are the only way in which the program reads variables.
func findVarReads(program *Program) (reads []varRead, complete bool) {
	isVarBuiltin := func(id *syntax.Ident) bool {
		return slices.Contains(varsModule.Globals, strings.TrimPrefix(id.Name, "try_"))
	}
	names, mentions := newBindings(program), 0
	for _, file := range program.Files {
		syntax.Walk(file.Syntax, func(n syntax.Node) bool {
			switch n := n.(type) {
			case *syntax.Ident:
				if isVarBuiltin(n) {
					mentions++
				}
			case *syntax.CallExpr:
				id, _ := n.Fn.(*syntax.Ident)
				if dot, ok := n.Fn.(*syntax.DotExpr); ok {
					id = dot.Name
				}
				// A script may have a function of its own by that name.
				_, isBuiltin := names.of(n.Fn).value.(*Function)
				if id != nil && isVarBuiltin(id) && isBuiltin && len(n.Args) > 0 {
					if name, ok := n.Args[0].(*syntax.Literal); ok && name.Token == syntax.STRING {
						reads = append(reads, varRead{name.Value.(string), id.Name, name.TokenPos})
					}
				}
			}
			return true
		})
	}
	return reads, mentions == len(reads) && !program.unfinished
}
