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

	"kite/internal/kube/standin"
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

var startBuiltin = inTest(runtime.Builtin{
	Name: "start",
	Doc: "Runs a script beside the test as `kite run` would, until the test ends, and returns a `test.script` once it has started a controller or ended. " +
		"With `rbac` it has only the rights that kite generates for it.",
	Params:   []runtime.Param{runtime.String.Arg("path"), runtime.Dict.Opt("vars")},
	Keywords: []runtime.Param{runtime.Bool.Default("wait", starlark.True), runtime.Bool.Opt("rbac")},
}, startScript)

var hasClusterBuiltin = inTest(runtime.Builtin{
	Name: "has_cluster", Doc: "Reports whether `kite test` was given a real cluster.",
}, func(t *test, _ *runtime.Call) (starlark.Value, error) {
	file, ok := t.file.(ClusterFile)
	return starlark.Bool(ok && file.HasCluster()), nil
})

func startScript(t *test, c *runtime.Call) (starlark.Value, error) {
	if standin.Of(c.Context()) != nil {
		return nil, errors.New("a script cannot run on test.cluster; call its handlers with the cluster's reconcile(), or use a real cluster")
	}
	s := &script{path: c.String("path"), done: make(chan struct{})}
	if !filepath.IsAbs(s.path) {
		s.path = filepath.Join(filepath.Dir(c.Position().Filename()), s.path)
	}
	vars, err := variables(c.Items("vars"))
	if err != nil {
		return nil, err
	}
	host, release, err := t.prepareScript(c, s, vars)
	if err != nil {
		return nil, err
	}
	t.surroundings.busy.Store(true)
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

// prepareScript returns the script's host, and the function that releases its modules.
func (t *test) prepareScript(c *runtime.Call, s *script, vars map[string]string) (*runtime.Host, func(), error) {
	output := io.MultiWriter(&s.output, &t.output)
	options, modules, release := t.file.Prepare(output)
	program, err := runtime.Checked(runtime.Load(s.path, modules))
	if err != nil {
		release()
		return nil, nil, err
	}
	if c.Bool("rbac") {
		defer release() // these modules serve only the analysis
		file, ok := t.file.(ClusterFile)
		if !ok {
			return nil, nil, errors.New("rbac: there is no cluster")
		}
		account, err := file.Grant(c.Context(), program, vars, func(message string) {
			t.failNow(fmt.Errorf("%s needs a right that kite does not generate for it; add it with k8s.requires: %s", s.path, message))
		})
		if err != nil {
			return nil, nil, fmt.Errorf("rbac: %v", err) // wrapped, an error of the script would lose the advice beside it
		}
		t.accounts = append(t.accounts, account)
		options, modules, release = account.Prepare(output)
		program = program.With(modules)
	}
	options.Vars, options.Surroundings = options.Vars.With(vars, "test.start"), onlooker{&t.surroundings}
	return runtime.NewHost(program, options), release, nil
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
