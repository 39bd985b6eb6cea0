package reference

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// commandsPage lists each flag once: later commands refer to the first that has it.
func commandsPage(root *cobra.Command) string {
	p := &page{}
	p.paragraph("# Commands\n\n%s", root.Long)
	describedBy := map[string]string{}
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		p.command(cmd, describedBy)
		for _, sub := range cmd.Commands() {
			// The pages of the shells are cobra's own.
			if sub.IsAvailableCommand() && cmd.Name() != "completion" {
				visit(sub)
			}
		}
	}
	run, _, _ := root.Find([]string{"run"})
	visit(run)
	for _, cmd := range root.Commands() {
		if cmd != run && cmd.IsAvailableCommand() {
			visit(cmd)
		}
	}
	return p.text()
}

func (p *page) command(cmd *cobra.Command, describedBy map[string]string) {
	p.paragraph("## %s\n\n`%s`", cmd.CommandPath(), cmd.UseLine())
	if cmd.Long != "" {
		p.paragraph("%s", strings.TrimSpace(strings.NewReplacer("*", `\*`, "<", `\<`).Replace(cmd.Long)))
	} else {
		p.paragraph("%s.", cmd.Short)
	}
	var rows, owners []string
	shared := map[string][]string{}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		row := flagRow(flag)
		if owner := describedBy[row]; owner != "" {
			if shared[owner] == nil {
				owners = append(owners, owner)
			}
			shared[owner] = append(shared[owner], "`--"+flag.Name+"`")
			return
		}
		describedBy[row], rows = cmd.CommandPath(), append(rows, row)
	})
	p.table("Flag | Meaning", rows)
	for _, owner := range owners {
		p.paragraph("As for `%s`: %s.", owner, strings.Join(shared[owner], ", "))
	}
}

func flagRow(flag *pflag.Flag) string {
	value, usage := pflag.UnquoteUsage(flag)
	name := strings.TrimSpace("--" + flag.Name + " " + value)
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand + ", " + name
	}
	switch flag.DefValue {
	case "", "0", "0s", "false", "[]":
	default:
		usage += " (default " + flag.DefValue + ")"
	}
	return "`" + cell(name) + "` | " + cell(usage)
}
