package reference

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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
	var facts []string
	if types := parameterTypes(b); types != "" {
		facts = append(facts, "Types: "+types)
	}
	if extra := b.Needs &^ runtime.DefaultPermissions; extra != 0 {
		facts = append(facts, "Needs `"+extra.Flag()+"`")
	}
	for _, use := range b.Uses {
		facts = append(facts, "API requests: "+requests(use))
	}
	if global {
		facts = append(facts, "Also the global `"+b.Name+"`")
	}
	if !b.NoTry {
		facts = append(facts, "Twin: `try_"+b.Name+"`")
	}
	if len(facts) > 0 {
		p.paragraph("- %s", strings.Join(facts, "\n- "))
	}
}

// parameterTypes names each type once, after its parameters.
func parameterTypes(b *runtime.Builtin) string {
	var types []string
	params := map[string][]string{}
	for _, param := range slices.Concat(b.Params, b.Keywords) {
		if params[param.Type.Name] == nil {
			types = append(types, param.Type.Name)
		}
		params[param.Type.Name] = append(params[param.Type.Name], "`"+param.Name+"`")
	}
	for i, name := range types {
		types[i] = strings.Join(params[name], ", ") + ": " + name
	}
	return strings.Join(types, "; ")
}

func requests(use runtime.Use) string {
	target := use.Resource
	if use.OfReceiver {
		target = "the resource of its `" + use.Param + "`"
	} else if use.Param != "" && use.Resources == nil {
		target = "the resource of `" + use.Param + "`"
	}
	if use.Subresource != "" {
		target += ", subresource " + use.Subresource
	}
	if use.Scope == runtime.InAllNamespaces {
		target += " in all namespaces"
	}
	if use.When != nil {
		target += ", depending on `" + use.When.Param + "`"
	}
	if len(use.ForAttributes) > 0 {
		target += ", if the script reads `" + strings.Join(use.ForAttributes, "`, `") + "`"
	}
	return strings.Join(use.Verbs, ", ") + " on " + target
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
