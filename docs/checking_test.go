package docs_test

import (
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"kite/internal/analysis/typecheck"
	"kite/internal/run"
	"kite/k8smod"
	"kite/runtime"
)

var (
	builtInSchemas = typecheck.BuiltInSchemas()
	promised       = regexp.MustCompile(`# finds: (.*)$`)
)

// An example may have an error only on a line that is there to show one.
func TestExamplesHaveNoFalseErrors(t *testing.T) {
	eachExample(t, func(e example, t *testing.T) {
		checker := &typecheck.Checker{
			Modules: func() ([]*runtime.Module, func()) { return run.Modules(k8smod.Options{}, nil) },
			Schemas: builtInSchemas,
		}
		fromExample := func(path string) (string, error) {
			if text, exists := e.files[path]; exists {
				return text, nil
			}
			return "", fs.ErrNotExist
		}
		report, err := checker.Source(t.Context(), fromExample, "script.star", e.text)
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(e.text, "\n")
		for _, f := range report.Findings {
			isShown := f.File == "script.star" && (failing.MatchString(lines[f.Start.Line-1]) || promised.MatchString(lines[f.Start.Line-1]))
			if f.Severity == typecheck.Error && !isShown && (f.Code != typecheck.Invalid || e.exit == 0) {
				t.Error(f)
			} else if f.Severity == typecheck.Warning && !isShown {
				t.Log(f)
			}
		}
	})
}

// checkFindings compares the output of kite validate with the example's comments.
func (e example) checkFindings(t *testing.T, output string) {
	for i, line := range strings.Split(e.text, "\n") {
		if want := promised.FindStringSubmatch(line); want != nil {
			if !regexp.MustCompile(fmt.Sprintf(`(?m)^script.star:%d:.*%s`, i+1, regexp.QuoteMeta(want[1]))).MatchString(output) {
				t.Errorf("line %d has no finding %q", i+1, want[1])
			}
		}
	}
}
