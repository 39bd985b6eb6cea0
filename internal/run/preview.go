package run

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"kite/internal/base/paint"
	"kite/internal/kube/diff"
	"kite/internal/kube/preview"
	"kite/k8smod"
	"kite/runtime"
)

// PreviewOptions are --once and --dry-run.
type PreviewOptions struct{ Once, DryRun bool }

// A previewer adds a summary and a diff to the runs of a runner, one run at a time.
type previewer struct {
	PreviewOptions
	changes preview.Preview

	mu      sync.Mutex
	summary []string
	failed  bool
}

func (p *previewer) adjust(options *k8smod.Options) {
	if p.DryRun {
		options.Client.Preview = &p.changes
	}
	if p.Once {
		options.Once = p.controllerEnded
	}
}

func (p *previewer) controllerEnded(name string, succeeded, failed int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.summary = append(p.summary, fmt.Sprintf("%s: %d reconciled, %d failed\n", name, succeeded, failed))
	p.failed = p.failed || failed > 0
}

// run runs the host and prints what came of it.
func (p *previewer) run(ctx context.Context, host *runtime.Host, painter paint.Painter) error {
	if !p.Once && !p.DryRun {
		return host.Run(ctx)
	}
	report := diff.Report{Painter: painter}
	show := func() { host.Print(report.Add(p.changes.Effects())) }
	ended := make(chan error, 1)
	go func() { ended <- host.Run(ctx) }()
	for tick := time.Tick(time.Second); ; {
		select {
		case <-tick:
			// A run that will end by itself is shown as a whole.
			if !p.Once && host.Serving() {
				show()
			}
		case err := <-ended:
			show()
			p.changes.Reset()
			// After an error the totals would pass for the whole script's.
			if p.DryRun && len(runtime.Failures(err)) == 0 {
				host.Print("dry run: " + report.Totals() + "\n")
			}
			return p.conclude(ctx, host, err)
		}
	}
}

func (p *previewer) conclude(ctx context.Context, host *runtime.Host, err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	host.Print(strings.Join(p.summary, ""))
	failed := p.failed
	p.summary, p.failed = nil, false
	exit, exited := errors.AsType[*runtime.Exit](err)
	switch {
	case err != nil && (!exited || exit.Code != 0):
		return err
	case p.Once && ctx.Err() != nil:
		return fmt.Errorf("not every object was reconciled: %w", context.Cause(ctx))
	case failed:
		return errors.Join(ErrReported, err)
	}
	return err
}
