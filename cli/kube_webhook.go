package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"kite/generator"
	"kite/internal/kube"
	"kite/internal/run"
)

func newGenWebhookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gen-webhook-artifacts",
		Short: "Print the manifests that run and register a script's webhooks",
		Long: `Print what gen-controller-artifacts does, and also a Service, a certificate, and a
validating or mutating configuration for each k8s.webhook of the script. The CRD of
each k8s.conversion is pointed at the Service. If the current cluster has the
installation's certificate already, that is kept.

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
	cmd.Flags().BoolVar(&webhooks.CertManager, "cert-manager", false, "get the certificate from cert-manager, in place of putting one into the output")
	cmd.Flags().StringVar(&webhooks.CertDir, "cert-dir", "", "keep the certificate in `DIR`: save it there once, and use it from then on")
	cobra.CheckErr(cmd.MarkFlagDirname("cert-dir"))
	cmd.MarkFlagsMutuallyExclusive("cert-dir", "cert-manager")
	cmd.Flags().BoolVar(&webhooks.FailOpen, "fail-open", false, "admit requests while the webhook cannot be reached")
	cmd.Flags().StringSliceVar(&webhooks.Excluded, "exclude-namespaces", []string{"kube-system"}, "`NAMESPACES` that are not reviewed, besides the webhook's own")
	cmd.MarkFlagsMutuallyExclusive("exclude-namespaces", "watch-namespace")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		for _, name := range webhooks.Excluded {
			if err := checkNamespace(name); err != nil {
				return fmt.Errorf("--exclude-namespaces: %q: %w", name, err)
			}
		}
		if flags.output.explain {
			webhooks.CertDir = ""
		} else {
			webhooks.ClusterNamed = flags.client.Kubeconfig != "" || flags.client.Context != ""
			webhooks.Installed = func(namespace, name string) (generator.KeyPair, string, error) {
				return installedKeyPair(cmd.Context(), flags.client, kube.Key{Namespace: namespace, Name: name})
			}
		}
		flags.rules = webhooks.Rules
		return flags.generate(cmd, run.File(*path), func(analysis *generator.Analysis, manifests *generator.Manifests) error {
			return manifests.AddWebhooks(analysis, webhooks)
		})
	}
	return cmd
}

// installedKeyPair reads a TLS Secret, and also returns the address of its cluster.
func installedKeyPair(ctx context.Context, cluster kube.Options, key kube.Key) (pair generator.KeyPair, host string, _ error) {
	// The manifests can do without, so a cluster that is out of reach must not hold them up for long.
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	client, err := kube.Connect(ctx, cluster)
	if errors.Is(err, kube.ErrNoCluster) {
		return pair, "", errors.New("there is no cluster to ask")
	} else if err != nil {
		return pair, "", err
	}
	defer client.Close()
	found, err := client.Get(ctx, &kube.Resource{Version: "v1", Kind: "Secret", Plural: "secrets", Namespaced: true}, key)
	if err != nil {
		return pair, client.Config().Host, kube.IgnoreNotFound(err)
	}
	var secret corev1.Secret
	err = json.Unmarshal([]byte(found.JSON), &secret)
	return generator.KeyPair{Cert: secret.Data[corev1.TLSCertKey], Key: secret.Data[corev1.TLSPrivateKeyKey]}, client.Config().Host, err
}
