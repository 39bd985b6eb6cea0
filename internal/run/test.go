package run

import (
	"context"
	"fmt"
	"strings"

	"kite/internal/kube"
	"kite/testmod"
)

// Test runs the tests under paths, and prints their results. Verbose adds the output of those that pass.
func (r *Runner) Test(suite *testmod.Suite, paths []string, verbose bool) error {
	report := &testReport{out: r.stdout, painter: r.painter, verbose: verbose}
	return r.supervise(stopSignals, func(ctx context.Context) error { return r.test(ctx, suite, paths, report) })
}

func (r *Runner) test(ctx context.Context, suite *testmod.Suite, paths []string, report *testReport) error {
	files, err := testmod.Find(paths)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return fmt.Errorf("found no *_test.star under %s", strings.Join(paths, ", "))
	}
	options, err := r.hostOptions()
	if err != nil {
		return err
	}
	// The start, which may fetch programs, must not count against a test's time.
	if err := r.useLocalCluster(ctx, new(kube.Options)); err != nil {
		return err
	}
	suite.Open = func(string) testmod.File { return &testFile{runner: r, options: options} }
	suite.Report = report.add
	suite.Run(ctx, files)
	if report.total() == 0 && ctx.Err() == nil {
		return fmt.Errorf("found no test whose name contains %q", suite.Filter)
	}
	report.summarize()
	if ctx.Err() == nil && report.failed > 0 {
		return ErrReported
	}
	return context.Cause(ctx)
}
