package cli

import (
	"github.com/spf13/cobra"

	"kite/internal/run"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a script",
		Long: `Run a script, or the main.star of a folder, until it and its controllers end.

With no --allow flag a script can use the cluster, serve its health and webhook
ports, and read the files under its own folder. SIGINT or SIGTERM lets running
handlers finish; a second signal ends kite at once, and so does the end of
--grace-period.

What "kite validate" finds in the script's fields is logged as warnings, by the
cluster's own schemas. With --strict, such a script does not start.

Exit codes: 0 success, or a controller stopped by a signal; 1 script error;
2 wrong usage or unreadable script; 4 bad variables; 130 or 143 any other script
stopped by SIGINT or SIGTERM; 141 stdout or stderr was closed; n for exit(n).`,
		Example: `  kite run controller.star
  kite run controller.star -n shop --var max_replicas=5
  kite run controller.star --once --dry-run   # show what it would change
  kite run --local --watch controller.star    # on a throwaway cluster, reloading on edits`,
		Args:              exactlyOne("FILE"),
		ValidArgsFunction: completeScripts,
	}
	flags := addScriptFlags(cmd)
	flags.addPreviewFlags(cmd)
	flags.addTimeoutFlag(cmd)
	watch := cmd.Flags().Bool("watch", false, "run the script again when its files change; a broken edit leaves the last good version running")
	pprofPort := cmd.Flags().Uint16("pprof-port", 0, "serve Go's profiles on `PORT` of 127.0.0.1")
	strict := cmd.Flags().Bool("strict", false, strictUsage)
	cmd.Flags().BoolVar(&flags.wholeObjects, "whole-objects", false, "cache all fields of an object, not just those that the script reads")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		flags.checking = run.Warned
		if *strict {
			flags.checking = run.Strict
		}
		return flags.withRunner(cmd, func(r *run.Runner) error {
			if *pprofPort != 0 {
				if err := r.ServeProfiles(*pprofPort); err != nil {
					return err
				}
			}
			if *watch {
				return r.Watch(args[0])
			}
			return r.Run(run.File(args[0]))
		})
	}
	return cmd
}
