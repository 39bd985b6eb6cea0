package starlib

import (
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/base/clip"
	"kite/runtime"
)

// A logger writes to kite's own log, at kite's level, where its settings are empty.
type logger struct {
	level, format, output string
	attrs                 []slog.Attr
}

var (
	logLevels  = map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}
	levelType  = runtime.OneOf("debug", "info", "warn", "error")
	formatType = runtime.OneOf("text", "json")
	outputType = runtime.OneOf("stderr", "stdout")

	loggerClass = &runtime.Class{Name: "logger", Doc: "A log with settings and attributes of its own."}
)

func init() {
	loggerClass.Methods = append(levelBuiltins(runtime.DataOf[logger]), &runtime.Builtin{
		Name: "attrs", Doc: "Returns a logger that adds these attributes to each line.",
		Effect: runtime.Local, Returns: runtime.Plain,
		Params: []runtime.Param{runtime.Dict.Arg("attrs")},
		Run: func(c *runtime.Call) (starlark.Value, error) {
			l := runtime.DataOf[logger](c)
			l.attrs = slices.Concat(l.attrs, logAttrs(c))
			return runtime.NewInstance(loggerClass, l, nil), nil
		},
	})
}

func newLogModule() *runtime.Module {
	var (
		mu       sync.Mutex
		standard logger
	)
	current := func(*runtime.Call) logger {
		mu.Lock()
		defer mu.Unlock()
		return standard
	}
	setter := func(param runtime.Param, setting *string, doc string) *runtime.Builtin {
		return &runtime.Builtin{
			Name: "set_" + param.Name, Doc: doc, Params: []runtime.Param{param},
			Effect: runtime.Local, Returns: runtime.Plain, Stateful: true,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				mu.Lock()
				defer mu.Unlock()
				*setting = choice(c, param.Name)
				return nil, nil
			},
		}
	}
	return &runtime.Module{
		Name:    "log",
		Doc:     "Structured log lines. They join kite's own log, at its level and in its format, until the script sets others.",
		Classes: []*runtime.Class{loggerClass},
		Builtins: append(levelBuiltins(current),
			setter(levelType.Arg("level"), &standard.level, "Sets the lowest level that is written."),
			setter(formatType.Arg("format"), &standard.format, "Sets the format of the script's lines."),
			setter(outputType.Arg("output"), &standard.output, "Sets where the script's lines go."),
			&runtime.Builtin{
				Name: "logger", Doc: "Returns a `logger`. A setting that is left out follows kite's own log.",
				Effect: runtime.Local, Returns: runtime.Plain,
				Params: []runtime.Param{levelType.Opt("level"), formatType.Opt("format"), outputType.Opt("output")},
				Run: func(c *runtime.Call) (starlark.Value, error) {
					return runtime.NewInstance(loggerClass, logger{level: choice(c, "level"), format: choice(c, "format"), output: choice(c, "output")}, nil), nil
				},
			},
		),
	}
}

// choice returns an argument of a runtime.OneOf type in lower case.
func choice(c *runtime.Call, name string) string { return strings.ToLower(c.String(name)) }

func levelBuiltins(loggerOf func(*runtime.Call) logger) (builtins []*runtime.Builtin) {
	for _, name := range []string{"debug", "info", "warn", "error"} {
		builtins = append(builtins, &runtime.Builtin{
			Name: name, Doc: "Writes a line at the level " + name + ".",
			Effect: runtime.Local, Returns: runtime.Plain,
			Params: []runtime.Param{runtime.Any.Arg("msg"), runtime.Dict.Opt("attrs")},
			Run:    func(c *runtime.Call) (starlark.Value, error) { return nil, loggerOf(c).write(c, logLevels[name]) },
		})
	}
	return builtins
}

func (l logger) write(c *runtime.Call, level slog.Level) error {
	host := c.Host()
	if l.level == "" && !host.Log().Enabled(c.Context(), level) || l.level != "" && level < logLevels[l.level] {
		return nil
	}
	record := slog.NewRecord(time.Now(), level, runtime.Display(c.Value("msg")), 0)
	record.AddAttrs(slices.Concat(l.attrs, logAttrs(c))...)
	return l.handler(host).Handle(c.Context(), record)
}

func (l logger) handler(host *runtime.Host) slog.Handler {
	out := printer(host.PrintError)
	if l.output == "stdout" {
		out = host.Print
	} else if l.format == "" {
		return host.Log().Handler()
	}
	return clip.Handler(out, l.format == "json", slog.LevelInfo)
}

type printer func(string)

func (write printer) Write(line []byte) (int, error) {
	write(string(line))
	return len(line), nil
}

func logAttrs(c *runtime.Call) (attrs []slog.Attr) {
	for _, item := range c.Items("attrs") {
		attrs = append(attrs, slog.Attr{Key: runtime.Display(item[0]), Value: logValue(item[1])})
	}
	return attrs
}

func logValue(v starlark.Value) slog.Value {
	switch v := v.(type) {
	case starlark.Bool:
		return slog.BoolValue(bool(v))
	case starlark.Float:
		return slog.Float64Value(float64(v))
	case starlark.Int:
		if n, fits := v.Int64(); fits {
			return slog.Int64Value(n)
		}
	}
	return slog.StringValue(runtime.Display(v))
}
