package surface

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// A speller writes types without what a caller cannot depend on: the names of
// parameters, aliases, and which internal package declares a type.
type speller struct {
	publicNames   map[*types.TypeName][]string
	releasedNames map[string]bool
}

var qualifiedName = regexp.MustCompile(`[\w./-]+\.\w+`)

func newSpeller(packages []*types.Package, released Facts) speller {
	s := speller{publicNames: map[*types.TypeName][]string{}, releasedNames: map[string]bool{}}
	for _, object := range exported(packages) {
		_, isType := object.(*types.TypeName)
		if named, ok := types.Unalias(object.Type()).(*types.Named); ok && isType {
			s.publicNames[named.Obj()] = append(s.publicNames[named.Obj()], publicName(object))
		}
	}
	for _, value := range released {
		for _, name := range qualifiedName.FindAllString(strings.ReplaceAll(value, "...", " "), -1) {
			s.releasedNames[name] = true
		}
	}
	return s
}

func (s speller) name(declared *types.TypeName) string {
	if declared.Pkg() == nil {
		return declared.Name()
	}
	home := declared.Pkg().Path()
	if strings.Contains(home, "/internal/") || !declared.Exported() {
		home = "internal"
	}
	names := append(slices.Clone(s.publicNames[declared]), home+"."+declared.Name())
	released := slices.IndexFunc(names, func(name string) bool { return s.releasedNames[name] })
	return names[max(released, 0)]
}

func (s speller) typ(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		var args []string
		for arg := range t.TypeArgs().Types() {
			args = append(args, s.typ(arg))
		}
		return s.name(t.Obj()) + bracketed(args)
	case *types.TypeParam:
		return fmt.Sprint("T", t.Index())
	case *types.Pointer:
		return "*" + s.typ(t.Elem())
	case *types.Slice:
		return "[]" + s.typ(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), s.typ(t.Elem()))
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", s.typ(t.Key()), s.typ(t.Elem()))
	case *types.Chan:
		arrows := map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}
		return arrows[t.Dir()] + s.typ(t.Elem())
	case *types.Signature:
		return s.signature(t)
	case *types.Interface:
		if !t.IsMethodSet() {
			return t.String()
		}
		var methods []string
		for method := range t.Methods() {
			methods = append(methods, method.Name()+" "+s.typ(method.Type()))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	default:
		return t.String()
	}
}

func (s speller) signature(t *types.Signature) string {
	params := s.tuple(t.Params())
	if t.Variadic() {
		last := len(params) - 1
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	text := "func" + s.typeParams(t.TypeParams()) + "(" + strings.Join(params, ", ") + ")"
	if t.Results().Len() > 0 {
		text += " (" + strings.Join(s.tuple(t.Results()), ", ") + ")"
	}
	return text
}

func (s speller) tuple(tuple *types.Tuple) []string {
	var parts []string
	for variable := range tuple.Variables() {
		parts = append(parts, s.typ(variable.Type()))
	}
	return parts
}

func (s speller) typeParams(params *types.TypeParamList) string {
	var parts []string
	for param := range params.TypeParams() {
		parts = append(parts, s.typ(param)+" "+s.typ(param.Constraint()))
	}
	return bracketed(parts)
}

func bracketed(parts []string) string {
	if len(parts) == 0 {
		return ""
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
