package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"kite/internal/base/input"
	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/karta/report"
	"kite/internal/kube"
)

func newKartaDefinitionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "definitions [NAME | KIND]",
		Short: "List the Karta definitions in effect, or print a built-in one",
		Long: `List the cluster's definitions and the built-in ones that they do not override.
With no cluster configured, list the built-in ones. With a name or a kind, print
that built-in definition; no cluster is used.`,
		Example: `  kite karta definitions
  kite karta definitions -o json
  kite karta definitions rayjob > our-rayjob.yaml`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags, format := addKartaFlags(cmd), addReportFlag(cmd)
	addExperimentalFlag(cmd, &flags.experimental)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if len(names) == 1 {
			return printBuiltIn(cmd.OutOrStdout(), names[0], format())
		}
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

func printBuiltIn(out io.Writer, name string, format report.Format) error {
	definition, err := karta.FindBuiltIn(name)
	if err != nil {
		return err
	}
	text := definition.Source
	if format == report.JSON {
		text = definition.JSON + "\n"
	}
	_, err = io.WriteString(out, text)
	return err
}

func newKartaInstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Create the Karta CRD and the built-in definitions in the cluster",
		Long: `Create the CRD kartas.run.ai and the built-in definitions, so that you can edit
them there. kite works without them. What exists is kept, unless --force is given.
A definition in the cluster overrides the built-in one, also that of a later kite.`,
		Example: `  kite karta install
  kite karta install --crd-only # for definitions of your own
  kite karta install --force    # undo edits to the built-in definitions`,
		Args: cobra.NoArgs,
	}
	flags := addKartaFlags(cmd)
	force := cmd.Flags().Bool("force", false, "replace the CRD, and definitions that have a built-in one's name")
	crdOnly := cmd.Flags().Bool("crd-only", false, "create the CRD and no definition")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var definitions []*karta.Definition
		if !*crdOnly {
			definitions = karta.Catalog()
		}
		return flags.withCluster(cmd, func(client *kube.Client) error {
			return live.Install(cmd.Context(), client, definitions, *force, func(name, outcome string) {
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
