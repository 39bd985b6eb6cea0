package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"kite/generator"
)

// outputFlags say what a generator makes of the manifests.
type outputFlags struct {
	format     choice
	dir        string
	dockerfile string
	explain    bool
}

func (f *outputFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.format = choice{"yaml", []string{"yaml", "kustomize", "helm"}}
	f.format.addTo(cmd, "format", "one stream, a base for Kustomize, or a Helm chart; the last two need --out")
	flags.StringVar(&f.dir, "out", "", "write the files into `DIR`, in place of those of an earlier run")
	flags.StringVar(&f.dockerfile, "dockerfile", "", "also write a Dockerfile to `FILE`, for an image that holds the script")
	flags.BoolVar(&f.explain, "explain", false, "print each RBAC rule with the lines that need it, in place of the manifests")
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
	cmd.MarkFlagsMutuallyExclusive("explain", "out")
	// An error of this check counts as wrong usage.
	checkArgs := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if f.format.value != "yaml" && f.dir == "" && !f.explain {
			return errors.New("--format " + f.format.value + " makes several files; name their folder with --out")
		}
		return checkArgs(cmd, args)
	}
}

func (f *outputFlags) makesChart() bool { return f.format.value == "helm" }

// render returns the text to print, or the files to write.
func (f *outputFlags) render(cmd *cobra.Command, m *generator.Manifests) (text string, folder generator.Folder, notes []string, err error) {
	switch {
	case f.dir == "":
		text, notes, err = m.YAML()
	case f.makesChart():
		folder, err = m.Chart(cmd.Context())
	case f.format.value == "kustomize":
		folder, notes, err = m.Kustomization()
	default:
		folder, notes, err = m.StreamFolder()
	}
	return text, folder, notes, err
}

// write gives the output, and the notes. runFlags are those of kite in a Dockerfile.
func (f *outputFlags) write(cmd *cobra.Command, analysis *generator.Analysis, manifests *generator.Manifests, runFlags []string) error {
	text, folder, notes, err := f.render(cmd, manifests)
	if err == nil && f.dockerfile != "" {
		err = generator.WriteDockerfile(f.dockerfile, analysis, runFlags)
	}
	if err == nil && folder != nil {
		err = folder.Write(f.dir)
	}
	if err != nil {
		return err
	}
	if f.makesChart() && cmd.Flags().Changed("namespace") {
		notes = append(notes, "a chart installs into the namespace of its release; give -n to helm")
	}
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(strings.TrimPrefix(name, "STAR"), "KITE_VAR_") {
			notes = append(notes, name+" does not reach the Pod; pass it with --var")
		}
	}
	for _, note := range append(analysis.Notes, notes...) {
		cmd.PrintErrln("Note: " + note)
	}
	if f.explain {
		text = analysis.Explain()
	}
	if _, err := io.WriteString(cmd.OutOrStdout(), text); err != nil {
		return fmt.Errorf("writing the output: %w", err)
	}
	return nil
}
