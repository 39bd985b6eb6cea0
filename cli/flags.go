package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kite/internal/base/hosts"
	"kite/internal/run"
	"kite/k8smod"
	"kite/runtime"
)

// scriptFlags are the flag groups of every command that runs scripts.
type scriptFlags struct {
	vars        varFlags
	permissions permissionFlags
	cluster     clusterFlags
	log         logFlags
	grace       time.Duration
	// These have flags only on the commands that add them.
	preview      run.PreviewOptions
	timeout      time.Duration
	checking     run.Checking
	wholeObjects bool
}

func addScriptFlags(cmd *cobra.Command) *scriptFlags {
	f := &scriptFlags{grace: run.DefaultGrace}
	f.vars.addTo(cmd)
	f.permissions.addTo(cmd)
	f.cluster.addTo(cmd)
	f.log.addTo(cmd)
	addSecondsFlag(cmd, &f.grace, "grace-period", "end kite by force `SECONDS` after it began to stop; 0 is no limit (default 20)")
	return f
}

func (f *scriptFlags) addPreviewFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.preview.Once, "once", false, "reconcile each existing object once, print a summary and exit")
	cmd.Flags().BoolVar(&f.preview.DryRun, "dry-run", false, "change nothing, and print a diff of what would change")
}

func (f *scriptFlags) addTimeoutFlag(cmd *cobra.Command) {
	addSecondsFlag(cmd, &f.timeout, "timeout", "cut off a script that has started no controller after `SECONDS` (default no limit)")
}

func (f *scriptFlags) config(cmd *cobra.Command) run.Config {
	options := optionsOf(cmd)
	config := run.Config{
		Extra: options.Modules, Vars: f.vars.values, VarFiles: f.vars.files, Permissions: f.permissions.granted(), AllowedHosts: f.permissions.net.hosts,
		Cluster: f.cluster.Options, Preview: f.preview, Checking: f.checking, WholeObjects: f.wholeObjects, Timeout: f.timeout, Grace: f.grace,
		Log: f.log.options(), Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(),
	}
	config.Cluster.Client.UserAgent = "kite/" + options.version()
	if f.cluster.local {
		config.Local = localClusterOptions
	}
	return config
}

// withRunner calls use with a runner that follows the flags.
func (f *scriptFlags) withRunner(cmd *cobra.Command, use func(*run.Runner) error) error {
	return run.With(cmd.Context(), f.config(cmd), use)
}

func (f *scriptFlags) run(cmd *cobra.Command, script run.Source) error {
	return f.withRunner(cmd, func(r *run.Runner) error { return r.Run(script) })
}

type varFlags struct{ values, files []string }

func (f *varFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.values, "var", nil, "set a script variable as `NAME=VALUE`; repeatable")
	cmd.Flags().StringArrayVar(&f.files, "var-file", nil, "read script variables from a YAML `FILE`; repeatable, later files win")
}

type permissionFlags struct {
	profile             runtime.Permission
	profileName         string
	env, fs, local, all bool
	net                 netFlag
}

func (f *permissionFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.env, "allow-env", false, "let the script read the environment")
	flags.BoolVar(&f.fs, "allow-fs", false, "let the script read files outside its folder")
	flags.VarPF(&f.net, "allow-net", "", "let the script make HTTP requests; as --allow-net=HOST,HOST only to those").NoOptDefVal = "true"
	flags.BoolVar(&f.all, "allow-all", false, "give the script every permission")
	flags.BoolVar(&f.local, "allow-local", false, "same as --allow-all")
	f.profile = runtime.DefaultPermissions
	flags.Func("permissions", "start from a `PROFILE`: deny-all, strict, allow-fs, allow-net, allow-local or allow-all", func(name string) (err error) {
		f.profileName = name
		f.profile, err = runtime.Profile(name)
		return err
	})
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("permissions", cobra.FixedCompletions(runtime.ProfileNames(), cobra.ShellCompDirectiveNoFileComp)))
}

func (f *permissionFlags) granted() runtime.Permission {
	granted := f.profile
	if f.env {
		granted |= runtime.Env
	}
	if f.fs {
		granted |= runtime.Files | runtime.OwnFiles
	}
	if f.net.allowed {
		granted |= runtime.Net
	}
	if f.all || f.local {
		granted |= runtime.AllPermissions
	}
	return granted
}

// A netFlag is a bool flag that also takes hosts. These narrow the permission, whichever flag has given it.
type netFlag struct {
	allowed bool
	hosts   hosts.List
}

func (f *netFlag) Type() string     { return "bool" }
func (f *netFlag) IsBoolFlag() bool { return true }

func (f *netFlag) String() string {
	if f.allowed && len(f.hosts) > 0 {
		return strings.Join(f.hosts, ",")
	}
	return strconv.FormatBool(f.allowed)
}

func (f *netFlag) Set(text string) error {
	if allowed, err := strconv.ParseBool(text); err == nil {
		if f.allowed = allowed; !allowed {
			f.hosts = nil
		}
		return nil
	}
	more, err := hosts.Parse(text)
	f.allowed, f.hosts = true, append(f.hosts, more...)
	return err
}

type clusterFlags struct {
	k8smod.Options
	local bool
}

func (f *clusterFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Client.Kubeconfig, "kubeconfig", "", "kubeconfig `FILE` (default $KUBECONFIG, ~/.kube/config, or the Pod's service account)")
	flags.StringVar(&f.Client.Context, "context", "", "`NAME` of the kubeconfig context to use")
	flags.StringVarP(&f.Client.Namespace, "namespace", "n", "", "work in one `NAMESPACE`; without it, controllers watch all")
	flags.Float32Var(&f.Client.QPS, "qps", 0, "limit API requests to `N` a second (default no limit)")
	flags.IntVar(&f.Client.Burst, "burst", 0, "allow bursts of `N` requests under --qps")
	flags.StringVar(&f.HealthAddress, "health-address", "", "serve health checks on `HOST:PORT`, whatever the script's health_port")
	flags.StringVar(&f.WebhookAddress, "webhook-address", "", "serve webhooks on `HOST:PORT`, whatever the script's port")
	flags.StringVar(&f.WebhookCertDir, "webhook-cert-dir", "", "serve webhooks with tls.crt and tls.key from `DIR`, whatever the script names")
	flags.StringVar(&f.ReceiverAddress, "receiver-address", "", "serve receivers on `HOST:PORT`, whatever the script's port")
	flags.StringArrayVar(&f.InstalledCRDs, "installed-crd", nil, "leave the CRD `NAME` to whoever installed it: the script's apply only reads it; repeatable")
	flags.BoolVar(&f.local, "local", false, "use the local cluster if it is up, else a throwaway one")
	for _, other := range []string{"kubeconfig", "context"} {
		cmd.MarkFlagsMutuallyExclusive("local", other)
	}
}

// addShowing is for a command that runs no script. It accepts all the flags, as it always
// has, but its help has only those that choose the cluster, and the ones that are named.
func (f *clusterFlags) addShowing(cmd *cobra.Command, shown ...string) {
	own := pflag.NewFlagSet("", pflag.ContinueOnError)
	own.AddFlagSet(cmd.Flags())
	f.addTo(cmd)
	shown = append(shown, "kubeconfig", "context", "local")
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if own.Lookup(flag.Name) == nil && !slices.Contains(shown, flag.Name) {
			flag.Hidden = true
		}
	})
}

type logFlags struct {
	format choice
	debug  bool
}

func (f *logFlags) addTo(cmd *cobra.Command) {
	f.format = choice{"text", []string{"text", "json"}}
	f.format.addTo(cmd, "log-format", "format of the log on stderr")
	cmd.Flags().BoolVar(&f.debug, "debug", false, "log in detail, the Kubernetes client's messages too")
}

func (f *logFlags) options() run.LogOptions {
	return run.LogOptions{JSON: f.format.value == "json", Debug: f.debug}
}

// A choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) addTo(cmd *cobra.Command, name, usage string) {
	cmd.Flags().Var(c, name, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.allowed, cobra.ShellCompDirectiveNoFileComp)))
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("want %s", strings.Join(c.allowed, " or "))
	}
	c.value = value
	return nil
}

// addSecondsFlag adds a flag that takes seconds or a duration.
func addSecondsFlag(cmd *cobra.Command, duration *time.Duration, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) (err error) {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			text += "s"
		}
		*duration, err = runtime.ParseDuration(text)
		if err != nil || *duration < 0 {
			return errors.New(`want seconds, or a duration such as "5m"`)
		}
		return nil
	})
}
