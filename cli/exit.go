package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"kite/runtime"
)

const (
	exitFailure   = 1
	exitUsage     = 2
	exitVariables = 4
)

// errReported ends a command that has already shown why it failed.
var errReported = &runtime.Exit{Code: exitFailure}

// execute runs a command line, reports its error and returns the exit code.
func execute(args []string) int {
	root := newRootCommand()
	root.SetArgs(args)
	// Whatever cobra refuses before a command starts is wrong usage.
	started := false
	eachCommand(root, func(cmd *cobra.Command) {
		if run := cmd.RunE; run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				started = true
				return run(cmd, args)
			}
		}
	})
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	showError(cmd, err)
	if !started {
		cmd.PrintErrf("Run %q for usage.\n", cmd.CommandPath()+" --help")
		return exitUsage
	}
	return exitCode(err)
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		eachCommand(sub, visit)
	}
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*runtime.Exit](err); ok {
		if exit.Code == 0 && len(runtime.Failures(err)) > 0 {
			return exitFailure // a deferred call failed
		}
		return exit.Code
	}
	if stop, ok := errors.AsType[runtime.Signal](err); ok {
		return signalCode(stop.Signal)
	}
	if _, ok := errors.AsType[*runtime.VarError](err); ok {
		return exitVariables
	}
	if _, ok := errors.AsType[*runtime.UnreadableError](err); ok {
		return exitUsage
	}
	return exitFailure
}

func signalCode(s os.Signal) int { return 128 + int(s.(syscall.Signal)) }

// showError shows an error on stderr, as a log record if the log is JSON.
func showError(cmd *cobra.Command, err error) {
	format := cmd.Flags().Lookup("log-format")
	for _, failure := range runtime.Failures(err) {
		if format == nil || format.Value.String() != "json" {
			cmd.PrintErrln("Error: " + runtime.Describe(failure))
			continue
		}
		log := slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
		if placed, ok := errors.AsType[*runtime.Error](failure); ok {
			log = log.With("backtrace", placed.Backtrace())
		}
		log.Error(failure.Error())
	}
}

// untilSignal returns a context that SIGINT or SIGTERM ends, with a
// runtime.Signal as its cause. A second signal ends the process at once.
func untilSignal(ctx context.Context) context.Context {
	return untilOneOf(ctx, os.Interrupt, syscall.SIGTERM)
}

func untilOneOf(ctx context.Context, stops ...os.Signal) context.Context {
	ctx, cancel := context.WithCancelCause(ctx)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, stops...)
	go func() {
		cancel(runtime.Signal{Signal: <-signals})
		os.Exit(signalCode(<-signals))
	}()
	return ctx
}
