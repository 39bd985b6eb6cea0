package cli

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"kite/internal/manual"
)

func newDocCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doc [NAME]",
		Short: "Describe a module, a builtin, a kind or a field",
		Long: `Describe a module, a builtin, a kind or a field. With no NAME, list the modules.

A kind is spelt as in scripts, and the path of a field follows it after a dot.
Kubernetes's own kinds need no cluster.`,
		Example: `  kite doc k8s.control
  kite doc pod.status.phase
  kite doc deployments.apps.spec.template.spec.containers
  kite doc --resource crds.yaml site.spec`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return errors.New("want one NAME, such as k8s.get or pod.status.phase")
			}
			return nil
		},
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
			return builtinIndex(cmd).Names(), cobra.ShellCompDirectiveNoFileComp
		},
	}
	flags := addCheckFlags(cmd)
	_ = cmd.Flags().MarkHidden("rule") // it bears on scripts only
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		checker, finish, err := flags.newChecker(cmd)
		if err != nil {
			return err
		}
		entries, err := manual.Find(strings.Join(args, ""), builtinIndex(cmd), checker.Schemas)
		if err := errors.Join(finish(), err); err != nil {
			return err
		}
		var texts []string
		for _, entry := range entries {
			texts = append(texts, entry.String())
		}
		_, err = io.WriteString(cmd.OutOrStdout(), strings.Join(texts, "\n"))
		return err
	}
	return cmd
}

func builtinIndex(cmd *cobra.Command) manual.Index {
	modules, release := optionsOf(cmd).newModules()
	defer release()
	return manual.NewIndex(modules)
}
