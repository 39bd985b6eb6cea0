package cli

import (
	"github.com/spf13/cobra"

	"kite/internal/run"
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
		greeting := "kite " + optionsOf(cmd).version() + ". Tab completes, Ctrl-D leaves."
		return flags.withRunner(cmd, func(r *run.Runner) error { return r.REPL(cmd.InOrStdin(), greeting) })
	}
	return cmd
}
