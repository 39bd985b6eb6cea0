package run

import (
	"kite/runtime"
	"kite/scripts"
)

// A Source compiles a script against the modules that it will run with.
type Source func([]*runtime.Module) (*runtime.Program, error)

// File is the script at path.
func File(path string) Source {
	return func(modules []*runtime.Module) (*runtime.Program, error) {
		return runtime.Checked(runtime.Load(path, modules))
	}
}

// Text is a script that has no file.
func Text(name, text string) Source {
	return func(modules []*runtime.Module) (*runtime.Program, error) {
		return runtime.Checked(runtime.Compile(name, text, modules))
	}
}

// Shipped is one of the scripts inside kite, by its file name.
func Shipped(name string) Source {
	return func(modules []*runtime.Module) (*runtime.Program, error) {
		text, err := scripts.FS.ReadFile(name)
		if err != nil {
			return nil, err
		}
		return Text(name, string(text))(modules)
	}
}
