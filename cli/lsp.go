package cli

import (
	"github.com/spf13/cobra"

	"kite/internal/kube"
	"kite/internal/lsp"
)

func newLSPCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Serve an editor over the Language Server Protocol",
		Long: `Serve an editor over the Language Server Protocol, on standard input and output:
what "kite validate" finds, completion, hover, signature help and go to definition.

A script has no effects here, and no cluster is asked unless a flag names one.`,
		Example: `  kite lsp
  kite lsp --resource crds.yaml
  kite lsp --context staging`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := addCheckFlags(cmd)
	cmd.Flags().Bool("stdio", true, "has no effect; some editors pass it")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		checker, finish, err := flags.newChecker(cmd)
		if unreachable := err; err != nil && flags.asksCluster() {
			// An editor is still of use on a train.
			flags.cluster, flags.client, flags.clusterErr = false, kube.Options{}, func() error { return unreachable }
			checker, finish, err = flags.newChecker(cmd)
		}
		if err != nil {
			return err
		}
		defer func() { _ = finish() }() // the editor has been told of its error
		options := lsp.Options{Checker: checker, ClusterErr: flags.clusterErr, Version: optionsOf(cmd).version(), Log: cmd.ErrOrStderr()}
		return lsp.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), options)
	}
	return cmd
}
