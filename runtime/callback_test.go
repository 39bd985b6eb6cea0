package runtime_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/testing/scripttest"
	"kite/runtime"
)

// services stands in for a controller, with these builtins:
//
//	serve(fn, workers, calls, timeout, block)  each worker calls fn that often
//	errors()   the messages of the calls that failed since it was last called
//	meet(n)    waits until n calls are in it
//	cache(n)   keeps n more MiB outside the script's values, and collects garbage
//	idle()     stops the run as soon as the main script waits for it
func services(*testing.T) []*runtime.Module {
	var (
		mu       sync.Mutex
		failures []string
		arrived  int
		cached   [][]byte
		met      = make(chan struct{})
	)
	serve := func(c *runtime.Call) (starlark.Value, error) {
		workers, calls := c.Int("workers"), c.Int("calls")
		if err := c.AddWorkers(workers); err != nil {
			return nil, err
		}
		callback, done := c.Callback(c.Callable("fn"), c.Duration("timeout")), make(chan struct{})
		c.Host().Go(func(ctx context.Context) error {
			defer close(done)
			var group sync.WaitGroup
			for range workers {
				group.Go(func() {
					for range calls {
						if err := callback.Call(ctx, nil, nil); err != nil {
							mu.Lock()
							failures = append(failures, err.Error())
							mu.Unlock()
						}
					}
				})
			}
			group.Wait()
			return nil
		})
		if !c.Bool("block") {
			return nil, nil
		}
		return nil, c.Await(done)
	}
	one := starlark.MakeInt(1)
	return []*runtime.Module{{Builtins: []*runtime.Builtin{
		{Name: "serve", Run: serve, Params: []runtime.Param{
			runtime.Func("fn()", 0).Arg("fn"), runtime.Int.Default("workers", one), runtime.Int.Default("calls", one),
			runtime.Duration.Default("timeout", starlark.String("1m")), runtime.Bool.Default("block", starlark.True),
		}},
		{Name: "errors", Run: func(*runtime.Call) (starlark.Value, error) {
			mu.Lock()
			defer mu.Unlock()
			defer func() { failures = nil }()
			return runtime.StringList(failures), nil
		}},
		{Name: "meet", Params: []runtime.Param{runtime.Int.Arg("n")}, Run: func(c *runtime.Call) (starlark.Value, error) {
			mu.Lock()
			if arrived++; arrived == c.Int("n") {
				close(met)
			}
			mu.Unlock()
			return nil, c.Block(func() error {
				select {
				case <-met:
					return nil
				case <-c.Context().Done():
					return context.Cause(c.Context())
				}
			})
		}},
		{Name: "cache", Params: []runtime.Param{runtime.Int.Arg("n")}, Run: func(c *runtime.Call) (starlark.Value, error) {
			cached = append(cached, make([]byte, c.Int("n")<<20))
			runtime.CollectGarbage()
			return nil, nil
		}},
		{Name: "idle", Run: func(c *runtime.Call) (starlark.Value, error) {
			if err := c.AddWorkers(1); err != nil {
				return nil, err
			}
			callback, done := c.Callback(starlark.Universe["str"].(starlark.Callable), time.Minute), make(chan struct{})
			c.Host().Go(func(ctx context.Context) error {
				defer close(done)
				defer c.Host().Stop()
				return callback.Call(ctx, starlark.Tuple{starlark.None}, nil)
			})
			return nil, c.Await(done)
		}},
	}}}
}

func TestCallbacks(t *testing.T) {
	t.Parallel()
	scripttest.Run(t, "testdata/callbacks.star", scripttest.Config{Modules: services})
}

func runServices(t *testing.T, script string) (string, error) {
	program, err := runtime.Compile("x.star", script, services(t))
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	host := runtime.NewHost(program, runtime.Options{Stdout: &out})
	host.Defer(func(*starlark.Thread) error { host.Print("deferred"); return nil })
	err = host.Run(t.Context())
	return out.String(), err
}

func TestHowARunEnds(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ script, printed, err string }{
		{`serve(lambda: print("handler"), block=False); [0 for _ in range(100000)]; print("main")`, "main\nhandler\ndeferred", "<nil>"},
		{`serve(lambda: print("handler"), block=False); fail("broken")`, "deferred", "broken"},
		{`idle(); [0 for _ in range(100000)]; print("drained")`, "drained\ndeferred", "<nil>"},
	} {
		printed, err := runServices(t, c.script)
		if printed != c.printed {
			t.Errorf("%s: printed %q, want %q", c.script, printed, c.printed)
		}
		wantError(t, err, c.err)
	}
}

func TestAStopCutsOffABusyScript(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"while True: pass", "sum(range(1 << 60))"} {
		program, err := runtime.Compile("x.star", script, nil)
		if err != nil {
			t.Fatal(err)
		}
		cause := runtime.Signal{Signal: os.Interrupt}
		ctx, cancel := context.WithTimeoutCause(t.Context(), 20*time.Millisecond, cause)
		if err := runtime.NewHost(program, runtime.Options{}).Run(ctx); !errors.Is(err, cause) {
			t.Errorf("%s: got %v", script, err)
		}
		cancel()
	}
}

// The heap is the whole process's, so the script runs in a process of its own.
func TestHeapWatchdog(t *testing.T) {
	t.Parallel()
	const limit = "128MiB"
	if os.Getenv("GOMEMLIMIT") == limit {
		scripttest.Run(t, "testdata/heap.star", scripttest.Config{Modules: services})
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestHeapWatchdog$", "-test.v")
	child.Env = append(os.Environ(), "GOMEMLIMIT="+limit)
	if output, err := child.CombinedOutput(); err != nil || !strings.Contains(string(output), "PASS: TestHeapWatchdog/heap.star") {
		t.Errorf("%v\n%s", err, output)
	}
}
