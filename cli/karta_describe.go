package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/karta/report"
	"kite/internal/kube"
)

func newKartaDescribeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "describe (TYPE/NAME | -f FILE)",
		Short: "Show a workload as a tree of components",
		Long: `Show a workload's totals, devices and gaps, and its components with their
replicas, requests and live pods. With -f, describe the workloads in a manifest;
no cluster is used, and claims and runtimes are looked up in the same file.`,
		Example: `  kite karta describe deployment/web -n shop
  kite karta describe -f pipeline.yaml --definition pipeline-karta.yaml -o json`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags, format, names := addKartaFlags(cmd), addReportFlag(cmd), addDeviceFlags(cmd)
	addExperimentalFlag(cmd, &flags.experimental)
	var manifest, definitionFile string
	cmd.Flags().StringVarP(&manifest, "filename", "f", "", "read workloads from `FILE`, or - for standard input")
	cmd.Flags().StringVar(&definitionFile, "definition", "", "prefer the definitions in `FILE`")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if _, _, named := typeAndName(args); manifest == "" && !named || manifest != "" && len(args) > 0 {
			return errors.New("want either TYPE/NAME or -f FILE")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		definitions := live.Preferring{Others: new(karta.Registry)}
		if definitionFile != "" {
			if definitions.Preferred, err = readDefinitions(cmd, definitionFile); err != nil {
				return err
			}
		}
		if manifest != "" {
			return describeFile(cmd, manifest, definitions, karta.Options{DeviceNames: *names, ScaleToZero: true}, format())
		}
		return flags.withDefinitions(cmd, func(client *kube.Client, registry *karta.Registry) error {
			definitions.Others = registry
			return describeLive(cmd, args, definitions, newSurvey(client, registry, names), format())
		})
	}
	return cmd
}

// typeAndName takes TYPE/NAME or TYPE NAME. A type may have slashes of its own.
func typeAndName(args []string) (kind, name string, ok bool) {
	if len(args) == 2 && strings.Contains(args[1], "/") {
		return "", "", false // two workloads
	}
	joined := strings.Join(args, "/")
	last := strings.LastIndex(joined, "/")
	kind, name = joined[:max(last, 0)], joined[last+1:]
	return kind, name, kind != "" && name != "" && len(args) <= 2
}

func describeLive(cmd *cobra.Command, args []string, definitions live.Definitions, survey live.Survey, format report.Format) error {
	spelling, name, _ := typeAndName(args)
	kind, err := live.Find(cmd.Context(), survey.Client, definitions, spelling)
	if err != nil {
		return err
	}
	inventory, err := survey.One(cmd.Context(), kind, name)
	if err != nil {
		return err
	}
	tree, err := report.DescribeLive(cmd.Context(), inventory)
	if err != nil {
		return err
	}
	return tree.Write(cmd.OutOrStdout(), format)
}

// describeFile passes over objects that are no workloads, unless there is nothing else.
func describeFile(cmd *cobra.Command, path string, definitions live.Definitions, options karta.Options, format report.Format) error {
	text, err := readInput(cmd, path)
	if err != nil {
		return err
	}
	manifest, err := report.DescribeFile(cmd.Context(), path, text, definitions, options)
	if err != nil {
		return err
	}
	if len(manifest.Trees) == 0 {
		return errors.Join(append(manifest.Failures, manifest.Skipped...)...)
	}
	err = manifest.Write(cmd.OutOrStdout(), format)
	for _, skipped := range manifest.Skipped {
		cmd.PrintErrf("Skipped %v\n", skipped)
	}
	return errors.Join(append(manifest.Failures, err)...)
}
