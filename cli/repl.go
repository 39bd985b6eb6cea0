package cli

import (
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"go.starlark.net/starlark"
	"golang.org/x/term"

	"kite/runtime"
)

func newReplCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repl",
		Short: "Try Starlark and kite's modules at a prompt",
		Long: `Run statements as you type them. An empty line ends a block, _ is the last value,
Tab completes names and fields, Ctrl-C interrupts a statement and Ctrl-D leaves.
Controllers started with block=False run while the prompt waits.`,
		Example: `  kite repl --local
  kite repl -n shop
  echo 'time.now()' | kite repl`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := addScriptFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		r := newRunner(cmd, flags)
		defer r.close()
		options, err := r.hostOptions()
		if err != nil {
			return err
		}
		options.Intercept = refuseBlocking
		modules, release := newModules(r.clusterOptions())
		defer release()
		session, err := runtime.NewSession(modules, options)
		if err != nil {
			return err
		}
		if !term.IsTerminal(syscall.Stdin) || !term.IsTerminal(syscall.Stdout) {
			console := newPipeConsole(cmd)
			if err := session.Run(untilSignal(cmd.Context()), console); err != nil || !console.failed {
				return err
			}
			return errReported
		}
		console := newTerminalConsole(cmd, session)
		defer console.close()
		// SIGINT is for the running statement alone, and must never end the process.
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
		return session.Run(untilOneOf(cmd.Context(), syscall.SIGTERM, syscall.SIGHUP), console)
	}
	return cmd
}

// refuseBlocking keeps a call that waits for kite's end from taking the prompt for good.
func refuseBlocking(c *runtime.Call) (starlark.Value, error) {
	if slices.ContainsFunc(c.Builtin.Keywords, func(p runtime.Param) bool { return p.Name == "block" }) && c.Bool("block") {
		return nil, errors.New("would never give the prompt back; pass block=False")
	}
	return c.Builtin.Run(c)
}
