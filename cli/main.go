// Package cli is kite's command line: its commands, their flags, and the wiring.
//
// A Go program that calls [Main] is a kite, and can add modules of its own.
package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"kite/internal/run"
	"kite/k8smod"
	"kite/runtime"
)

// Options say what sets one build of kite apart.
type Options struct {
	// Version is what "kite version" prints.
	Version string
	// Modules, if set, returns modules that scripts get besides kite's own. It is
	// called for each run and each check of a script, so it must have no effects,
	// and state that it makes lasts for one run.
	Modules func() []*runtime.Module
}

// Main runs the command in os.Args and ends the process.
func Main(options Options) {
	run.PaceCollector()
	os.Exit(Execute(options, splitShebang(os.Args[1:])...))
}

// Execute runs a command line, shows its error and returns the exit code.
// A command that runs scripts takes over the process's logging and, while it runs, its signals.
func Execute(options Options, args ...string) int {
	root := newRootCommand()
	root.SetArgs(append([]string{}, args...)) // cobra takes nil for os.Args
	if err := run.Extra(options.Modules).Check(); err != nil {
		showError(root, err)
		return run.ExitFailure
	}
	// Whatever cobra refuses before a command starts is wrong usage.
	started := false
	eachCommand(root, func(cmd *cobra.Command) {
		if action := cmd.RunE; action != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				started = true
				return action(cmd, args)
			}
		}
	})
	cmd, err := root.ExecuteContextC(context.WithValue(context.Background(), optionsKey{}, options))
	showError(cmd, err)
	if err != nil && !started {
		cmd.PrintErrf("Run %q for usage.\n", cmd.CommandPath()+" --help")
		return run.ExitUsage
	}
	return run.ExitCode(err)
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		eachCommand(sub, visit)
	}
}

func showError(cmd *cobra.Command, err error) {
	format := cmd.Flags().Lookup("log-format")
	log := run.LogOptions{JSON: format != nil && format.Value.String() == "json"}
	log.ShowError(cmd.ErrOrStderr(), err)
}

type optionsKey struct{}

// optionsOf returns the options with which a running command was executed.
func optionsOf(cmd *cobra.Command) Options {
	options, _ := cmd.Context().Value(optionsKey{}).(Options)
	return options
}

func (o Options) version() string { return cmp.Or(o.Version, "dev") }

func (o Options) newModules() (modules []*runtime.Module, release func()) {
	return run.Modules(k8smod.Options{}, o.Modules)
}
