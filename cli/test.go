package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"kite/internal/run"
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
	suite := &testmod.Suite{Timeout: 5 * time.Minute}
	verbose := cmd.Flags().BoolP("verbose", "v", false, "show the output of tests that pass, too")
	cmd.Flags().IntVarP(&suite.Parallel, "parallel", "p", 1, "run `N` files at a time")
	cmd.Flags().StringVar(&suite.Filter, "run", "", "run only the tests whose name contains `TEXT`")
	addSecondsFlag(cmd, &suite.Timeout, "timeout", "cut off each test after `SECONDS`; 0 is no limit (default 300)")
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
		return flags.withRunner(cmd, func(r *run.Runner) error { return r.Test(suite, paths, *verbose) })
	}
	return cmd
}
