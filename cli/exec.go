package cli

import (
	"github.com/spf13/cobra"

	"kite/internal/run"
)

func newExecCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "exec CODE",
		Aliases: []string{"eval"},
		Short:   "Run Starlark code given on the command line",
		Long:    "Run Starlark code as if it were a script in the current folder.",
		Example: `  kite exec 'print(6 * 7)'
  kite exec -n shop 'for pod in k8s.list("pods"): print(pod.metadata.name)'`,
		Args:              exactlyOne("CODE"),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := addScriptFlags(cmd)
	flags.addPreviewFlags(cmd)
	flags.addTimeoutFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return flags.run(cmd, run.Text("exec", args[0])) }
	return cmd
}
