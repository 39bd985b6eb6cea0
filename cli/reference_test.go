package cli

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"kite/internal/testing/reference"
)

var update = flag.Bool("update", false, "write docs/reference anew")

func TestReference(t *testing.T) {
	const dir = "../docs/reference"
	modules, release := Options{}.newModules()
	defer release()
	pages := reference.Pages(modules, newRootCommand())
	if *update {
		writePages(t, dir, pages)
	}
	for name, want := range pages {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s is out of date; run `make docs`\n%s", name, udiff.Unified(name, "declarations", string(got), want))
		}
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if pages[entry.Name()] == "" {
			t.Errorf("%s describes nothing; run `make docs`", entry.Name())
		}
	}
}

func writePages(t *testing.T, dir string, pages map[string]string) {
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range pages {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	eachCommand(newRootCommand(), func(cmd *cobra.Command) {
		if cmd.Hidden {
			return
		}
		examples := kiteCommandsIn(cmd.Example)
		if len(examples) == 0 {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, words := range examples {
			if err := parseCommandLine(words); err != nil {
				t.Errorf("%s: the example %q: %v", cmd.CommandPath(), words, err)
			}
		}
	})
}

var (
	kiteCommand = regexp.MustCompile(`(?m)(?:^ *(?:\w+=\S+ +)*|[(|] *|&& *)kite((?: +(?:'[^']*'|"[^"]*"|[^\s'"()|#<>&]+))+)`)
	shellWords  = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
)

// kiteCommandsIn returns the arguments of each call of kite in lines of shell.
func kiteCommandsIn(text string) (commands [][]string) {
	for _, match := range kiteCommand.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
		words := shellWords.FindAllString(match[1], -1)
		for i, word := range words {
			words[i] = strings.Trim(word, `'"`)
		}
		commands = append(commands, words)
	}
	return commands
}

func parseCommandLine(words []string) error {
	cmd, args, err := newRootCommand().Find(words)
	if err != nil {
		return err
	}
	if err := cmd.ParseFlags(args); err != nil {
		return err
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}
