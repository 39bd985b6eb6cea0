package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"kite/internal/localcluster"
)

func newClusterCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cluster",
		Short: "Keep a local Kubernetes cluster running, without Docker",
		Long: `Keep a real etcd, kube-apiserver and kube-controller-manager running on loopback.
Pods are marked running and ready, but no container runs. "kite run --local" joins
this cluster while it is up. Your own kubeconfig is never read or changed.`,
		Example: `  kite cluster up
  kite run --local controller.star
  kite cluster down`,
		// Without these, cobra answers a mistyped subcommand with help and success.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newClusterUpCommand(), newClusterDownCommand(), newClusterStatusCommand(), newClusterFetchCommand(), newClusterServeCommand(), newClusterSimulateCommand())
	return cmd
}

func newClusterUpCommand() *cobra.Command {
	var audit bool
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Start the local cluster and leave it running",
		Long: `Start the local cluster, unless it is running, and print how to reach it.
The first use fetches etcd and Kubernetes into kite's cache folder.`,
		Example: `  kite cluster up
  kite cluster up --audit
  eval "$(kite cluster up)"    # point this shell's kubectl at it`,
		Args: cobra.NoArgs,
		RunE: onSharedCluster(func(cmd *cobra.Command, shared localcluster.Shared) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			serve := []string{self, "cluster", "serve", "--audit=" + strconv.FormatBool(audit)}
			access, started, err := shared.Up(cmd.Context(), serve, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			if audit && access.AuditLog == "" {
				return errors.New("the local cluster is already running without an audit log; run `kite cluster down` first")
			}
			if !started {
				cmd.PrintErrln("The local cluster is already running.")
			}
			return printClusterAccess(cmd.OutOrStdout(), access)
		}),
	}
	cmd.Flags().BoolVar(&audit, "audit", false, "log every client's requests to a file")
	return cmd
}

func newClusterDownCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "down",
		Short:   "Stop the local cluster and delete its data",
		Example: "  kite cluster down",
		Args:    cobra.NoArgs,
		RunE: onSharedCluster(func(cmd *cobra.Command, shared localcluster.Shared) error {
			wasRunning, err := shared.Down(cmd.Context(), cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			if wasRunning {
				cmd.PrintErrln("The local cluster is stopped and its data deleted.")
			} else {
				cmd.PrintErrln("No local cluster is running.")
			}
			return nil
		}),
	}
}

func newClusterStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show how to reach the local cluster; fail if it is not ready",
		Example: `  kite cluster status
  eval "$(kite cluster status)"    # point this shell's kubectl at it`,
		Args: cobra.NoArgs,
		RunE: onSharedCluster(func(cmd *cobra.Command, shared localcluster.Shared) error {
			access, err := shared.Join(cmd.Context())
			if errors.Is(err, localcluster.ErrNotRunning) {
				return fmt.Errorf("%w; start one with `kite cluster up`", err)
			}
			if err != nil {
				return err
			}
			if err := access.Check(cmd.Context()); err != nil {
				return fmt.Errorf("the local cluster is running but not ready: %w; its logs are in %s", err, access.Dir)
			}
			return printClusterAccess(cmd.OutOrStdout(), access)
		}),
	}
}

func newClusterFetchCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "fetch",
		Short: "Get the local cluster's programs ahead of their first use, and print their paths",
		Example: `  kite cluster fetch
  KITE_KUBERNETES=1.37 kite cluster fetch`,
		Args: cobra.NoArgs,
		RunE: onSharedCluster(func(cmd *cobra.Command, _ localcluster.Shared) error {
			found, err := localcluster.FindBinaries(cmd.Context(), cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n%s\n%s\n%s\n", found.Etcd, found.APIServer, found.ControllerManager, found.Kubectl)
			return err
		}),
	}
}

// newClusterServeCommand is the background process that "up" starts.
func newClusterServeCommand() *cobra.Command {
	var audit bool
	cmd := &cobra.Command{
		Use:    "serve",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: onSharedCluster(func(cmd *cobra.Command, shared localcluster.Shared) error {
			options, err := localClusterOptions(nil)
			if err != nil {
				return err
			}
			options.Audit = audit
			return shared.Serve(cmd.Context(), cmd.InOrStdin(), options)
		}),
	}
	cmd.Flags().BoolVar(&audit, "audit", false, "log every client's requests to a file")
	return cmd
}

// localClusterOptions describes a cluster whose nodes this kite simulates.
func localClusterOptions(progress io.Writer) (localcluster.Options, error) {
	self, err := os.Executable()
	return localcluster.Options{Simulator: []string{self, "cluster", "simulate"}, Progress: progress}, err
}

// onSharedCluster runs action with a context that SIGINT and SIGTERM end, so that it can clean up.
func onSharedCluster(action func(*cobra.Command, localcluster.Shared) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		shared, err := localcluster.FindShared()
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		cmd.SetContext(ctx)
		return action(cmd, shared)
	}
}

// printClusterAccess writes text that a person can read and a shell can evaluate.
func printClusterAccess(out io.Writer, access localcluster.Access) error {
	about := fmt.Sprintf("The local cluster is running at %s\nLogs: %s\n", access.Server, access.Dir)
	if access.AuditLog != "" {
		about += fmt.Sprintf("Audit log: %s\n", access.AuditLog)
	}
	about += "\"kite run --local\" joins it and \"kite cluster down\" deletes it. For kubectl:"
	_, err := fmt.Fprintf(out, "# %s\nexport KUBECONFIG=%s\nexport PATH=%s:\"$PATH\"\n",
		strings.ReplaceAll(about, "\n", "\n# "), shellWord(access.Kubeconfig), shellWord(filepath.Dir(access.Kubectl)))
	return err
}

var plainShellWord = regexp.MustCompile(`^[\w/.-]+$`)

func shellWord(text string) string {
	if plainShellWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
