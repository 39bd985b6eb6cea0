package surface

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
)

// LoadPackages reads the types of packages from the compiler's output, which the build cache usually has.
func LoadPackages(paths ...string) ([]*types.Package, error) {
	build, _ := debug.ReadBuildInfo()
	race := slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	args := append([]string{"list", fmt.Sprint("-race=", race), "-export", "-f", "{{.Export}}"}, paths...)
	cmd := exec.Command("go", args...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	files := strings.Split(string(output), "\n")
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(files[slices.Index(paths, path)])
	})
	var packages []*types.Package
	for _, path := range paths {
		pkg, err := compiled.Import(path)
		if err != nil {
			return nil, err
		}
		packages = append(packages, pkg)
	}
	return packages, nil
}

// AddPackages adds the exported names of packages. A type with several names gets the one that released uses.
func (f Facts) AddPackages(packages []*types.Package, released Facts) {
	spell := newSpeller(packages, released)
	for _, object := range exported(packages) {
		subject := "go " + publicName(object)
		switch object := object.(type) {
		case *types.Const:
			f[subject] = "const " + spell.typ(object.Type()) + " = " + object.Val().ExactString()
		case *types.Var:
			f[subject] = "var " + spell.typ(object.Type())
		case *types.Func:
			f[subject] = spell.typ(object.Type())
		case *types.TypeName:
			f.addType(subject, types.Unalias(object.Type()), spell)
		}
	}
}

func exported(packages []*types.Package) []types.Object {
	var objects []types.Object
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				objects = append(objects, pkg.Scope().Lookup(name))
			}
		}
	}
	return objects
}

func publicName(object types.Object) string { return object.Pkg().Name() + "." + object.Name() }

func (f Facts) addType(subject string, t types.Type, spell speller) {
	declared := "type"
	if named, ok := t.(*types.Named); ok {
		declared += spell.typeParams(named.TypeParams())
	}
	if _, isStruct := t.Underlying().(*types.Struct); isStruct {
		f[subject] = declared + " struct"
	} else {
		// An interface is one fact, since a new method breaks its implementations.
		f[subject] = declared + " " + spell.typ(t.Underlying())
	}
	for _, name := range fieldNames(t, nil) {
		// The lookup settles which of the embedded fields a selector reaches.
		found, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		if field, ok := found.(*types.Var); ok {
			f[subject+"."+name] = "field " + spell.typ(field.Type())
		}
	}
	if fields, ok := t.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			if field.Exported() {
				f[subject+"{"+field.Name()+"}"] = "key of a literal"
			}
		}
	}
	for receiver, methods := range map[string]types.Type{"": t, " by pointer": types.NewPointer(t)} {
		for method := range types.NewMethodSet(methods).Methods() {
			if method.Obj().Exported() {
				f[subject+"."+method.Obj().Name()+receiver] = "method " + spell.typ(method.Type())
			}
		}
	}
}

// fieldNames lists the exported fields of t and of what it embeds. outer holds the structs that embed t.
func fieldNames(t types.Type, outer []*types.Struct) []string {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	fields, ok := t.Underlying().(*types.Struct)
	if !ok || slices.Contains(outer, fields) {
		return nil
	}
	var names []string
	for field := range fields.Fields() {
		if field.Exported() {
			names = append(names, field.Name())
		}
		if field.Embedded() {
			names = append(names, fieldNames(field.Type(), append(outer, fields))...)
		}
	}
	return names
}
