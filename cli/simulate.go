package cli

import (
	"github.com/spf13/cobra"

	"kite/internal/run"
	"kite/scripts"
)

func newClusterSimulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:    "simulate",
		Short:  "Report the local cluster's Pods as running",
		Hidden: true,
		Args:   cobra.NoArgs,
	}
	flags := addScriptFlags(cmd)
	// It must never fall back on the user's own cluster.
	cobra.CheckErr(cmd.MarkFlagRequired("kubeconfig"))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		const name = "node-simulator.star"
		text, err := scripts.FS.ReadFile(name)
		if err != nil {
			return err
		}
		return flags.run(cmd, run.Text(name, string(text)))
	}
	return cmd
}
