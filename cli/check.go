package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"kite/generator"
	"kite/internal/analysis"
	"kite/internal/analysis/typecheck"
	"kite/internal/kube"
	"kite/internal/run"
	"kite/runtime"
)

// checkFlags say what a script is checked against.
type checkFlags struct {
	vars      varFlags
	resources []string
	rules     []generator.WebhookRule
	cluster   bool
	client    kube.Options

	// clusterErr, if set, tells why some schemas of the last checker are not the cluster's.
	clusterErr func() error
}

func addCheckFlags(cmd *cobra.Command) *checkFlags {
	f := new(checkFlags)
	f.vars.addTo(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.resources, "resource", nil, "take schemas from the CRDs in a YAML `FILE`, or those that a .star file prints or applies; repeatable")
	flags.Func("rule", "take webhooks to get the kinds that match `RULE`, as for gen-webhook-artifacts; repeatable", func(text string) error {
		rule, err := generator.ParseWebhookRule(text)
		f.rules = append(f.rules, rule)
		return err
	})
	flags.BoolVar(&f.cluster, "cluster", false, "take schemas from the current cluster")
	flags.StringVar(&f.client.Kubeconfig, "kubeconfig", "", "take schemas from the cluster of a kubeconfig `FILE`")
	flags.StringVar(&f.client.Context, "context", "", "take schemas from the cluster of the kubeconfig context `NAME`")
	return f
}

func (f *checkFlags) asksCluster() bool {
	return f.cluster || f.client.Kubeconfig != "" || f.client.Context != ""
}

// newChecker returns a checker that follows the flags. finish releases it, and fails if a cluster that was asked for did not answer.
func (f *checkFlags) newChecker(cmd *cobra.Command) (_ *typecheck.Checker, finish func() error, _ error) {
	vars, err := runtime.NewVars(f.vars.values, f.vars.files, nil)
	if err != nil {
		return nil, nil, err
	}
	checker := offlineChecker(cmd, vars, f.rules)
	modules, release := checker.Modules()
	defer release()
	crds, err := analysis.ResourceCRDs(cmd.Context(), analysis.Options{
		Modules: modules, Resources: f.resources, Vars: f.vars.values, VarFiles: f.vars.files, Permissions: runtime.DefaultPermissions,
	})
	if err != nil {
		return nil, nil, err
	}
	finish = func() error { return nil }
	if f.asksCluster() {
		klog.SetSlogLogger(slog.New(slog.DiscardHandler))
		client, err := kube.Connect(cmd.Context(), f.client)
		if err != nil {
			return nil, nil, err
		}
		cluster := typecheck.NewCluster(cmd.Context(), func() (*kube.Client, error) { return client, nil })
		checker.Schemas, f.clusterErr = checker.Schemas.WithCluster(cluster), cluster.Err
		finish = func() error {
			client.Close()
			return cluster.Err()
		}
	}
	checker.Schemas = checker.Schemas.WithCRDs(crds...)
	return checker, finish, nil
}

const strictUsage = "refuse a script in which kite validate finds an error or a warning"

// checkFields logs a script's findings or, under --strict, fails for them. It asks no cluster.
func (f *generateFlags) checkFields(cmd *cobra.Command, program *runtime.Program, crds []string, log *slog.Logger) error {
	vars, err := runtime.NewVars(f.vars.values, f.vars.files, nil)
	if err != nil {
		return err
	}
	checker := offlineChecker(cmd, vars, f.rules)
	checker.Schemas, checker.Permissions = checker.Schemas.WithCRDs(crds...), f.permissions.granted()
	report, err := checker.Program(cmd.Context(), program)
	if err == nil && f.strict {
		err = report.Refusal()
	}
	if err == nil {
		run.LogFindings(log, report)
	}
	return err
}

func offlineChecker(cmd *cobra.Command, vars *runtime.Vars, rules []generator.WebhookRule) *typecheck.Checker {
	return &typecheck.Checker{
		Modules: func() ([]*runtime.Module, func()) { return optionsOf(cmd).newModules() },
		Schemas: typecheck.BuiltInSchemas(), Vars: vars, Permissions: runtime.DefaultPermissions,
		Reviewed: func(path string) []string { return kindsSentTo(path, rules) },
	}
}

// kindsSentTo returns the kinds that rules send to the webhook at a path, with "*" for any.
func kindsSentTo(path string, rules []generator.WebhookRule) (kinds []string) {
	for _, rule := range rules {
		if rule.Path != "" && rule.Path != path {
			continue
		}
		for _, resource := range rule.Resources {
			// Other subresources are kinds of their own, such as Scale.
			if resource = strings.TrimSuffix(resource, "/status"); strings.ContainsAny(resource, "*/") {
				return []string{"*"}
			}
			kinds = append(kinds, spellings(resource, rule.APIGroups, rule.APIVersions)...)
		}
	}
	return kinds
}

func spellings(resource string, groups, versions []string) (all []string) {
	for _, group := range groups {
		for _, version := range versions {
			switch {
			case group == "*":
				all = append(all, resource)
			case version == "*":
				all = append(all, fmt.Sprintf("%s/%s", cmp.Or(group, "core"), resource))
			default:
				all = append(all, fmt.Sprintf("%s/%s/%s", cmp.Or(group, "core"), version, resource))
			}
		}
	}
	return all
}
