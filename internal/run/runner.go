package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"kite/internal/analysis/overlap"
	"kite/internal/base/hosts"
	"kite/internal/base/paint"
	"kite/internal/kube"
	"kite/internal/localcluster"
	"kite/k8smod"
	"kite/runtime"
)

// A Config is what a command's flags say about running scripts.
type Config struct {
	Extra          Extra
	Vars, VarFiles []string
	Permissions    runtime.Permission
	AllowedHosts   hosts.List
	Cluster        k8smod.Options
	// Local, if set, describes the local cluster that takes the place of the kubeconfig's.
	Local   func(progress io.Writer) (localcluster.Options, error)
	Preview PreviewOptions
	// Checking holds for [Runner.Run] and [Runner.Watch].
	Checking Checking
	// WholeObjects keeps caches from dropping the fields that the script does not read.
	WholeObjects bool
	// Timeout, if not zero, cuts off a script that has started no controller by then.
	Timeout time.Duration
	// Grace, if not zero, is the time from a stop to the forced end of the process.
	Grace time.Duration

	Log            LogOptions
	Stdout, Stderr io.Writer
}

// A Runner serves one command. That can be many runs, which then share its local cluster.
type Runner struct {
	config         Config
	stdout, stderr *stream
	painter        paint.Painter
	log            *slog.Logger
	preview        previewer
	local          localCluster

	// running ends when the process is to stop.
	running context.Context
	stop    context.CancelCauseFunc
	closed  chan struct{}
}

// With calls use with a runner, and shows its error. What it returns has only the exit code.
func With(ctx context.Context, config Config, use func(*Runner) error) error {
	r := newRunner(ctx, config)
	defer r.close()
	err := use(r)
	if err == nil {
		return nil
	}
	// The caller could block on stderr, with nobody left to obey a signal.
	r.Report(err)
	return &runtime.Exit{Code: ExitCode(err)}
}

// WithClient calls use with a client of the cluster, for a command that runs no script.
func WithClient(ctx context.Context, config Config, use func(*kube.Client) error) error {
	r := newRunner(ctx, config)
	defer r.close()
	client, err := r.connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	return use(client)
}

// connect returns a client that is no script's.
func (r *Runner) connect(ctx context.Context) (*kube.Client, error) {
	options := r.clusterOptions().Client
	if err := r.useLocalCluster(ctx, &options); err != nil {
		return nil, err
	}
	return kube.Connect(ctx, options)
}

// newRunner also directs the process's logging.
func newRunner(ctx context.Context, config Config) *Runner {
	r := &Runner{config: config, painter: paint.For(config.Stdout), closed: make(chan struct{})}
	r.running, r.stop = context.WithCancelCause(ctx)
	r.stdout = r.newStream("stdout", config.Stdout)
	r.stderr = r.newStream("stderr", config.Stderr)
	r.log = config.Log.Logger(r.stderr)
	config.Log.capture(r.log)
	r.preview.PreviewOptions = config.Preview
	return r
}

func (r *Runner) close() {
	r.stopLocalCluster()
	close(r.closed)
	r.stop(nil)
}

func (r *Runner) newStream(name string, to io.Writer) *stream {
	return &stream{name: name, to: to, stopping: r.running.Done(), onClosed: func() { r.stop(errOutputClosed) }}
}

// Report shows an error on stderr.
func (r *Runner) Report(err error) { r.config.Log.ShowError(r.stderr, err) }

// Run compiles a script and runs it until it ends or is stopped.
func (r *Runner) Run(script Source) error {
	return r.supervise(stopSignals, func(ctx context.Context) error {
		check, cluster := r.newSideCheck()
		reads := &readings{Runner: r}
		reads.offerTo(&cluster)
		modules, release := Modules(cluster, r.config.Extra)
		defer release()
		program, err := script(modules)
		if err != nil {
			return err
		}
		options, err := r.hostOptions()
		if err != nil {
			return err
		}
		if err := r.refuseIfStrict(ctx, program, options.Vars); err != nil {
			return err
		}
		// The grace period also holds for a stop that no signal asked for, as after lost leadership.
		options.OnServiceError = r.stop
		reads.host = runtime.NewHost(program, options)
		return r.runHost(ctx, reads.host, check)
	})
}

// hostOptions reads the variable files anew.
func (r *Runner) hostOptions() (runtime.Options, error) {
	vars, err := runtime.NewVars(r.config.Vars, r.config.VarFiles, os.Environ())
	return runtime.Options{
		Vars: vars, Permissions: r.config.Permissions, AllowedHosts: r.config.AllowedHosts, DryRun: r.preview.DryRun,
		Stdout: r.stdout, Stderr: r.stderr, Log: r.log, CheckOverlap: overlap.Check,
		Stuck: func() error { return errors.Join(r.stdout.stuck(), r.stderr.stuck()) },
	}, err
}

func (r *Runner) clusterOptions() k8smod.Options {
	options := r.config.Cluster
	options.AllNamespaces = options.Client.Namespace == ""
	options.Client.Log = r.log
	options.Prepare = r.useLocalCluster
	r.preview.adjust(&options)
	return options
}

func (r *Runner) runHost(ctx context.Context, host *runtime.Host, check sideCheck) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if timeout := r.config.Timeout; timeout > 0 {
		defer time.AfterFunc(timeout, func() {
			if !host.Serving() {
				cancel(fmt.Errorf("the script was cut off after %s (--timeout)", timeout))
			}
		}).Stop()
	}
	finishCheck := check.start(ctx, host)
	defer finishCheck()
	err := r.preview.run(ctx, host, r.painter)
	if host.Serving() && errors.Is(context.Cause(ctx), errOutputClosed) {
		r.log.Error("stopped because stdout or stderr was closed")
	}
	return err
}
