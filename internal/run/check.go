package run

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"kite/internal/analysis/typecheck"
	"kite/internal/kube"
	"kite/k8smod"
	"kite/runtime"
)

// Checking says what a run does about the mistakes that show in the types of a script's objects.
type Checking int

const (
	// Unchecked does not look for them.
	Unchecked Checking = iota
	// Warned logs them while the script runs.
	Warned
	// Strict refuses a script that has any.
	Strict
)

// check compares a program with the schemas of a cluster, which connect gives when a kind is first
// looked up. Where the cluster fails, the built-in schemas count, and the Cluster's Err says why.
func (r *Runner) check(
	ctx context.Context, program *runtime.Program, vars *runtime.Vars, connect func() (*kube.Client, error),
) (*typecheck.Report, *typecheck.Cluster, error) {
	cluster := typecheck.NewCluster(ctx, connect)
	checker := &typecheck.Checker{
		Modules: func() ([]*runtime.Module, func()) { return Modules(k8smod.Options{}, r.config.Extra) },
		Schemas: typecheck.BuiltInSchemas().WithCluster(cluster), Vars: vars, Permissions: r.config.Permissions,
	}
	report, err := checker.Program(ctx, program)
	return report, cluster, err
}

// refuseIfStrict returns why a script may not start under [Strict].
func (r *Runner) refuseIfStrict(ctx context.Context, program *runtime.Program, vars *runtime.Vars) error {
	if r.config.Checking != Strict {
		return nil
	}
	var client *kube.Client
	report, cluster, err := r.check(ctx, program, vars, func() (_ *kube.Client, err error) {
		if r.config.Permissions&runtime.Cluster == 0 {
			return nil, kube.ErrNoCluster
		}
		client, err = r.connect(ctx)
		return client, err
	})
	if client != nil {
		client.Close()
	}
	if err != nil {
		return err
	}
	if err := cluster.Err(); err != nil && !errors.Is(err, kube.ErrNoCluster) {
		return fmt.Errorf("--strict cannot check the script: %w", err)
	}
	if err := report.Refusal(); err != nil {
		return err
	}
	LogFindings(r.log, report)
	return nil
}

// LogFindings logs errors and warnings alike as warnings, and notes as information.
func LogFindings(log *slog.Logger, report *typecheck.Report) {
	for _, f := range report.Findings {
		level := slog.LevelWarn
		if f.Severity == typecheck.Note {
			level = slog.LevelInfo
		}
		log.Log(context.Background(), level, f.Message, "at", f.Range.String(), "check", string(f.Code))
	}
}

// A sideCheck runs beside a script, so that the script starts no later. It borrows the
// script's connection, and so never reaches a cluster that the script does not.
type sideCheck struct {
	*Runner
	// connected has room for the one client that a run makes.
	connected chan *kube.Client
}

// newSideCheck also returns the options for the modules of the run.
func (r *Runner) newSideCheck() (sideCheck, k8smod.Options) {
	c, options := sideCheck{r, make(chan *kube.Client, 1)}, r.clusterOptions()
	options.OnConnect = func(client *kube.Client) { c.connected <- client }
	return c, options
}

const (
	// headStart is how long a script has the processors and the server to itself.
	headStart = time.Second
	// servingPoll is how long a script that only serves webhooks waits for its findings.
	servingPoll = time.Second
	// checkOverrun is how long the check may take once the script has ended.
	checkOverrun = 10 * time.Second
)

// start begins the check. finish, for the end of the script, waits for it.
func (c sideCheck) start(ctx context.Context, host *runtime.Host) (finish func()) {
	if c.config.Checking != Warned {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	var checking sync.WaitGroup
	checking.Go(func() {
		select {
		case <-time.After(headStart):
		case <-ended:
		}
		report, cluster, err := c.check(ctx, host.Program(), host.Vars(), func() (*kube.Client, error) { return c.awaitClient(host, ended) })
		if err != nil {
			return // the run was stopped
		}
		if err := cluster.Err(); err != nil && !errors.Is(err, kube.ErrNoCluster) {
			c.log.Info("the script is checked against kite's own schemas, not the cluster's", "error", err)
		}
		LogFindings(c.log, report)
	})
	return func() {
		defer cancel()
		close(ended)
		defer time.AfterFunc(checkOverrun, func() {
			c.log.Warn("the check of the script's fields has not ended; run kite validate")
			cancel()
		}).Stop()
		checking.Wait()
	}
}

// awaitClient gives up when the script has ended, or serves, without having connected.
func (c sideCheck) awaitClient(host *runtime.Host, ended <-chan struct{}) (*kube.Client, error) {
	for tick, waiting := time.Tick(servingPoll), true; waiting || len(c.connected) > 0; {
		select {
		case client := <-c.connected:
			return client, nil
		case <-ended:
			waiting = false
		case <-tick:
			waiting = waiting && !host.Serving()
		}
	}
	return nil, kube.ErrNoCluster
}
