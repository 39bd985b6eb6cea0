package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"kite/internal/analysis"
	"kite/internal/base/paint"
	"kite/internal/run"
	"kite/k8smod"
	"kite/runtime"
)

func newValidateCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "validate FILE...",
		Short: "Find mistakes in scripts without running them",
		Long: `Check scripts and the files they load, with no cluster and no effects: syntax,
undefined names, unknown functions and keywords, the parameters of handlers,
literal arguments such as durations and selectors, formats, Python habits, and
controllers or webhooks that cannot start.

Exit codes: 0 all are valid; 1 mistakes were found; 2 a script is unreadable.`,
		Example: `  kite validate controller.star
  kite validate --json *.star`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("FILE is missing")
			}
			return nil
		},
		ValidArgsFunction: completeScripts,
		RunE: func(cmd *cobra.Command, paths []string) error {
			return validate(optionsOf(cmd), cmd.OutOrStdout(), paths, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the results as JSON")
	return cmd
}

type verdict struct {
	File   string    `json:"file"`
	Valid  bool      `json:"valid"`
	Errors []mistake `json:"errors"`
}

// A mistake has no line if its file could not be read.
type mistake struct {
	File    string `json:"file"`
	Line    int32  `json:"line"`
	Column  int32  `json:"column"`
	Message string `json:"message"`
}

func validate(build Options, out io.Writer, paths []string, asJSON bool) error {
	modules, release := build.newModules(k8smod.Options{})
	defer release()
	var verdicts []verdict
	var text string
	code, painter := 0, paint.For(out)
	for _, path := range paths {
		program, err := run.File(path)(modules)
		if err == nil {
			err = analysis.Check(program)
		}
		verdicts = append(verdicts, verdict{File: path, Valid: err == nil, Errors: mistakesIn(path, err)})
		if err == nil {
			text += fmt.Sprintf("%s: %s\n", path, painter.Green("OK"))
		} else {
			text += fmt.Sprintf("%s: %s\n%v\n", path, painter.Red("FAILED"), err)
			code = max(code, run.ExitCode(err))
		}
	}
	var err error
	if asJSON {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(verdicts)
	} else {
		_, err = io.WriteString(out, text)
	}
	if err == nil && code != 0 {
		return &runtime.Exit{Code: code}
	}
	return err
}

func mistakesIn(path string, err error) []mistake {
	mistakes := []mistake{}
	problems, placed := errors.AsType[runtime.Problems](err)
	if err != nil && !placed {
		mistakes = append(mistakes, mistake{File: path, Message: err.Error()})
	}
	for _, p := range problems {
		mistakes = append(mistakes, mistake{p.Pos.Filename(), p.Pos.Line, p.Pos.Col, p.Message})
	}
	return mistakes
}
