package manual

import (
	"maps"
	"slices"

	"go.starlark.net/starlark"

	"kite/runtime"
)

// An Index holds the entries of modules, builtins, constants and types, by their full names.
// A name can have several, as a function and the type that it returns do. The name "" lists what is global.
type Index map[string][]Entry

// NewIndex returns the index of all that a script with these modules can name.
func NewIndex(modules []*runtime.Module) Index {
	index := Index{}
	for name := range starlark.Universe {
		index[name] = []Entry{{Heading: name, Text: "Is part of the Starlark language; see " + specification + "."}}
	}
	top := Entry{Heading: "Modules and globals"}
	for _, m := range slices.Concat(runtime.CoreModules(), modules) {
		top.Members = append(top.Members, index.addModule("", m)...)
	}
	index[""] = []Entry{top}
	return index
}

const specification = "https://github.com/google/starlark-go/blob/master/doc/spec.md"

// addModule returns the members that the module gives to what holds it.
func (index Index) addModule(outer string, m *runtime.Module) []Member {
	prefix := outer
	if m.Name != "" {
		prefix += m.Name + "."
	}
	var members []Member
	for _, sub := range m.Modules {
		members = append(members, index.addModule(prefix, sub)...)
	}
	for _, name := range m.Values.Keys() {
		index[prefix+name] = []Entry{{Heading: prefix + name + " = " + m.Values[name].String()}}
		members = append(members, Member{name, m.Values[name].String()})
	}
	for _, b := range m.Builtins {
		global := slices.Contains(m.Globals, b.Name)
		members = append(members, index.addBuiltin(prefix, b, global))
		if global {
			index.addBuiltin("", b, false)
		}
	}
	if m.Name != "" {
		index[outer+m.Name] = append(index[outer+m.Name], Entry{Heading: "module " + outer + m.Name, Text: m.Doc, Members: members})
		members = []Member{{m.Name, FirstSentence(m.Doc)}}
	}
	for _, class := range m.Classes {
		index.addClass(class)
	}
	return members
}

func (index Index) addClass(class *runtime.Class) {
	entry := Entry{Heading: "type " + class.Name, Text: class.Doc}
	for _, method := range class.Methods {
		entry.Members = append(entry.Members, index.addBuiltin(class.Name+".", method, false))
	}
	index[class.Name] = append(index[class.Name], entry)
}

func (index Index) addBuiltin(prefix string, b *runtime.Builtin, global bool) Member {
	name := prefix + b.Name
	if starlark.Universe.Has(name) {
		delete(index, name) // kite's own takes its place
	}
	index[name] = append(index[name], builtinEntry(name, b, false, global))
	if twin := prefix + "try_" + b.Name; !b.NoTry {
		index[twin] = append(index[twin], builtinEntry(twin, b, true, global))
	}
	return Member{b.Name, FirstSentence(b.Doc)}
}

// Names returns every name, in order.
func (index Index) Names() []string { return slices.Sorted(maps.Keys(index))[1:] }

// OfFunction returns the entry of a builtin or a method.
func OfFunction(fn *runtime.Function) Entry {
	return builtinEntry(fn.Name(), fn.Builtin, fn.Try, false)
}

func builtinEntry(name string, b *runtime.Builtin, isTwin, global bool) Entry {
	if !isTwin {
		return Entry{Heading: name + b.Signature(), Text: b.Doc, Facts: Facts(b, global)}
	}
	twin := *b
	twin.NoTry = true
	entry := builtinEntry(name, &twin, false, false)
	entry.Facts = append(entry.Facts, "Returns a `Result` in place of raising an error")
	return entry
}
