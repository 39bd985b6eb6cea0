package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"kite/internal/scaffold"
)

func newInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init NAME",
		Short: "Start a new operator in the current folder",
		Long: `Write a small operator with its CRD, a sample object and a test into the current
folder. NAME also gives the kind: web-site controls WebSite. No file is replaced.`,
		Example: `  kite init hello
  kite init web-site --group apps.example.org`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	group := cmd.Flags().String("group", "example.com", "API group of the new kind, a `DOMAIN` of yours")
	var operator scaffold.Operator
	cmd.Args = func(_ *cobra.Command, args []string) (err error) {
		if len(args) != 1 {
			return errors.New(`want one NAME, as in "kite init hello"`)
		}
		operator, err = scaffold.New(args[0], *group)
		return err
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		files, err := operator.Write()
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), `Wrote %s. Next:

  kite test
  eval "$(kite cluster up)"
  kite run --local --watch %[2]s.star

and in a second terminal:

  eval "$(kite cluster up)"
  kubectl apply -f %[2]s-sample.yaml
  kubectl get %[3]s,deployments
`, strings.Join(files, ", "), operator.Name, operator.Plural)
		return err
	}
	return cmd
}
