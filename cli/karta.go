package cli

import (
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/karta/report"
	"kite/internal/kube"
	"kite/internal/run"
)

func newKartaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "karta",
		Short: "Inspect and manage workloads of any kind",
		Long: `Inspect and manage workloads through Karta definitions, which say where each kind
keeps its pod templates, replicas and status. Common kinds are built in.`,
		Example: `  kite karta get -A
  kite karta describe deployment/web
  kite karta control --watch-gvk=batch/v1/Job`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		newKartaControlCommand(), newKartaDefinitionsCommand(), newKartaDescribeCommand(),
		newKartaGetCommand(), newKartaInstallCommand(), newKartaValidateCommand(),
		newKartaResumeCommand(), newKartaScaleCommand(), newKartaSuspendCommand(),
	)
	return cmd
}

// kartaFlags are those of the karta commands that use a cluster without a script.
type kartaFlags struct {
	script       scriptFlags
	experimental bool
}

func addKartaFlags(cmd *cobra.Command) *kartaFlags {
	f := new(kartaFlags)
	f.script.cluster.addShowing(cmd, "namespace")
	cmd.Flags().Lookup("namespace").Usage = "the `NAMESPACE` (default that of the context)"
	return f
}

func addExperimentalFlag(cmd *cobra.Command, experimental *bool) {
	cmd.Flags().BoolVar(experimental, "experimental", false, "also use the cluster's definitions that are marked experimental")
}

func addDeviceFlags(cmd *cobra.Command) *karta.DeviceNames {
	names := new(karta.DeviceNames)
	cmd.Flags().StringSliceVar(&names.GPUs, "gpu", nil, "also count resources and device classes of these `NAMES` as GPUs; * matches any text")
	cmd.Flags().StringSliceVar(&names.Accelerators, "accelerator", nil, "count these `NAMES` as accelerators that are no GPUs")
	cmd.Flags().StringSliceVar(&names.Ignored, "ignore-device", nil, "neither count these `NAMES` nor report them as a gap")
	return names
}

// newSurvey is for the client's namespace.
func newSurvey(client *kube.Client, registry *karta.Registry, names *karta.DeviceNames) live.Survey {
	options := karta.Options{Resolver: &live.Resolver{Client: client, Namespace: client.Namespace}, DeviceNames: *names, ScaleToZero: true}
	return live.Survey{Client: client, Registry: registry, Options: options, Namespace: client.Namespace, AnyOwner: true}
}

func addReportFlag(cmd *cobra.Command, more ...report.Format) func() report.Format {
	format := &choice{string(report.Text), []string{string(report.Text), string(report.JSON), string(report.YAML)}}
	for _, another := range more {
		format.allowed = append(format.allowed, string(another))
	}
	cmd.Flags().VarP(format, "output", "o", "output format")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(format.allowed, cobra.ShellCompDirectiveNoFileComp)))
	return func() report.Format { return report.Format(format.value) }
}

// withCluster calls use with a client that lasts as long as the call.
func (f *kartaFlags) withCluster(cmd *cobra.Command, use func(*kube.Client) error) error {
	return run.WithClient(cmd.Context(), f.script.config(cmd), use)
}

// withDefinitions is withCluster with the cluster's definitions. Since it serves
// only for reading, a user who may not list them gets the built-in ones.
func (f *kartaFlags) withDefinitions(cmd *cobra.Command, use func(*kube.Client, *karta.Registry) error) error {
	return f.withCluster(cmd, func(client *kube.Client) error {
		registry := &karta.Registry{Experimental: f.experimental}
		if err := live.Load(cmd.Context(), client, registry); apierrors.IsForbidden(err) {
			cmd.PrintErrf("Warning: using only the built-in definitions: %v\n", err)
		} else if err != nil {
			return err
		}
		return use(client, registry)
	})
}
