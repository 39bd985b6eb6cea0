package starlib

import (
	"slices"

	"go.starlark.net/starlark"

	"kite/runtime"
)

// maxTextSize limits text that a builtin receives from a server or makes up.
const maxTextSize = 16 << 20

// dataType takes text in either of Starlark's forms.
var dataType = &runtime.Type{Name: "string | bytes", Check: func(v starlark.Value) error {
	switch v.(type) {
	case starlark.String, starlark.Bytes:
		return nil
	}
	return runtime.WrongType(v, "string or bytes")
}}

// textArg returns an argument of dataType or pathType.
func textArg(c *runtime.Call, name string) string { return runtime.Display(c.Value(name)) }

// stringResult adapts a Go function's results to a builtin's.
func stringResult(s string, err error) (starlark.Value, error) { return starlark.String(s), err }

// A content is data at hand, or the name of a file. The file is read when a
// method needs it, so that the method's try_ twin sees a failure.
type content struct {
	value  string
	isFile bool
}

func (s content) bytes(c *runtime.Call) (string, error) {
	if s.isFile {
		return c.ReadBytes(s.value)
	}
	return s.value, nil
}

// text drops the byte order mark of a file.
func (s content) text(c *runtime.Call) (string, error) {
	if s.isFile {
		return c.ReadText(s.value)
	}
	return s.value, nil
}

// name is what errors call the content.
func (s content) name() string {
	if s.isFile {
		return s.value
	}
	return "text"
}

// An operation works on content. It is offered both as a function that takes
// the data, and as a method of what text(), bytes() and file() return.
type operation struct {
	name, doc string
	run       func(*runtime.Call, content) (starlark.Value, error)
}

// dataParam is the parameter of an operation's function.
const dataParam = "data"

func asFunctions(returns runtime.Shape, operations ...operation) (functions []*runtime.Builtin) {
	for _, op := range operations {
		functions = append(functions, &runtime.Builtin{
			Name: op.name, Doc: op.doc, Params: []runtime.Param{dataType.Arg(dataParam)},
			Effect: runtime.Pure, Returns: returns,
			Run: func(c *runtime.Call) (starlark.Value, error) { return op.run(c, content{value: textArg(c, dataParam)}) },
		})
	}
	return functions
}

func asClass(name, doc string, returns runtime.Shape, operations []operation) *runtime.Class {
	class := &runtime.Class{Name: name, Doc: doc}
	for _, op := range operations {
		class.Methods = append(class.Methods, &runtime.Builtin{
			Name: op.name, Doc: op.doc, Effect: runtime.Pure, Returns: returns,
			Run: func(c *runtime.Call) (starlark.Value, error) { return op.run(c, runtime.DataOf[content](c)) },
		})
	}
	return class
}

// A wrapper declares the functions that turn content into a value of a class.
type wrapper struct {
	class    *runtime.Class
	keywords []runtime.Param
	wrap     func(*runtime.Call, content) (starlark.Value, error) // nil for an instance that holds the content
	// form is that of the functions' result.
	form runtime.Form
}

func (w wrapper) function(name, of string, param runtime.Param) *runtime.Builtin {
	return &runtime.Builtin{
		Name: name, Doc: "Returns a `" + w.class.Name + "` for " + of + ".", Params: []runtime.Param{param}, Keywords: w.keywords,
		Effect: runtime.Pure, Returns: runtime.Shape{Form: w.form, Param: param.Name},
		Run: func(c *runtime.Call) (starlark.Value, error) {
			source := content{textArg(c, param.Name), param.Type == pathType}
			if w.wrap != nil {
				return w.wrap(c, source)
			}
			return runtime.NewInstance(w.class, source, nil), nil
		},
	}
}

func (w wrapper) file() *runtime.Builtin {
	file := w.function("file", "a file, which its methods read", pathType.Arg("path"))
	file.Needs, file.Effect = runtime.OwnFiles, runtime.OpensFile
	return file
}

func (w wrapper) all() []*runtime.Builtin {
	return []*runtime.Builtin{w.function("text", "a string", dataType.Arg("text")), w.function("bytes", "bytes", dataType.Arg("data")), w.file()}
}

// contentModule returns a module that has operations on content, and perhaps more builtins.
func contentModule(name, doc string, operations []operation, more ...*runtime.Builtin) *runtime.Module {
	class := asClass(name+".source", "A string, bytes or a file for `"+name+"` to work on.", runtime.Plain, operations)
	return &runtime.Module{
		Name: name, Doc: doc, Classes: []*runtime.Class{class},
		Builtins: slices.Concat(asFunctions(runtime.Plain, operations...), wrapper{class: class, form: runtime.PlainValue}.all(), more),
	}
}
