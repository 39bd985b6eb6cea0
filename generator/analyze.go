package generator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kite/internal/analysis"
	"kite/runtime"
)

type (
	// Options say how a script will be run in the cluster.
	Options = analysis.Options
	// A Controller is one call of k8s.control.
	Controller = analysis.Controller
	// A Server is one call of k8s.webhook.
	Server = analysis.Server
	// A Rule is a set of rights on one resource.
	Rule = analysis.Rule
)

// An Analysis is what a script needs in order to run in a cluster.
type Analysis struct {
	// Name is the script's default controller name.
	Name        string
	Controllers []Controller
	Servers     []Server
	Receivers   []Server
	Rules       []Rule
	// CRDs holds JSON, in order of name.
	CRDs   []string
	Bundle *Bundle
	// Notes tell of assumptions that the user should check.
	Notes []string

	program *runtime.Program
	options Options
	result  *analysis.Result
}

// Analyze finds what a program needs, and bundles its files. Whatever it cannot know
// is an error of type [runtime.Problems] that names the line and the remedy.
func Analyze(ctx context.Context, program *runtime.Program, options Options) (*Analysis, error) {
	found, err := analysis.Analyze(ctx, program, options)
	if err != nil {
		return nil, err
	}
	bundle, err := newBundle(program, found.Files, options.VarFiles)
	return &Analysis{
		Name: found.Name, Controllers: found.Controllers, Servers: found.Servers, Receivers: found.Receivers, Rules: found.Rules,
		CRDs: found.CRDs, Bundle: bundle, Notes: found.Notes, program: program, options: options, result: found,
	}, err
}

func (a *Analysis) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(a.Notes, text) {
		a.Notes = append(a.Notes, text)
	}
}

// Explain returns each rule with the lines that need it.
func (a *Analysis) Explain() string {
	var text strings.Builder
	for _, rule := range a.Rules {
		fmt.Fprintf(&text, "%s\n    %s\n", rule, strings.Join(rule.Reasons, "\n    "))
	}
	return text.String()
}
