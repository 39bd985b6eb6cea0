package testmod

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"syscall"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/values/object"
	"kite/runtime"
)

// A script runs beside a test, in a host of its own.
type script struct {
	path   string
	output transcript
	stop   context.CancelCauseFunc
	done   chan struct{}
	err    error // set before done is closed
}

var scriptClass = &runtime.Class{
	Name: "test.script",
	Doc:  "A script that `test.start` started. If it fails, so does the test.",
	Methods: []*runtime.Builtin{
		{
			Name: "output", Doc: "Returns what the script has printed and logged so far.", NoTry: true,
			Effect: runtime.Remote,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				return starlark.String(c.Receiver.(*script).output.String()), nil
			},
		},
		{
			Name: "stop", Doc: "Stops the script as SIGTERM would, and waits for its end.", NoTry: true,
			Effect: runtime.Remote,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				return nil, c.Block(func() error { _ = c.Receiver.(*script).end(); return nil })
			},
		},
	},
}

func (s *script) String() string        { return "<script " + s.path + ">" }
func (s *script) Type() string          { return scriptClass.Name }
func (s *script) Freeze()               {}
func (s *script) Truth() starlark.Bool  { return true }
func (s *script) Hash() (uint32, error) { return starlark.String(s.path).Hash() }
func (s *script) AttrNames() []string   { return scriptClass.MethodNames() }

func (s *script) Attr(name string) (starlark.Value, error) { return scriptClass.Method(s, name), nil }

var errTerminated = runtime.Signal{Signal: syscall.SIGTERM}

// end stops the script, and returns its failure if it had one.
func (s *script) end() error {
	s.stop(errTerminated)
	<-s.done
	return s.err
}

func startScript(c *runtime.Call) (starlark.Value, error) {
	t, ok := c.Context().Value(testKey{}).(*test)
	if !ok || c.InCallback() {
		return nil, errors.New(`only a test under "kite test" can start a script`)
	}
	s := &script{path: c.String("path"), done: make(chan struct{})}
	if !filepath.IsAbs(s.path) {
		s.path = filepath.Join(filepath.Dir(c.Thread.CallFrame(1).Pos.Filename()), s.path)
	}
	vars, err := variables(c.Items("vars"))
	if err != nil {
		return nil, err
	}
	options, modules, release := t.file.Prepare(io.MultiWriter(&s.output, &t.output))
	options.Vars = options.Vars.With(vars, "test.start")
	program, err := runtime.Checked(runtime.Load(s.path, modules))
	if err != nil {
		release()
		return nil, err
	}
	host := runtime.NewHost(program, options)
	var ctx context.Context
	ctx, s.stop = context.WithCancelCause(context.Background())
	t.scripts = append(t.scripts, s)
	go func() {
		defer close(s.done)
		defer release()
		if s.err = scriptFailure(s.path, host.Run(ctx)); s.err != nil {
			t.cancel(errScriptFailed)
		}
	}()
	for c.Bool("wait") && !host.Serving() && !s.ended() {
		if err := c.Sleep(5 * time.Millisecond); err != nil {
			return nil, err
		}
	}
	return s, nil
}

var errScriptFailed = errors.New("a script that the test started has failed")

func (s *script) ended() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// scriptFailure returns the error of a run, unless it is a clean exit or the stop itself.
func scriptFailure(path string, err error) error {
	var failures []error
	if exit, ok := errors.AsType[*runtime.Exit](err); ok && exit.Code != 0 {
		failures = append(failures, fmt.Errorf("%s ended with exit code %d", path, exit.Code))
	}
	for _, failure := range runtime.Failures(err) {
		if !errors.Is(failure, errTerminated) {
			failures = append(failures, failure)
		}
	}
	return errors.Join(failures...)
}

// variables spells values as --var takes them.
func variables(items []starlark.Tuple) (map[string]string, error) {
	vars := map[string]string{}
	for _, item := range items {
		name := runtime.Display(item[0])
		text, ok := starlark.AsString(item[1])
		if !ok {
			var err error
			if text, err = object.ToJSON(item[1]); err != nil {
				return nil, fmt.Errorf("vars: %s: %w", name, err)
			}
		}
		vars[name] = text
	}
	return vars, nil
}
