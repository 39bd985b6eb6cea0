package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/karta/report"
	"kite/internal/kube"
)

func newKartaGetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "get [TYPE[,TYPE...]]",
		Short: "List workloads of all kinds with their status, pods and requests",
		Long: `List workloads with their status, and the pods, CPU, memory and GPUs that their
specs ask for. Without TYPE, all kinds that have a definition are listed, and a
workload that is part of another, such as a Deployment's Pod, is left out.`,
		Example: `  kite karta get -A
  kite karta get jobs,jobsets -n ml -o json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags, format := addKartaFlags(cmd), addReportFlag(cmd)
	addExperimentalFlag(cmd, &flags.experimental)
	var (
		table report.Table
		query kube.Query
	)
	cmd.Flags().BoolVarP(&table.ShowNamespace, "all-namespaces", "A", false, "list workloads in all namespaces")
	addSelectorFlag(cmd, &query.Labels)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return flags.withDefinitions(cmd, func(client *kube.Client, registry *karta.Registry) error {
			if !table.ShowNamespace {
				query.Namespace = client.Namespace
			}
			found, missed := findWorkloads(cmd.Context(), client, registry, args, query)
			if len(found) == 0 && missed != nil {
				return missed
			}
			for _, workload := range found {
				if err := table.Add(cmd.Context(), workload.Workload); err != nil {
					return err
				}
			}
			if len(found) == 0 && format() == report.Text {
				cmd.PrintErrln("No workloads found.")
			}
			return errors.Join(table.Write(cmd.OutOrStdout(), format()), missed)
		})
	}
	return cmd
}

// findWorkloads returns what it could list, beside the errors of the other kinds.
func findWorkloads(ctx context.Context, client *kube.Client, registry *karta.Registry, args []string, query kube.Query) (all []live.Found, missed error) {
	if len(args) == 0 {
		return live.ListAll(ctx, client, registry, query.Namespace, query.Labels)
	}
	for kind := range strings.SplitSeq(args[0], ",") {
		resource, definition, err := live.Find(ctx, client, registry, strings.TrimSpace(kind))
		if err == nil {
			var found []live.Found
			query.Resource = resource
			found, err = live.List(ctx, client, definition, query)
			all = append(all, found...)
		}
		missed = errors.Join(missed, err)
	}
	return all, missed
}
