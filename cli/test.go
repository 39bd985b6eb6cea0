package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kite/internal/kube"
	"kite/testmod"
)

func newTestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run tests written in Starlark",
		Long: `Run the test_* functions of the given files, and of every *_test.star under the
given folders (by default the current one).

Tests reach a cluster only if --local, --kubeconfig, --context or -n names one.
Each file then gets a new namespace, unless -n gives one.`,
		Example: `  kite test
  kite test --local examples/ -p 4
  kite test --local controller_test.star --run scales -v`,
		ValidArgsFunction: completeScripts,
	}
	flags := addScriptFlags(cmd)
	cmd.Flags().Lookup("namespace").Usage = "run all tests in this existing `NAMESPACE`"
	suite, report := &testmod.Suite{Timeout: 5 * time.Minute}, new(testReport)
	cmd.Flags().BoolVarP(&report.verbose, "verbose", "v", false, "show the output of tests that pass, too")
	cmd.Flags().IntVarP(&suite.Parallel, "parallel", "p", 1, "run `N` files at a time")
	cmd.Flags().StringVar(&suite.Filter, "run", "", "run only the tests whose name contains `TEXT`")
	addTimeoutFlag(cmd, &suite.Timeout, "cut off each test after `SECONDS`; 0 is no limit (default 300)")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if suite.Parallel < 1 {
			return errors.New("--parallel must be at least 1")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			paths = []string{"."}
		}
		r := newRunner(cmd, flags)
		defer r.close()
		report.out = r.stdout
		return r.test(untilSignal(cmd.Context()), suite, paths, report)
	}
	return cmd
}

func (r *runner) test(ctx context.Context, suite *testmod.Suite, paths []string, report *testReport) error {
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
	if r.flags.cluster.local {
		if err := r.useLocalCluster(ctx, new(kube.Options)); err != nil {
			return err
		}
	}
	suite.Open = func(string) testmod.File { return &testFile{runner: r, options: options} }
	suite.Report = report.add
	suite.Run(ctx, files)
	if report.total() == 0 && ctx.Err() == nil {
		return fmt.Errorf("found no test whose name contains %q", suite.Filter)
	}
	report.summarize()
	if ctx.Err() == nil && report.failed > 0 {
		return errReported
	}
	return context.Cause(ctx)
}
