package surface

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"go.starlark.net/starlark"

	"kite/runtime"
)

// AddModules adds the builtins, methods and constants that a script with these modules can use.
func (f Facts) AddModules(modules []*runtime.Module) {
	for name, value := range runtime.Predeclared(modules) {
		f.addMember(name, value)
	}
	f.addClasses(slices.Concat(runtime.CoreModules(), modules))
}

func (f Facts) addMember(name string, value starlark.Value) {
	switch value := value.(type) {
	case *runtime.Function:
		if value.Try {
			f["builtin "+name] = "twin"
		} else {
			f.addBuiltin("builtin "+name, value.Builtin)
		}
		return
	case starlark.Callable:
		// The compiler's own helpers, which no script can name.
		return
	case starlark.HasAttrs:
		if value.Type() == "module" {
			for _, member := range value.AttrNames() {
				attribute, _ := value.Attr(member)
				f.addMember(name+"."+member, attribute)
			}
			return
		}
	}
	f["constant "+name] = value.String()
}

func (f Facts) addClasses(modules []*runtime.Module) {
	for _, module := range modules {
		f.addClasses(module.Modules)
		for _, class := range module.Classes {
			for _, method := range class.Methods {
				f.addBuiltin("method "+class.Name+"."+method.Name, method)
				if !method.NoTry {
					f["method "+class.Name+".try_"+method.Name] = "twin"
				}
			}
		}
	}
}

// choice finds the words in a type's name, as in `"apply" | "never"`.
var choice = regexp.MustCompile(`"[^"]*"`)

func (f Facts) addBuiltin(subject string, b *runtime.Builtin) {
	var required []string
	for i, param := range slices.Concat(b.Params, b.Keywords) {
		about := fmt.Sprintf("%s(%s)", subject, param.Name)
		if i < len(b.Params) {
			f[about+" position"] = strconv.Itoa(i + 1)
		}
		f[about] = "keyword"
		if param.Optional {
			f[about+" default"] = defaultOf(param)
		} else {
			required = append(required, param.Name)
		}
		for _, word := range choice.FindAllString(param.Type.Name, -1) {
			f[about+" "+word] = "accepted"
		}
	}
	if b.Rest != "" {
		f[subject+"(*) position"] = strconv.Itoa(len(b.Params) + 1)
	}
	if b.RestKeywords != "" {
		f[subject+"(**)"] = "any keyword"
	}
	f[subject+" requires"] = list(required)
	f[subject+" needs"] = list(permissions(b.Needs))
}

func defaultOf(param runtime.Param) string {
	switch {
	case param.Default != nil:
		return param.Default.String()
	case param.Type == runtime.Bool:
		return "False"
	}
	return "None"
}

var permissionNames = map[runtime.Permission]string{
	runtime.Cluster: "Cluster", runtime.Serve: "Serve", runtime.OwnFiles: "OwnFiles",
	runtime.Env: "Env", runtime.Files: "Files", runtime.Net: "Net",
}

func permissions(needs runtime.Permission) []string {
	var names []string
	for bit := runtime.Permission(1); bit != 0; bit <<= 1 {
		if needs&bit != 0 {
			names = append(names, cmp.Or(permissionNames[bit], fmt.Sprint("permission ", bit)))
		}
	}
	return names
}
