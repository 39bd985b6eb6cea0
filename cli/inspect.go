package cli

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"kite/internal/inspect"
)

func newInspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect ADDRESS",
		Short: "Show the controllers of a running kite, and their failing objects",
		Long: `Show the controllers of a running kite, and their failing objects.

ADDRESS is its health port, as PORT or HOST:PORT. kite answers loopback clients
only, so reach a Pod through kubectl port-forward.`,
		Example: `  kite inspect 8081
  kubectl port-forward deploy/shop 8081 &
  kite inspect localhost:8081 --json`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("want one ADDRESS, such as 8081 or localhost:8081")
			}
			_, err := inspect.Address(args[0])
			return err
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		address, _ := inspect.Address(args[0])
		reports, err := inspect.Fetch(cmd.Context(), address)
		if err != nil {
			return fmt.Errorf("cannot inspect %s: %w", address, err)
		}
		if !*asJSON {
			return inspect.Print(cmd.OutOrStdout(), reports)
		}
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		return encoder.Encode(reports)
	}
	return cmd
}
