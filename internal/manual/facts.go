package manual

import (
	"slices"
	"strings"

	"kite/runtime"
)

// Facts returns what a builtin's declaration says beyond its signature and its text, as lines of Markdown.
// global says that it can also be called without the name of its module.
func Facts(b *runtime.Builtin, global bool) []string {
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
	return facts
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
