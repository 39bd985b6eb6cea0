package cli

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kite/k8smod"
	"kite/runtime"
)

// scriptFlags are the flag groups of every command that runs scripts.
type scriptFlags struct {
	vars        varFlags
	permissions permissionFlags
	cluster     clusterFlags
	log         logFlags
	// trial has flags only on the commands that add them.
	trial trial
}

func addScriptFlags(cmd *cobra.Command) *scriptFlags {
	f := new(scriptFlags)
	f.vars.addTo(cmd)
	f.permissions.addTo(cmd)
	f.cluster.addTo(cmd)
	f.log.addTo(cmd)
	return f
}

type varFlags struct{ values, files []string }

func (f *varFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.values, "var", nil, "set a script variable as `NAME=VALUE`; repeatable")
	cmd.Flags().StringArrayVar(&f.files, "var-file", nil, "read script variables from a YAML `FILE`; repeatable, later files win")
}

func (f *varFlags) read() (*runtime.Vars, error) {
	return runtime.NewVars(f.values, f.files, os.Environ())
}

type permissionFlags struct {
	profile                  runtime.Permission
	profileName              string
	env, fs, net, local, all bool
}

func (f *permissionFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.env, "allow-env", false, "let the script read the environment")
	flags.BoolVar(&f.fs, "allow-fs", false, "let the script read files outside its folder")
	flags.BoolVar(&f.net, "allow-net", false, "let the script make HTTP requests")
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
	if f.net {
		granted |= runtime.Net
	}
	if f.all || f.local {
		granted |= runtime.AllPermissions
	}
	return granted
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
	flags.BoolVar(&f.local, "local", false, "use the local cluster if it is up, else a throwaway one")
	for _, other := range []string{"kubeconfig", "context"} {
		cmd.MarkFlagsMutuallyExclusive("local", other)
	}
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

func (f *logFlags) logger(w io.Writer) *slog.Logger {
	options := new(slog.HandlerOptions)
	if f.debug {
		options.Level = slog.LevelDebug
	}
	if f.format.value == "json" {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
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

// addTimeoutFlag adds --timeout, which takes seconds or a duration.
func addTimeoutFlag(cmd *cobra.Command, timeout *time.Duration, usage string) {
	cmd.Flags().Func("timeout", usage, func(text string) (err error) {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			text += "s"
		}
		if *timeout, err = runtime.ParseDuration(text); err != nil || *timeout < 0 {
			return errors.New(`want seconds, or a duration such as "5m"`)
		}
		return nil
	})
}
