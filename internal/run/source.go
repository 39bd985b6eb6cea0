package run

import "kite/runtime"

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
