package surface

import (
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// AddCommand adds a command with its aliases, its flags and the commands under it.
func (f Facts) AddCommand(cmd *cobra.Command) {
	subject := "command " + cmd.CommandPath()
	for _, alias := range cmd.Aliases {
		f[subject+" alias "+alias] = "accepted"
	}
	var required []string
	addFlag := func(flag *pflag.Flag) {
		about := subject + " --" + flag.Name
		f[about+" type"] = flag.Value.Type()
		f[about+" default"] = strconv.Quote(flag.DefValue)
		if flag.Shorthand != "" {
			f[about+" shorthand"] = "-" + flag.Shorthand
		}
		// A flag that can stand alone does not take the next word as its value.
		f[about+" alone"] = "refused"
		if flag.NoOptDefVal != "" {
			f[about+" alone"] = strconv.Quote(flag.NoOptDefVal)
		}
		if slices.Contains(flag.Annotations[cobra.BashCompOneRequiredFlag], "true") {
			required = append(required, "--"+flag.Name)
		}
	}
	cmd.InitDefaultHelpFlag()
	cmd.LocalFlags().VisitAll(addFlag)
	cmd.InheritedFlags().VisitAll(addFlag)
	f[subject+" requires"] = list(required)
	for _, sub := range cmd.Commands() {
		f.AddCommand(sub)
	}
}
