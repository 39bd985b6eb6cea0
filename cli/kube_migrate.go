package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"kite/internal/crd"
	"kite/internal/kube"
	"kite/internal/run"
)

func newMigrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate KIND",
		Short: "Rewrite a CRD's objects in its storage version, and retire the versions that are not served",
		Long: `Rewrite all objects of a custom kind, in all namespaces, in its CRD's storage version.
If that succeeds, the versions that are no longer served are retired: they leave the
CRD's status.storedVersions and the objects' managedFields, and can then be removed.

Each object is stored as the conversion webhook returns it, so a field that this drops
is lost. The command can be stopped and run again.`,
		Example: `  kite kube migrate backups.example.com --dry-run
  kite kube migrate backups.example.com`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("want one KIND, such as backups.example.com")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var flags scriptFlags
	flags.cluster.addShowing(cmd, "qps", "burst")
	dryRun := cmd.Flags().Bool("dry-run", false, "read all objects and say what would be done, but write nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("namespace") {
			return errors.New("a version is stored or retired in all namespaces at once; leave -n out")
		}
		return run.WithClient(cmd.Context(), flags.config(cmd), func(client *kube.Client) error {
			migration, err := crd.PlanMigration(cmd.Context(), client, args[0])
			if err != nil {
				return err
			}
			for _, difference := range migration.Converted {
				cmd.PrintErrf("Note: %s; kite cannot check that the conversion keeps that data\n", difference)
			}
			if !*dryRun {
				if err := migration.Run(cmd.Context()); err != nil {
					return err
				}
			}
			_, err = io.WriteString(cmd.OutOrStdout(), describeMigration(migration, *dryRun))
			return err
		})
	}
	return cmd
}

func describeMigration(m *crd.Migration, dryRun bool) string {
	stored, retired := "stored", "is retired, and can be removed from the CRD"
	if dryRun {
		stored, retired = "would be stored", "would be retired"
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %d of %[2]d objects %s as %s\n", m.Definition.Name(), len(m.Objects), stored, m.Storage)
	for _, name := range m.Retired {
		fmt.Fprintf(&text, "%s %s\n", name, retired)
	}
	for _, name := range m.StillServed {
		fmt.Fprintf(&text, "%s is still served; to retire it, stop serving it and run this again\n", name)
	}
	return text.String()
}
