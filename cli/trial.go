package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"kite/internal/base/paint"
	"kite/internal/kube/diff"
	"kite/internal/kube/preview"
	"kite/k8smod"
	"kite/runtime"
)

// A trial is what --once and --dry-run add to the runs of a runner, one run at a time.
type trial struct {
	once, dryRun bool
	preview      preview.Preview

	mu      sync.Mutex
	summary []string
	failed  bool
}

func (t *trial) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&t.once, "once", false, "reconcile each existing object once, print a summary and exit")
	cmd.Flags().BoolVar(&t.dryRun, "dry-run", false, "change nothing, and print a diff of what would change")
}

func (t *trial) adjust(options *k8smod.Options) {
	if t.dryRun {
		options.Client.Preview = &t.preview
	}
	if t.once {
		options.Once = t.controllerEnded
	}
}

func (t *trial) controllerEnded(name string, succeeded, failed int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.summary = append(t.summary, fmt.Sprintf("%s: %d reconciled, %d failed\n", name, succeeded, failed))
	t.failed = t.failed || failed > 0
}

// run runs the host and prints what came of it.
func (t *trial) run(ctx context.Context, host *runtime.Host, painter paint.Painter) error {
	if !t.once && !t.dryRun {
		return host.Run(ctx)
	}
	report := diff.Report{Painter: painter}
	show := func() { host.Print(report.Add(t.preview.Effects())) }
	ended := make(chan error, 1)
	go func() { ended <- host.Run(ctx) }()
	for tick := time.Tick(time.Second); ; {
		select {
		case <-tick:
			// A run that will end by itself is shown as a whole.
			if !t.once && host.Serving() {
				show()
			}
		case err := <-ended:
			show()
			t.preview.Reset()
			// After an error the totals would pass for the whole script's.
			if t.dryRun && len(runtime.Failures(err)) == 0 {
				host.Print("dry run: " + report.Totals() + "\n")
			}
			return t.conclude(ctx, host, err)
		}
	}
}

func (t *trial) conclude(ctx context.Context, host *runtime.Host, err error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	host.Print(strings.Join(t.summary, ""))
	failed := t.failed
	t.summary, t.failed = nil, false
	exit, exited := errors.AsType[*runtime.Exit](err)
	switch {
	case err != nil && (!exited || exit.Code != 0):
		return err
	case t.once && ctx.Err() != nil:
		return fmt.Errorf("not every object was reconciled: %w", context.Cause(ctx))
	case failed:
		return errors.Join(errReported, err)
	}
	return err
}
