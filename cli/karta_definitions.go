package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"kite/internal/base/input"
	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/karta/report"
	"kite/internal/kube"
)

func newKartaDefinitionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "definitions",
		Short: "List the Karta definitions in effect",
		Long: `List the cluster's definitions and the built-in ones that they do not override.
With no cluster configured, list the built-in ones.`,
		Example: `  kite karta definitions
  kite karta definitions -o json`,
		Args: cobra.NoArgs,
	}
	flags, format := addKartaFlags(cmd), addReportFlag(cmd)
	addExperimentalFlag(cmd, &flags.experimental)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		list := func(_ *kube.Client, registry *karta.Registry) error {
			return report.WriteDefinitions(cmd.OutOrStdout(), format(), registry.Entries())
		}
		if err := flags.withDefinitions(cmd, list); !errors.Is(err, kube.ErrNoCluster) {
			return err
		}
		return list(nil, new(karta.Registry))
	}
	return cmd
}

func newKartaValidateCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "validate FILE...",
		Short:   "Check Karta definitions, with no cluster",
		Long:    "Report every fault of the definitions in the files, each with its field. - is standard input.",
		Example: "  kite karta validate kartas/*.yaml",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			var faults []error
			var valid []*karta.Definition
			for _, path := range paths {
				definitions, err := readDefinitions(cmd, path)
				faults = append(faults, err)
				for _, definition := range definitions {
					if err := karta.CheckUnique(definition, valid); err != nil {
						faults = append(faults, fmt.Errorf("%s: %w", path, err))
						continue
					}
					valid = append(valid, definition)
					_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s: definition %q of %s is valid\n", path, definition.Name, karta.FormatKind(definition.Kind))
					faults = append(faults, err)
				}
			}
			return errors.Join(faults...)
		},
	}
}

func newKartaInstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Create the Karta CRD and the built-in definitions in the cluster",
		Long: `Create the CRD kartas.run.ai and the built-in definitions, so that you can edit
them there. kite works without them. What exists is kept, unless --force is given.`,
		Example: `  kite karta install
  kite karta install --force    # undo edits to the built-in definitions`,
		Args: cobra.NoArgs,
	}
	flags := addKartaFlags(cmd)
	force := cmd.Flags().Bool("force", false, "replace the CRD, and definitions that have a built-in one's name")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return flags.withCluster(cmd, func(client *kube.Client) error {
			return live.Install(cmd.Context(), client, *force, func(name, outcome string) {
				_, _ = fmt.Fprintln(cmd.OutOrStdout(), name, outcome)
			})
		})
	}
	return cmd
}

// readInput returns the text of a file, or of standard input for "-".
func readInput(cmd *cobra.Command, path string) (string, error) {
	if path == "-" {
		return input.Read("standard input", cmd.InOrStdin())
	}
	return input.ReadFile(path)
}

func readDefinitions(cmd *cobra.Command, path string) ([]*karta.Definition, error) {
	text, err := readInput(cmd, path)
	if err != nil {
		return nil, err
	}
	return karta.ParseFile(path, text)
}
