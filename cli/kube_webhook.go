package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"kite/generator"
	"kite/internal/run"
)

func newGenWebhookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gen-webhook-artifacts",
		Short: "Print the manifests that run and register a script's admission webhooks",
		Long: `Print what gen-controller-artifacts does, and also a Service, a certificate, and a
validating or mutating configuration for each k8s.webhook of the script.

A rule has the keys resource, group (default *), version (default *), operations
(default CREATE,UPDATE) and path (default every webhook). The first four take lists.`,
		Example: `  kite kube gen-webhook-artifacts --webhook policy.star --image registry.example.com/kite:1 -n policy \
    --rule "group=apps resource=deployments,statefulsets" | kubectl apply -f -`,
		Args: flagsOnly("name the script with --webhook, and put each --rule in quotes"),
	}
	flags := addGenerateFlags(cmd)
	path := cmd.Flags().String("webhook", "webhook.star", "the script's `FILE`")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("webhook", completeScripts))
	var webhooks generator.Webhooks
	cmd.Flags().Func("rule", "send the requests that match `RULE`; repeatable", func(text string) error {
		rule, err := generator.ParseWebhookRule(text)
		webhooks.Rules = append(webhooks.Rules, rule)
		return err
	})
	cmd.Flags().BoolVar(&webhooks.CertManager, "cert-manager", false, "get the certificate from cert-manager, in place of making one now")
	cmd.Flags().BoolVar(&webhooks.FailOpen, "fail-open", false, "admit requests while the webhook cannot be reached")
	cmd.Flags().StringSliceVar(&webhooks.Excluded, "exclude-namespaces", []string{"kube-system"}, "`NAMESPACES` that are not reviewed, besides the webhook's own")
	cmd.MarkFlagsMutuallyExclusive("exclude-namespaces", "watch-namespace")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		for _, name := range webhooks.Excluded {
			if err := checkNamespace(name); err != nil {
				return fmt.Errorf("--exclude-namespaces: %q: %w", name, err)
			}
		}
		return flags.generate(cmd, run.File(*path), func(analysis *generator.Analysis, manifests *generator.Manifests) error {
			return manifests.AddWebhooks(analysis, webhooks)
		})
	}
	return cmd
}
