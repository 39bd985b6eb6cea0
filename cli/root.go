package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kite/internal/base/input"
	"kite/internal/base/spell"
)

func newRootCommand() *cobra.Command {
	// With no command, kite is "kite run".
	root := newRunCommand()
	root.Use = "kite"
	root.Short = "Run Kubernetes controllers written in Starlark"
	root.Long = root.Short + ".\n\"kite FILE\" is short for \"kite run FILE\"."
	root.Example = `  kite run --local controller.star    # try it on a throwaway cluster
  kite controller.star -n shop        # run it on the current cluster`
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Flags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	// Wording cobra's own flag would link text/template; see TestUnusedMethodsAreNotLinked.
	wantsVersion := root.Flags().BoolP("version", "v", false, "print kite's version")
	root.Args, root.ValidArgsFunction = scriptOrNothing, completeScriptsBesideCommands
	runScript := root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *wantsVersion:
			return printVersion(cmd, nil)
		case len(args) == 0:
			return cmd.Help()
		}
		return runScript(cmd, args)
	}
	root.AddCommand(
		newClusterCommand(),
		newDocCommand(),
		newExecCommand(),
		newInitCommand(),
		newInspectCommand(),
		newKartaCommand(),
		newLSPCommand(),
		newReplCommand(),
		newKubeCommand(),
		newRunCommand(),
		newTestCommand(),
		newValidateCommand(),
		newVersionCommand(),
	)
	addBuiltInCommands(root)
	return root
}

// scriptOrNothing tells a mistyped command from a script that is missing.
func scriptOrNothing(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if _, err := os.Stat(args[0]); err == nil || strings.ContainsAny(args[0], "./") {
		return exactlyOne("FILE")(root, args)
	}
	var names []string
	for _, cmd := range root.Commands() {
		names = append(names, cmd.Name())
	}
	return fmt.Errorf("unknown command %q%s", args[0], spell.Hint(args[0], names))
}

func exactlyOne(name string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return fmt.Errorf("%s is missing", name)
		case len(args) > 1:
			return fmt.Errorf("unexpected argument %q after %s; give a script its values with --var NAME=VALUE", args[1], name)
		}
		return nil
	}
}

// addBuiltInCommands adds cobra's own commands, with examples like the others.
func addBuiltInCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for path, example := range map[string]string{
		"help":                  "kite help run",
		"completion":            "source <(kite completion bash)",
		"completion bash":       "source <(kite completion bash)",
		"completion zsh":        "source <(kite completion zsh)",
		"completion fish":       "kite completion fish | source",
		"completion powershell": "kite completion powershell | Out-String | Invoke-Expression",
	} {
		cmd, _, _ := root.Find(strings.Fields(path))
		cmd.Example = "  " + example
	}
	// Left alone, both answer a word that they do not know with help and success.
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, topic []string) error {
		if _, unknown, _ := root.Find(topic); len(unknown) > 0 {
			return fmt.Errorf("unknown command %q", strings.Join(topic, " "))
		}
		return nil
	}
	completion, _, _ := root.Find([]string{"completion"})
	completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
}

// splitShebang separates the words of a line such as "#!/usr/bin/kite run --debug",
// which Linux passes as one argument, before the script's path.
func splitShebang(args []string) []string {
	if len(args) < 2 || !strings.ContainsAny(args[0], " \t") {
		return args
	}
	text, _ := input.ReadFile(args[1])
	line, _, _ := strings.Cut(text, "\n")
	if !strings.HasPrefix(line, "#!") || !strings.Contains(line, args[0]) {
		return args
	}
	return append(strings.Fields(args[0]), args[1:]...)
}

func completeScripts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"star"}, cobra.ShellCompDirectiveFilterFileExt
}

// completeScriptsBesideCommands lists the files itself: under a filter, the shell
// would take the names of the commands for extensions too.
func completeScriptsBesideCommands(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	if strings.Contains(typed, "/") {
		return []string{"star"}, cobra.ShellCompDirectiveFilterFileExt
	}
	scripts, _ := filepath.Glob(typed + "*.star")
	return scripts, cobra.ShellCompDirectiveNoFileComp
}
