package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/kube"
)

func newKartaSuspendCommand() *cobra.Command {
	return newKartaChangeCommand(&cobra.Command{
		Use:   "suspend TYPE/NAME",
		Short: "Suspend a workload, which frees its pods",
		Long: `Turn on a workload's suspend switch. One that has none, such as a Deployment, is
scaled to zero, and its count is stored on it for resume. A CronJob starts no
new Jobs, and lets the active ones finish.`,
		Example: `  kite karta suspend rayjob/tune -n ml
  kite karta suspend deployment/chat --dry-run`,
	}, "suspended", func(ctx context.Context, w *karta.Workload) error { return w.Suspend(ctx) })
}

func newKartaResumeCommand() *cobra.Command {
	return newKartaChangeCommand(&cobra.Command{
		Use:     "resume TYPE/NAME",
		Short:   "Resume a suspended workload",
		Long:    "Turn off a workload's suspend switch, or restore the count that suspend stored.",
		Example: "  kite karta resume rayjob/tune -n ml",
	}, "resumed", resume)
}

// resume refuses to call a workload resumed that will still have no pods.
func resume(ctx context.Context, w *karta.Workload) error {
	if err := w.Resume(ctx); err != nil || w.Patch() != "[]" || !w.Definition().ScalesToZero() {
		return err
	}
	if totals, err := w.Totals(ctx); err == nil && totals.Pods == 0 {
		return errors.New("it has no replicas, and no stored count to resume to; use kite karta scale")
	}
	return nil
}

func newKartaScaleCommand() *cobra.Command {
	var (
		replicas            int32
		component, instance string
	)
	cmd := newKartaChangeCommand(&cobra.Command{
		Use:   "scale TYPE/NAME --replicas N",
		Short: "Set the replicas of a workload, or of one of its parts",
		Long: `Set a workload's count. If it has several, name one as describe shows it. A
workload that is suspended stays so, and resumes to the new count.`,
		Example: `  kite karta scale leaderworkerset/chat --replicas 4
  kite karta scale raycluster/shared --component worker --instance small --replicas 8 --dry-run`,
	}, "scaled", func(ctx context.Context, w *karta.Workload) error {
		if component == "" {
			return w.Scale(ctx, replicas)
		}
		return w.SetReplicas(ctx, component, instance, replicas)
	})
	cmd.Flags().Int32Var(&replicas, "replicas", 0, "the new count `N`")
	cmd.Flags().StringVar(&component, "component", "", "the `NAME` of the component to scale")
	cmd.Flags().StringVar(&instance, "instance", "", "the `ID` of the component's instance, if it has several")
	named := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case !cmd.Flags().Changed("replicas") || replicas < 0:
			return errors.New("want --replicas with a count of 0 or more")
		case instance != "" && component == "":
			return errors.New("--instance needs --component")
		}
		return named(cmd, args)
	}
	return cmd
}

// newKartaChangeCommand completes a command that edits one workload. done is its verb in the past tense.
func newKartaChangeCommand(cmd *cobra.Command, done string, edit func(context.Context, *karta.Workload) error) *cobra.Command {
	flags, change := addKartaFlags(cmd), live.Change{Edit: edit}
	addExperimentalFlag(cmd, &flags.experimental)
	cmd.Flags().BoolVar(&change.DryRun, "dry-run", false, "change nothing, and print a diff of what would change")
	cmd.Flags().BoolVar(&change.Options.ScaleToZero, "scale-to-zero", true, "treat scaling to zero as suspension, for a kind that has no switch")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if _, _, named := typeAndName(args); !named {
			return errors.New("want TYPE/NAME")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return flags.withCluster(cmd, func(client *kube.Client) (err error) {
			// A built-in definition must not write where the cluster has another that cannot be read.
			registry := &karta.Registry{Experimental: flags.experimental}
			if err := live.Load(cmd.Context(), client, registry); err != nil {
				return err
			}
			spelling, name, _ := typeAndName(args)
			if change.Kind, err = live.Find(cmd.Context(), client, registry, spelling); err != nil {
				return err
			}
			change.Name, change.Options.Resolver = name, &live.Resolver{Client: client}
			outcome, err := change.Apply(cmd.Context(), client)
			if err != nil {
				return err
			}
			for _, warning := range outcome.Warnings {
				cmd.PrintErrln("Warning:", warning)
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), outcome.Words(done))
			return err
		})
	}
	return cmd
}
