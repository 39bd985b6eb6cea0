package runtime

import (
	"errors"
	"slices"
	"strings"

	"go.starlark.net/starlark"
)

// A Module is a named set of builtins and constants. Scripts can use it without
// loading it. The members of a module with no name are globals.
type Module struct {
	Name     string
	Doc      string
	Builtins []*Builtin
	// Values are immutable constants.
	Values  starlark.StringDict
	Modules []*Module
	// Globals names the members that are also available without the module's name,
	// each with its try_ twin.
	Globals []string
	// Classes lists the types that the builtins return, for the reference pages.
	Classes []*Class
}

func (m *Module) members(path string) starlark.StringDict {
	members := starlark.StringDict{}
	for name, value := range m.Values {
		members[name] = value
		if fn, ok := value.(starlark.Callable); ok {
			members[name] = &Function{Builtin: undeclared(name, fn), owner: path}
		}
	}
	for _, b := range m.Builtins {
		members[b.Name] = &Function{Builtin: b, owner: path}
		if !b.NoTry {
			members["try_"+b.Name] = &Function{Builtin: b, owner: path, Try: true}
		}
	}
	for _, sub := range m.Modules {
		name := path + "." + sub.Name
		members[sub.Name] = &namespace{name, sub.members(name)}
	}
	return members
}

// undeclared makes a builtin of a function among a module's values, so that its
// calls are intercepted like any other.
func undeclared(name string, fn starlark.Callable) *Builtin {
	return &Builtin{Name: name, Rest: "args", RestKeywords: "kwargs", Run: func(c *Call) (starlark.Value, error) {
		return starlark.Call(c.Thread, fn, c.Rest, c.RestKeywords)
	}}
}

// Predeclared returns the names that every file can use, given its modules.
// A builtin is a [*Function], and a module a starlark.HasAttrs.
func Predeclared(modules []*Module) starlark.StringDict {
	names := starlark.StringDict{equalName: equalBuiltin, searchName: searchBuiltin, "hasattr": hasattrBuiltin, "getattr": getattrBuiltin}
	for _, m := range slices.Concat(CoreModules(), modules) {
		members := m.members(m.Name)
		if m.Name != "" {
			names[m.Name] = &namespace{m.Name, members}
		}
		for name, member := range members {
			if m.Name == "" || slices.Contains(m.Globals, strings.TrimPrefix(name, "try_")) {
				names[name] = member
			}
		}
	}
	return names
}

// A namespace is a module, or a loaded file, as a script value.
type namespace struct {
	name    string
	members starlark.StringDict
}

func (n *namespace) String() string        { return "<module " + n.name + ">" }
func (n *namespace) Type() string          { return "module" }
func (n *namespace) Truth() starlark.Bool  { return true }
func (n *namespace) Hash() (uint32, error) { return 0, errors.New("unhashable type: module") }
func (n *namespace) AttrNames() []string   { return n.members.Keys() }

func (n *namespace) Attr(name string) (starlark.Value, error) { return n.members[name], nil }

// Freeze leaves the members to object.Freeze, which finds them through Held.
func (n *namespace) Freeze() {}

func (n *namespace) Held() []starlark.Value {
	values := make([]starlark.Value, 0, len(n.members))
	for _, member := range n.members {
		values = append(values, member)
	}
	return values
}

// A Class declares the methods of a script type. A value of the type comes from [NewInstance],
// or calls [Class.Method] and [Class.MethodNames] from its own Attr and AttrNames.
type Class struct {
	Name string
	// Doc is one line on the type and its fields.
	Doc     string
	Methods []*Builtin
	// Zero, if set, is a value with the AttrNames of every other, so that a misspelt one is found
	// before a run. Holds gives the shapes of some fields, to the check of types alone.
	Zero  starlark.HasAttrs
	Holds map[string]Shape
}

// Method returns the named method or its try_ twin bound to receiver, or nil.
func (c *Class) Method(receiver starlark.Value, name string) starlark.Value {
	plain, try := strings.CutPrefix(name, "try_")
	for _, b := range c.Methods {
		if b.Name == plain && (!try || !b.NoTry) {
			return &Function{Builtin: b, Try: try, owner: c.Name, receiver: receiver}
		}
	}
	return nil
}

// MethodNames returns the names that Method knows.
func (c *Class) MethodNames() []string {
	var names []string
	for _, b := range c.Methods {
		names = append(names, b.Name)
		if !b.NoTry {
			names = append(names, "try_"+b.Name)
		}
	}
	return names
}
