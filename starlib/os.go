package starlib

import (
	"os"

	"go.starlark.net/starlark"

	"kite/runtime"
)

var osModule = &runtime.Module{
	Name:    "os",
	Doc:     "The environment and the process. All functions are also globals.",
	Globals: []string{"env", "setenv", "hostname", "pid", "cwd", "home"},
	Builtins: []*runtime.Builtin{
		{
			Name: "env", Doc: "Returns an environment variable, or `default` if it is not set.",
			Effect: runtime.ReadsEnv, Returns: runtime.Shape{Form: runtime.SameAs, Param: "default"},
			Params: []runtime.Param{runtime.String.Arg("name"), runtime.Any.Default("default", starlark.String(""))}, Needs: runtime.Env,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				if value, ok := os.LookupEnv(c.String("name")); ok {
					return starlark.String(value), nil
				}
				return c.Value("default"), nil
			},
		},
		{
			Name: "setenv", Doc: "Sets an environment variable of this process.",
			Effect: runtime.ChangesEnv, Returns: runtime.Plain,
			Params: []runtime.Param{runtime.String.Arg("name"), runtime.String.Arg("value")}, Needs: runtime.Env,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				return nil, os.Setenv(c.String("name"), c.String("value"))
			},
		},
		{
			Name: "pid", Doc: "Returns the process ID.", Needs: runtime.Env,
			Effect: runtime.Varies, Returns: runtime.Plain,
			Run: func(*runtime.Call) (starlark.Value, error) { return starlark.MakeInt(os.Getpid()), nil },
		},
		processFact("hostname", "Returns the host's name, which in a Pod is the Pod's.", os.Hostname),
		processFact("cwd", "Returns the working folder.", os.Getwd),
		processFact("home", "Returns the user's home folder.", os.UserHomeDir),
	},
}

func processFact(name, doc string, read func() (string, error)) *runtime.Builtin {
	return &runtime.Builtin{
		Name: name, Doc: doc, Needs: runtime.Env, Effect: runtime.DescribesHost, Returns: runtime.Plain,
		Run: func(*runtime.Call) (starlark.Value, error) { return stringResult(read()) },
	}
}
