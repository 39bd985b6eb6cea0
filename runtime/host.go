package runtime

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"go.starlark.net/starlark"

	"kite/internal/base/hosts"
)

// Options configure a [Host]. The zero value allows nothing and prints nothing.
type Options struct {
	Vars        *Vars
	Permissions Permission
	// AllowedHosts, unless it is empty, narrows [Net] to entries such as "api.example.com" and "*.example.com:443".
	AllowedHosts hosts.List
	Stdout       io.Writer
	Log          *slog.Logger
	// Stderr takes a script's log in a format of its own. It defaults to os.Stderr.
	Stderr io.Writer
	// DryRun asks builtins to change nothing outside the process.
	DryRun bool
	// Intercept, if set, is called in place of every builtin's Run.
	Intercept func(*Call) (starlark.Value, error)
	// OnOpen, if set, is told the absolute path of each file that the script opens.
	OnOpen func(path string)
	// Stuck, if set, adds the caller's own reasons to [Host.Stuck].
	Stuck func() error
	// OnServiceError, if set, is told that a service's error is ending the run.
	OnServiceError func(error)
	// CheckOverlap, if set, returns why calls of some handlers could tell that they run side by side, or nil.
	CheckOverlap func(program *Program, handlers []starlark.Callable) error
	// Surroundings, if set, replace the clock and the network.
	Surroundings Surroundings
}

// A Host runs one program once.
type Host struct {
	program *Program
	options Options
	gate    gate
	hoard   hoard

	// Only the main script uses these. runsScript says that it is the program's, and no other body.
	wishes     []*overlapWish
	runsScript bool

	printing sync.Mutex
	loaded   map[*File]starlark.StringDict

	stopping context.Context
	stop     context.CancelCauseFunc
	services sync.WaitGroup
	serving  atomic.Bool // a service was started
	awaiting atomic.Bool // the main script is in Await

	mu       sync.Mutex
	failure  error // the first that ended the run from outside the main script
	deferred []func(*starlark.Thread) error
}

// NewHost returns a host for the program.
func NewHost(program *Program, options Options) *Host {
	if options.Stdout == nil {
		options.Stdout = io.Discard
	}
	if options.Stderr == nil {
		options.Stderr = os.Stderr
	}
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	if options.Surroundings == nil {
		options.Surroundings = realSurroundings{}
	}
	if options.Vars == nil {
		options.Vars = new(Vars)
	}
	return &Host{program: program, options: options, loaded: map[*File]starlark.StringDict{}}
}

// Program returns the program that the host runs.
func (h *Host) Program() *Program { return h.program }

// Vars returns the values of the script's variables.
func (h *Host) Vars() *Vars { return h.options.Vars }

// Log returns kite's own log.
func (h *Host) Log() *slog.Logger { return h.options.Log }

// DryRun reports whether builtins must change nothing outside the process.
func (h *Host) DryRun() bool { return h.options.DryRun }

// Print writes text to the script's output in one piece.
func (h *Host) Print(text string) { h.write(h.options.Stdout, text) }

// PrintError is [Host.Print] for the error output.
func (h *Host) PrintError(text string) { h.write(h.options.Stderr, text) }

func (h *Host) write(to io.Writer, text string) {
	h.printing.Lock()
	defer h.printing.Unlock()
	_, _ = io.WriteString(to, text)
}

// Run runs the top level and then main(), waits for the services they started,
// and makes the deferred calls.
//
// When ctx ends, the services are told to stop. A main script that is waiting
// for one goes on once it has stopped; any other is cut off. Run then returns
// nil if there were services, and else an error that wraps the cause of ctx.
func (h *Host) Run(ctx context.Context) error {
	h.runsScript = true
	return h.RunWith(ctx, func(thread *starlark.Thread) error {
		globals, err := h.Exec(thread)
		if err != nil {
			return err
		}
		return h.CallMain(thread, globals)
	})
}

// RunWith is [Host.Run] with body in the place of the main script.
func (h *Host) RunWith(ctx context.Context, body func(*starlark.Thread) error) error {
	if err := h.options.Vars.check(h.program, h.options.Log); err != nil {
		return err
	}
	h.stopping, h.stop = context.WithCancelCause(ctx)
	defer h.stop(nil)
	mainCtx, cutOff := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cutOff(nil)
	defer context.AfterFunc(h.stopping, func() {
		if !h.awaiting.Load() {
			cutOff(context.Cause(h.stopping))
		}
	})()

	h.gate.enterMain()
	err := (&task{host: h, ctx: mainCtx, main: true}).run(body)
	if mainCtx.Err() != nil && h.serving.Load() {
		err = nil
	}
	if err == nil {
		h.answerWishes(true)
		err = h.gate.share()
	}
	if err != nil {
		h.stop(err)
		h.gate.close()
	}
	h.gate.leaveMain()
	h.services.Wait()

	h.gate.enterMain()
	defer h.gate.leaveMain()
	h.mu.Lock()
	if h.failure != nil {
		err = h.failure
	}
	h.mu.Unlock()
	return errors.Join(err, h.runDeferred(context.WithoutCancel(ctx)))
}

// Go starts a service: work that keeps the run going after the main script has
// ended. Its context ends when the run is stopped. An error ends the run.
// The channel is closed once the service has ended, for [Call.Await].
func (h *Host) Go(service func(context.Context) error) <-chan struct{} {
	h.serving.Store(true)
	done := make(chan struct{})
	h.services.Go(func() {
		defer close(done)
		err := service(h.stopping)
		if err == nil {
			return
		}
		h.fail(err)
		if h.options.OnServiceError != nil {
			h.options.OnServiceError(err)
		}
	})
	return done
}

// Serving reports whether the script has started a service.
func (h *Host) Serving() bool { return h.serving.Load() }

// Stuck returns why the run cannot do its work until the process is restarted, or nil:
// a callback is far past its deadline, or the script's globals have filled the heap.
func (h *Host) Stuck() error {
	reasons := []error{h.gate.overdue(), h.hoard.problem()}
	if h.options.Stuck != nil {
		reasons = append(reasons, h.options.Stuck())
	}
	return errors.Join(reasons...)
}

// Stop tells the services to stop, as the end of the run's context does.
func (h *Host) Stop() { h.stop(errors.New("stopped")) }

// Stopping returns the context that services run under. Its cause says why it ended.
func (h *Host) Stopping() context.Context { return h.stopping }

func (h *Host) fail(err error) {
	h.mu.Lock()
	if h.failure == nil {
		h.failure = err
	}
	h.mu.Unlock()
	h.stop(err)
}

// Defer registers a call for the end of the run, whatever ends it. Deferred
// calls run last first, after all services have stopped.
func (h *Host) Defer(call func(*starlark.Thread) error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.deferred = append(h.deferred, call)
}

func (h *Host) runDeferred(ctx context.Context) error {
	var errs []error
	for {
		h.mu.Lock()
		calls := h.deferred
		h.deferred = nil
		h.mu.Unlock()
		if len(calls) == 0 {
			return errors.Join(errs...)
		}
		for _, call := range slices.Backward(calls) {
			errs = append(errs, (&task{host: h, ctx: ctx, main: true}).run(call))
		}
	}
}
