package testmod

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/kube/standin"
	"kite/internal/values/object"
	"kite/runtime"
)

// A test is one run of a test file: its top level, then one test function. It has
// a host of its own, so its controllers, globals and deferred calls end with it.
type test struct {
	file    File
	output  transcript
	cancel  context.CancelCauseFunc
	scripts []*script
	// accounts are those that scripts run as.
	accounts []File

	surroundings surroundings
	clusters     standin.Clusters
	// failure is the first that [test.failNow] was told of.
	failure atomic.Pointer[error]
}

// failNow ends the test from any goroutine, with an error that no script can catch.
func (t *test) failNow(err error) {
	t.failure.CompareAndSwap(nil, &err)
	t.cancel(err)
}

// testKey finds the test in the context of a builtin.
type testKey struct{}

// run calls the function that choose picks from the file's globals, if it picks one.
func (t *test) run(ctx context.Context, program *runtime.Program, timeout time.Duration, choose func(starlark.StringDict) starlark.Value) error {
	ctx, t.cancel = context.WithCancelCause(context.WithValue(standin.With(ctx, &t.clusters), testKey{}, t))
	defer t.cancel(nil)
	defer t.clusters.Close()
	if timeout > 0 {
		defer time.AfterFunc(timeout, func() { t.cancel(fmt.Errorf("the test was cut off after %s (--timeout)", timeout)) }).Stop()
	}
	options, modules, release := t.file.Prepare(&t.output)
	defer release()
	options.Intercept, options.Surroundings = t.holdBackServices, &t.surroundings
	host := runtime.NewHost(program.With(modules), options)
	err := host.RunWith(ctx, func(thread *starlark.Thread) error {
		globals, err := host.Exec(thread)
		if err != nil {
			return err
		}
		if fn := choose(globals); fn != nil {
			err = callWithFixtures(ctx, host, thread, globals, fn)
		}
		if err == nil {
			host.Stop()
		}
		return err
	})
	// A host counts a stop as a success once it runs a controller.
	if err == nil {
		err = context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*runtime.Exit](err); ok {
		err = errors.Join(fmt.Errorf("the test was ended by %v", exit), err)
	}
	var scriptErrs []error
	for _, s := range slices.Backward(t.scripts) {
		scriptErrs = append(scriptErrs, s.end())
	}
	for _, account := range t.accounts {
		scriptErrs = append(scriptErrs, account.Close())
	}
	// It may have come after the test's last step, or with its skip.
	if failure := t.failure.Load(); failure != nil && !errors.Is(err, *failure) {
		scriptErrs = append(scriptErrs, *failure)
	}
	return errors.Join(append(scriptErrs, err)...)
}

// callWithFixtures calls fn between the file's setup and teardown.
func callWithFixtures(ctx context.Context, host *runtime.Host, thread *starlark.Thread, globals starlark.StringDict, fn starlark.Value) error {
	call := func(thread *starlark.Thread, fn starlark.Value) (err error) {
		if fn, ok := fn.(starlark.Callable); ok {
			_, err = starlark.Call(thread, fn, nil, nil)
		}
		return err
	}
	err := call(thread, globals["setup"])
	if err == nil {
		err = call(thread, fn)
	}
	teardown := func(thread *starlark.Thread) error { return call(thread, globals["teardown"]) }
	if ctx.Err() != nil {
		host.Defer(teardown) // this thread has been cut off
	} else if failure := teardown(thread); failure != nil {
		host.Defer(func(*starlark.Thread) error { return failure }) // reported beside err
	}
	return err
}

// holdBackServices lets a test load a controller script: what the top level of a
// loaded file would start is checked, but not started.
func (t *test) holdBackServices(c *runtime.Call) (starlark.Value, error) {
	if !c.Builtin.Effect.Starts() {
		return c.Builtin.Run(c)
	}
	// The test file's own top level is the outermost frame.
	if !slices.ContainsFunc(c.Thread.CallStack()[1:], func(frame starlark.CallFrame) bool { return frame.Name == "<toplevel>" }) {
		t.surroundings.busy.Store(true)
		return c.Builtin.Run(c)
	}
	nothing := func(*starlark.Thread, *starlark.Builtin, starlark.Tuple, []starlark.Tuple) (starlark.Value, error) {
		return starlark.None, nil
	}
	return object.NewRecord("unstarted", starlark.StringDict{"stop": starlark.NewBuiltin("stop", nothing)}), nil
}

// A transcript collects what any goroutine writes.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
