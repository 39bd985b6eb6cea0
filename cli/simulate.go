package cli

import (
	"github.com/spf13/cobra"

	"kite/internal/run"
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
		return flags.run(cmd, run.Shipped("node-simulator.star"))
	}
	return cmd
}
