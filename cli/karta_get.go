package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/karta/report"
	"kite/internal/kube"
)

func newKartaGetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "get [TYPE[,TYPE...]]",
		Short: "List workloads of all kinds with their status, requests and live use",
		Long: `List workloads with their status, the pods, CPU, memory and GPUs that their specs
ask for, and what their pods request now. Without TYPE, all kinds that have a
definition are listed. A workload that is part of another, such as a CronJob's
Job, then counts in that one's row, and an owner of pods that has no definition
gets a row too.`,
		Example: `  kite karta get -A
  kite karta get -A -o csv > usage.csv
  kite karta get jobs,jobsets -n ml -o json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags, format, names := addKartaFlags(cmd), addReportFlag(cmd, report.CSV), addDeviceFlags(cmd)
	addExperimentalFlag(cmd, &flags.experimental)
	everywhere := cmd.Flags().BoolP("all-namespaces", "A", false, "list workloads in all namespaces")
	var labels string
	addSelectorFlag(cmd, &labels)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return flags.withDefinitions(cmd, func(client *kube.Client, registry *karta.Registry) error {
			survey := newSurvey(client, registry, names)
			survey.Labels = labels
			if *everywhere {
				survey.Namespace = ""
			}
			var unknown error
			if len(args) > 0 {
				if survey.Kinds, unknown = live.FindAll(cmd.Context(), client, registry, args[0]); survey.Kinds == nil {
					return unknown
				}
			}
			inventory, err := survey.Run(cmd.Context())
			if err != nil {
				return err
			}
			if inventory.Missed = errors.Join(unknown, inventory.Missed); len(inventory.Workloads) == 0 && inventory.Missed != nil {
				return inventory.Missed
			}
			table, err := report.NewTable(cmd.Context(), inventory, len(args) > 0)
			if err != nil {
				return err
			}
			if table.ShowNamespace = *everywhere; len(table.Items) == 0 && format() == report.Text {
				cmd.PrintErrln("No workloads found.")
			}
			return errors.Join(table.Write(cmd.OutOrStdout(), format()), inventory.Missed)
		})
	}
	return cmd
}
