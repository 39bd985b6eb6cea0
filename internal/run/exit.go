package run

import (
	"errors"
	"os"
	"syscall"

	"kite/runtime"
)

// The exit codes that are neither a script's own nor a signal's.
const (
	ExitFailure   = 1
	ExitUsage     = 2
	ExitVariables = 4
)

// ErrReported ends a command that has already shown why it failed.
var ErrReported = &runtime.Exit{Code: ExitFailure}

// ExitCode returns the code with which err ends the process.
func ExitCode(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[*runtime.Exit](err); ok {
		if exit.Code == 0 && len(runtime.Failures(err)) > 0 {
			return ExitFailure // a deferred call failed
		}
		return exit.Code
	}
	if stop, ok := errors.AsType[runtime.Signal](err); ok {
		return signalCode(stop.Signal)
	}
	if _, ok := errors.AsType[*runtime.VarError](err); ok {
		return ExitVariables
	}
	if _, ok := errors.AsType[*runtime.UnreadableError](err); ok {
		return ExitUsage
	}
	return ExitFailure
}

func signalCode(s os.Signal) int { return 128 + int(s.(syscall.Signal)) }
