package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/klog/v2"

	"kite/generator"
	"kite/internal/engine/control"
	"kite/internal/kube"
	"kite/internal/run"
)

func newKubeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "kube",
		Short:   "Generate the manifests that run a script in a cluster",
		Example: "  kite kube gen-controller-artifacts --controller controller.star --image registry.example.com/kite:1",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newGenControllerCommand(), newGenWebhookCommand(), newMigrateCommand())
	return cmd
}

// flagsOnly refuses an argument, with advice on the flag that was meant.
func flagsOnly(advice string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unexpected argument %q; %s", args[0], advice)
		}
		return nil
	}
}

// generateFlags are those of every command that generates manifests.
type generateFlags struct {
	options     generator.Options
	install     generator.Install
	vars        varFlags
	permissions permissionFlags
	client      kube.Options
	output      outputFlags
	compare     compareFlags
	strict      bool
	// rules say which kinds a webhook gets.
	rules []generator.WebhookRule
}

func addGenerateFlags(cmd *cobra.Command) *generateFlags {
	f := &generateFlags{options: generator.Options{Namespace: "default"}, install: generator.Install{Replicas: 1, Memory: resource.MustParse("256Mi")}}
	f.compare.addTo(cmd)
	f.vars.addTo(cmd)
	f.permissions.addTo(cmd)
	f.output.addTo(cmd)
	flags := cmd.Flags()
	flags.Func("image", "any `IMAGE` whose entrypoint is kite (required, except with --explain)", checked(&f.install.Image, checkImage))
	flags.FuncP("namespace", "n", "`NAMESPACE` to install into (default \"default\")", checked(&f.options.Namespace, checkNamespace))
	flags.Func("watch-namespace", "run the script with -n `NAMESPACE`, so that it needs rights only there", checked(&f.options.WatchNamespace, checkNamespace))
	flags.Func("name", "`NAME` of the objects (default the script's)", checked(&f.install.Name, control.CheckName))
	flags.Func("replicas", "run `N` Pods (default 1)", f.setReplicas)
	flags.Func("memory", "memory limit, as a `QUANTITY` (default 256Mi)", f.setMemory)
	flags.StringArrayVar(&f.options.Resources, "resource", nil, "add the CRDs in a YAML `FILE`, or those that a .star file prints or applies; repeatable")
	flags.BoolVar(&f.install.NoNamespace, "no-namespace", false, "leave the Namespace out of the manifests")
	flags.StringVar(&f.client.Kubeconfig, "kubeconfig", "", "kubeconfig `FILE` of a cluster to ask about unknown kinds and what is installed")
	flags.BoolVar(&f.strict, "strict", false, strictUsage)
	flags.StringVar(&f.client.Context, "context", "", "`NAME` of the kubeconfig context to ask")
	cmd.MarkFlagsOneRequired("image", "explain")
	return f
}

func checked(value *string, check func(string) error) func(string) error {
	return func(text string) error {
		*value = text
		return check(text)
	}
}

func checkImage(image string) error {
	if image == "" || strings.ContainsFunc(image, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New("want an image such as registry.example.com/kite:1")
	}
	return nil
}

func checkNamespace(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return errors.New("want up to 63 lower-case letters, digits and inner dashes")
	}
	return nil
}

func (f *generateFlags) setReplicas(text string) error {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 0 {
		return errors.New("want a number that is not negative")
	}
	f.install.Replicas = int32(n)
	return nil
}

func (f *generateFlags) setMemory(text string) (err error) {
	if f.install.Memory, err = resource.ParseQuantity(text); err != nil || f.install.Memory.Value() < 32<<20 {
		return errors.New("want 32Mi or more, as in 512Mi or 2Gi")
	}
	return nil
}

// permissionArgs returns the permission flags as they were given.
func permissionArgs(cmd *cobra.Command, f *permissionFlags) (args []string) {
	if f.profileName != "" {
		args = append(args, "--permissions="+f.profileName)
	}
	for _, name := range []string{"allow-env", "allow-fs", "allow-net", "allow-local", "allow-all"} {
		switch value := cmd.Flags().Lookup(name).Value.String(); value {
		case "false":
		case "true":
			args = append(args, "--"+name)
		default:
			args = append(args, "--"+name+"="+value)
		}
	}
	return args
}

// generate analyses a script and prints its manifests, which complete may check and add to.
func (f *generateFlags) generate(cmd *cobra.Command, script run.Source, complete func(*generator.Analysis, *generator.Manifests) error) error {
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	modules, release := optionsOf(cmd).newModules()
	defer release()
	program, err := script(modules)
	if err != nil {
		return err
	}
	options := f.options
	options.Modules, options.Vars, options.VarFiles, options.Permissions = modules, f.vars.values, f.vars.files, f.permissions.granted()
	if f.output.makesChart() {
		options.Namespace = generator.ReleaseNamespace
	}
	options.Log = run.LogOptions{}.Logger(cmd.ErrOrStderr())
	options.Cluster = func() (kube.Catalog, error) {
		client, err := kube.Connect(cmd.Context(), f.client)
		if err != nil {
			return nil, err
		}
		defer client.Close()
		return client.Catalog(), nil
	}
	analysis, err := generator.Analyze(cmd.Context(), program, options)
	if err == nil {
		err = f.checkFields(cmd, program, analysis.CRDs, options.Log)
	}
	if err != nil {
		return err
	}
	f.install.Flags = permissionArgs(cmd, &f.permissions)
	manifests, err := generator.NewManifests(analysis, f.install)
	if err == nil {
		err = complete(analysis, manifests)
	}
	if err == nil {
		err = f.checkCRDs(cmd.Context(), options, analysis, manifests)
	}
	if err != nil {
		return err
	}
	return f.output.write(cmd, analysis, manifests, f.install.Flags)
}
