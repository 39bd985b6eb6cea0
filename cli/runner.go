package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"kite/internal/base/paint"
	"kite/internal/kube"
	"kite/internal/localcluster"
	"kite/k8smod"
	"kite/runtime"
)

// A runner turns a command's flags into the options of the host and the cluster.
// It can serve many runs, which then share its local cluster.
type runner struct {
	flags          *scriptFlags
	stdout, stderr io.Writer
	log            *slog.Logger
	// timeout, if not zero, cuts off a script that has started no controller by then.
	timeout time.Duration

	starting        sync.Mutex
	localKubeconfig string
	stopLocal       func() error
}

// newRunner also directs the process's logging. The caller must close the runner.
func newRunner(cmd *cobra.Command, flags *scriptFlags) *runner {
	log := flags.log.logger(cmd.ErrOrStderr())
	slog.SetDefault(log)
	if flags.log.debug {
		klog.SetSlogLogger(log)
	} else {
		klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	}
	return &runner{flags: flags, stdout: cmd.OutOrStdout(), stderr: cmd.ErrOrStderr(), log: log}
}

// hostOptions reads the variable files anew.
func (r *runner) hostOptions() (runtime.Options, error) {
	vars, err := r.flags.vars.read()
	return runtime.Options{Vars: vars, Permissions: r.flags.permissions.granted(), Stdout: r.stdout, Log: r.log, DryRun: r.flags.trial.dryRun}, err
}

func (r *runner) clusterOptions() k8smod.Options {
	options := r.flags.cluster.Options
	options.AllNamespaces = options.Client.Namespace == ""
	options.Client.UserAgent, options.Client.Log = "kite/"+version, r.log
	if r.flags.cluster.local {
		options.Prepare = r.useLocalCluster
	}
	r.flags.trial.adjust(&options)
	return options
}

// useLocalCluster points client at the local cluster, which it starts on first use.
func (r *runner) useLocalCluster(ctx context.Context, client *kube.Options) error {
	r.starting.Lock()
	defer r.starting.Unlock()
	if r.stopLocal == nil {
		options, err := localClusterOptions(r.stderr)
		if err != nil {
			return err
		}
		kubeconfig, stop, err := localcluster.JoinOrStart(ctx, options)
		if err != nil {
			return fmt.Errorf("--local: %w", err)
		}
		r.localKubeconfig, r.stopLocal = kubeconfig, stop
		r.log.Info("using the local cluster", "kubeconfig", kubeconfig)
	}
	client.Kubeconfig = r.localKubeconfig
	return nil
}

func (r *runner) close() {
	r.starting.Lock()
	defer r.starting.Unlock()
	if r.stopLocal != nil {
		if err := r.stopLocal(); err != nil {
			r.log.Warn("cannot stop the local cluster", "error", err)
		}
	}
}

// A source compiles a script against the modules that it will run with.
type source func([]*runtime.Module) (*runtime.Program, error)

func fileSource(path string) source {
	return func(modules []*runtime.Module) (*runtime.Program, error) {
		return runtime.Checked(runtime.Load(path, modules))
	}
}

func textSource(name, text string) source {
	return func(modules []*runtime.Module) (*runtime.Program, error) {
		return runtime.Checked(runtime.Compile(name, text, modules))
	}
}

// run compiles a script and runs it until it ends, or ctx does.
func (r *runner) run(ctx context.Context, script source) error {
	modules, release := newModules(r.clusterOptions())
	defer release()
	program, err := script(modules)
	if err != nil {
		return err
	}
	options, err := r.hostOptions()
	if err != nil {
		return err
	}
	return r.runHost(ctx, runtime.NewHost(program, options))
}

func (r *runner) runHost(ctx context.Context, host *runtime.Host) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if r.timeout > 0 {
		defer time.AfterFunc(r.timeout, func() {
			if !host.Serving() {
				cancel(fmt.Errorf("the script was cut off after %s (--timeout)", r.timeout))
			}
		}).Stop()
	}
	return r.flags.trial.run(ctx, host, paint.For(r.stdout))
}

// runEmbedded runs a script that ships inside kite, until it ends or a signal comes.
// flags is what addScriptFlags returned for cmd.
func runEmbedded(cmd *cobra.Command, flags *scriptFlags, name, text string) error {
	r := newRunner(cmd, flags)
	defer r.close()
	return r.run(untilSignal(cmd.Context()), textSource(name, text))
}
