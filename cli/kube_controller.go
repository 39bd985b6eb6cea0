package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"kite/generator"
	"kite/internal/kube/rawjson"
	"kite/internal/run"
)

func newGenControllerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gen-controller-artifacts",
		Short: "Print the manifests that run a controller with just the rights it needs",
		Long: `Print one YAML stream that runs a script in a cluster: its CRDs, a Namespace, a
ServiceAccount with the rights that the script needs, a ConfigMap with its files,
and a Deployment. --format writes them as a base for Kustomize or as a Helm chart.

The script's top level and main() are run, with no effect on any cluster. A cluster
is asked only about a kind that kite and --resource do not know.`,
		Example: `  kite kube gen-controller-artifacts --controller site.star --image registry.example.com/kite:1 -n sites | kubectl apply -f -
  kite kube gen-controller-artifacts --controller site.star --image registry.example.com/kite:1 --format helm --out chart
  kite kube gen-controller-artifacts --controller site.star --explain
  kite kube gen-controller-artifacts --watch-gvk batch/v1/Job,apps/v1/Deployment --image registry.example.com/kite:1 -n karta-system`,
		Args: flagsOnly("name the script with --controller"),
	}
	flags := addGenerateFlags(cmd)
	path := cmd.Flags().String("controller", "controller.star", "the script's `FILE`")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("controller", completeScripts))
	var kinds []string
	cmd.Flags().Func("watch-gvk", "in place of a script, deploy \"kite karta control\" for these `KINDS`; repeatable", func(list string) (err error) {
		kinds, err = appendKinds(kinds, list)
		return err
	})
	cmd.MarkFlagsMutuallyExclusive("controller", "watch-gvk")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		script := run.File(*path)
		if kinds != nil {
			script = run.Shipped("karta-controller.star")
			flags.vars.values = append([]string{"watch_gvk=" + rawjson.Encode(kinds), "leader_election=true"}, flags.vars.values...)
		}
		return flags.generate(cmd, script, func(analysis *generator.Analysis, _ *generator.Manifests) error {
			if len(analysis.Servers) > 0 {
				return errors.New(analysis.Servers[0].Place + ": a webhook needs a certificate and a Service; use gen-webhook-artifacts, which covers the controllers too")
			}
			if len(analysis.Controllers)+len(analysis.Receivers) == 0 {
				return errors.New("the script starts no controller, so its Pod would end at once; call k8s.control at the top level or in main()")
			}
			return nil
		})
	}
	return cmd
}
