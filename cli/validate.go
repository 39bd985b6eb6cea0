package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"kite/internal/analysis/typecheck"
	"kite/internal/base/paint"
	"kite/internal/run"
	"kite/runtime"
)

func newValidateCommand() *cobra.Command {
	var asJSON, strict bool
	cmd := &cobra.Command{
		Use:   "validate FILE...",
		Short: "Find mistakes in scripts without running them",
		Long: `Check scripts and the files they load, with no effects: syntax, undefined names,
calls and their literal arguments, controllers or webhooks that cannot start, and
the fields that a script reads and writes. Schemas come from Kubernetes's own
types, the script's CRDs, --resource and --cluster.

A warning is silenced by "# kite: ignore" on its line.

Exit codes: 0 all are valid; 1 errors were found, or warnings under --strict;
2 a script is unreadable.`,
		Example: `  kite validate controller.star
  kite validate --strict --resource crds.yaml controller.star
  kite validate --rule "group=apps resource=deployments" webhook.star
  kite validate --json *.star`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("FILE is missing")
			}
			return nil
		},
		ValidArgsFunction: completeScripts,
	}
	flags := addCheckFlags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the results as JSON")
	cmd.Flags().BoolVar(&strict, "strict", false, "fail for warnings too")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		verdicts, err := validate(cmd, flags, paths, strict)
		if err != nil {
			return err
		}
		return printVerdicts(cmd.OutOrStdout(), verdicts, asJSON)
	}
	return cmd
}

type verdict struct {
	File     string    `json:"file"`
	Valid    bool      `json:"valid"`
	Errors   []mistake `json:"errors"`
	Warnings []mistake `json:"warnings,omitempty"`
	Notes    []mistake `json:"notes,omitempty"`

	// text has a line for each finding.
	text     string
	exitCode int
}

// A mistake has no line if its file could not be read.
type mistake struct {
	File    string         `json:"file"`
	Line    int            `json:"line"`
	Column  int            `json:"column"`
	Message string         `json:"message"`
	Code    typecheck.Code `json:"code,omitempty"`
}

func validate(cmd *cobra.Command, flags *checkFlags, paths []string, strict bool) ([]verdict, error) {
	checker, finish, err := flags.newChecker(cmd)
	if err != nil {
		return nil, err
	}
	var verdicts []verdict
	for _, path := range paths {
		verdicts = append(verdicts, judge(cmd.Context(), checker, path, strict))
	}
	return verdicts, finish()
}

func judge(ctx context.Context, checker *typecheck.Checker, path string, strict bool) verdict {
	v := verdict{File: path, Errors: []mistake{}}
	report, err := checker.File(ctx, path)
	if err != nil {
		v.Errors, v.text, v.exitCode = []mistake{{File: path, Message: err.Error()}}, err.Error()+"\n", run.ExitCode(err)
		return v
	}
	lists := map[typecheck.Severity]*[]mistake{typecheck.Error: &v.Errors, typecheck.Warning: &v.Warnings, typecheck.Note: &v.Notes}
	for _, f := range report.Findings {
		m := mistake{File: f.File, Line: f.Start.Line, Column: f.Start.Column, Message: f.Text()}
		if f.Code != typecheck.Invalid { // only the others can be silenced
			m.Code = f.Code
		}
		*lists[f.Severity] = append(*lists[f.Severity], m)
		v.text += f.String() + "\n"
	}
	if v.Valid = len(v.Errors) == 0 && (!strict || len(v.Warnings) == 0); !v.Valid {
		v.exitCode = 1
	}
	return v
}

func printVerdicts(out io.Writer, verdicts []verdict, asJSON bool) (err error) {
	var text string
	code, painter := 0, paint.For(out)
	for _, v := range verdicts {
		outcome := painter.Green("OK")
		if !v.Valid {
			outcome = painter.Red("FAILED")
		} else if len(v.Warnings) > 0 {
			outcome += ", with warnings"
		}
		text += fmt.Sprintf("%s: %s\n%s", v.File, outcome, v.text)
		code = max(code, v.exitCode)
	}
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
