package reference

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kite/internal/manual"
	"kite/runtime"
)

func (p *page) module(name string, m *runtime.Module) {
	prefix := name + "."
	if m.Name == "" {
		prefix = ""
	}
	p.paragraph("%s", m.Doc)
	for _, sub := range m.Modules {
		p.paragraph("See also [%s](%[1]s.md).", prefix+sub.Name)
	}
	var constants []string
	for _, key := range m.Values.Keys() {
		constants = append(constants, cell(fmt.Sprintf("`%s`", prefix+key))+" | "+cell(fmt.Sprintf("`%s`", m.Values[key])))
	}
	p.table("Constant | Value", constants)
	for _, b := range m.Builtins {
		p.builtin("##", prefix, b, slices.Contains(m.Globals, b.Name))
	}
	for _, class := range m.Classes {
		p.paragraph("## The type %s\n\n%s", class.Name, class.Doc)
		p.methods(class, m.Builtins)
	}
}

// methods only names those that repeat one of the module's functions.
func (p *page) methods(class *runtime.Class, functions []*runtime.Builtin) {
	var repeated []string
	own := slices.DeleteFunc(slices.Clone(class.Methods), func(method *runtime.Builtin) bool {
		repeats := slices.ContainsFunc(functions, func(b *runtime.Builtin) bool {
			return b.Name == method.Name && b.Doc == method.Doc && b.Signature() == method.Signature()
		})
		if repeats {
			repeated = append(repeated, method.Name)
		}
		return repeats
	})
	if len(repeated) > 0 {
		p.paragraph("Methods that work like the functions above: `%s`.", strings.Join(repeated, "`, `"))
	}
	for _, method := range own {
		p.builtin("###", class.Name+".", method, false)
	}
}

func (p *page) builtin(heading, prefix string, b *runtime.Builtin, global bool) {
	p.paragraph("%s %s%s\n\n`%[3]s%s`\n\n%s", heading, prefix, b.Name, b.Signature(), b.Doc)
	if facts := manual.Facts(b, global); len(facts) > 0 {
		p.paragraph("- %s", strings.Join(facts, "\n- "))
	}
}

// borrowedGlobals lists the members of modules that are globals too.
func (p *page) borrowedGlobals(byPage map[string][]*runtime.Module) {
	var rows []string
	for _, name := range slices.Sorted(maps.Keys(byPage)) {
		if globals := byPage[name][0].Globals; len(globals) > 0 {
			rows = append(rows, fmt.Sprintf("[%s](%[1]s.md) | `%s`", name, strings.Join(globals, "`, `")))
		}
	}
	p.paragraph("## From modules")
	p.table("Module | Members that are also globals", rows)
}
