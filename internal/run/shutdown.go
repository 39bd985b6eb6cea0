package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"kite/runtime"
)

// DefaultGrace leaves time for running handlers and for the Lease's release, and
// is over before a Pod's default termination period.
const DefaultGrace = 20 * time.Second

// errOutputClosed is the cause of a stop because the reader of stdout or stderr has gone.
var errOutputClosed = runtime.Signal{Signal: syscall.SIGPIPE}

// supervise calls work with a context that ends at one of the signals, with a
// runtime.Signal as its cause, or when stdout or stderr is closed. Until the
// runner is closed, a second signal or the end of the grace period ends the process.
func (r *Runner) supervise(stops []os.Signal, work func(context.Context) error) error {
	// Left alone, SIGPIPE would end the process at once. Now the write fails, and the stream reports it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, stops...)
	go r.obey(signals)
	go r.enforceGrace()

	err := work(r.running)
	if !errors.Is(context.Cause(r.running), errOutputClosed) {
		return err
	}
	// Like any program in a pipeline, kite has no word for a closed output. It is no success, though.
	others := slices.DeleteFunc(runtime.Failures(err), func(failure error) bool { return errors.Is(failure, errOutputClosed) })
	return errors.Join(append(others, &runtime.Exit{Code: signalCode(syscall.SIGPIPE)})...)
}

var stopSignals = []os.Signal{os.Interrupt, syscall.SIGTERM}

func (r *Runner) obey(signals chan os.Signal) {
	defer signal.Stop(signals)
	select {
	case first := <-signals:
		r.stop(runtime.Signal{Signal: first})
	case <-r.closed:
		return
	}
	select {
	case second := <-signals:
		os.Exit(signalCode(second))
	case <-r.closed:
	}
}

// enforceGrace ends a process that is stopping but does not end. A handler may be
// in one endless step, which nothing else can interrupt.
func (r *Runner) enforceGrace() {
	if r.config.Grace == 0 {
		return
	}
	select {
	case <-r.running.Done():
	case <-r.closed:
		return
	}
	select {
	case <-time.After(r.config.Grace):
		// This cannot block for long, as the stream is given up.
		r.Report(fmt.Errorf("kite had not stopped after %s (--grace-period), and ends now: %w", r.config.Grace, context.Cause(r.running)))
		os.Exit(ExitFailure)
	case <-r.closed:
	}
}
