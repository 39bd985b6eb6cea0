// Package typecheck finds the mistakes of a script that show in the types of its objects.
//
// Package flow carries each object from the call that gives it (builtins.go, handlers.go) through
// variables, helpers and loads, as a part (part.go). What a script has tested narrows its parts
// (facts.go). Once the values have settled, the reads (reads.go), the writes (writes.go) and the
// doubtful uses (warnings.go) are judged, each by all that reaches it.
package typecheck

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"kite/internal/analysis"
	"kite/internal/analysis/schema"
	"kite/internal/base/input"
	"kite/internal/karta"
	"kite/runtime"
)

// BuiltInSchemas returns the schemas that need no file and no cluster. A catalog
// keeps what it has converted, so use one for many checks.
func BuiltInSchemas() *schema.Catalog {
	return schema.New(analysis.BuiltInKinds()).WithCRDs(karta.CRD()).WithNames(analysis.KartaKinds)
}

// A Checker checks scripts. It has no effects, and asks a cluster only if Schemas does.
// It is safe for concurrent use.
type Checker struct {
	// Modules returns new copies of the modules that scripts run with, and the function that releases them.
	Modules func() (modules []*runtime.Module, release func())
	// Schemas come after a script's own CRDs.
	Schemas *schema.Catalog

	// Vars, if set, replace the defaults of the script's variables.
	Vars *runtime.Vars
	// Permissions say which files the script's top level may read, where it is run to find its CRDs.
	Permissions runtime.Permission
	// Reviewed, if set, returns the kinds that are sent to the webhook at a path, with "*" for any.
	Reviewed func(path string) []string

	// lastCRDs holds a []string by a script's path, for the times when it does not compile.
	lastCRDs sync.Map
}

// File is [Checker.Source] for the script at path, or the main.star of a folder.
func (c *Checker) File(ctx context.Context, path string) (*Report, error) {
	path, text, err := runtime.Read(path)
	if err != nil {
		return nil, err
	}
	return c.Source(ctx, input.ReadFile, path, text)
}

// Source checks the text of a script, and the files that it loads, for all that kite validate reports.
// It gets those files from read. The text may be broken. Types are known as long as it parses.
// The error is that of ctx.
func (c *Checker) Source(ctx context.Context, read func(path string) (string, error), path, text string) (*Report, error) {
	modules, release := c.Modules()
	defer release()
	program, broken := runtime.CompileFrom(read, path, text, modules)
	if program == nil {
		return nil, broken
	}
	report, err := c.check(ctx, program, broken == nil)
	if err != nil {
		return nil, err
	}
	problems, _ := errors.AsType[runtime.Problems](analysis.Check(program))
	report.addProblems(problems)
	return report, nil
}

// Program returns just the findings that do not keep a compiled script from starting.
func (c *Checker) Program(ctx context.Context, program *runtime.Program) (*Report, error) {
	modules, release := c.Modules()
	defer release()
	return c.check(ctx, program.With(modules), true)
}

func (c *Checker) check(ctx context.Context, program *runtime.Program, compiles bool) (*Report, error) {
	report := &Report{Program: program, Schemas: c.Schemas}
	if program.Files[0].Syntax == nil {
		return report, nil
	}
	crds, incomplete := c.ownCRDs(ctx, program, compiles)
	report.Schemas = c.Schemas.WithCRDs(crds...)
	s := newSurvey(c, report)
	s.crdFailure = incomplete
	if err := s.run(ctx); err != nil {
		return nil, err
	}
	report.dropSilenced()
	report.sort()
	return report, nil
}

// ownCRDs returns the CRDs that a script builds or applies. The error says why it may have more.
func (c *Checker) ownCRDs(ctx context.Context, program *runtime.Program, compiles bool) ([]string, error) {
	path := program.Files[0].Path
	if !compiles {
		last, _ := c.lastCRDs.Load(path)
		crds, _ := last.([]string)
		return crds, nil
	}
	var crds []string
	var err error
	if mayHaveCRDs(program) {
		crds, err = analysis.OwnCRDs(ctx, program, c.Vars, c.Permissions)
	}
	// An editor abandons checks all the time, and one that was cut short has not seen them all.
	if ctx.Err() == nil {
		c.lastCRDs.Store(path, crds)
	}
	return crds, err
}

const crdKind = "CustomResourceDefinition"

// mayHaveCRDs spares most scripts the run of their top level.
func mayHaveCRDs(program *runtime.Program) bool {
	stores := false
	hasText := slices.ContainsFunc(program.Files, func(f *runtime.File) bool { return strings.Contains(f.Text, crdKind) })
	for _, call := range program.Calls() {
		b := call.Function.Builtin
		if strings.HasSuffix(b.Returns.Kind, "/"+crdKind) {
			return true
		}
		stores = stores || b.Returns.Form == runtime.Stored
		hasText = hasText || b.Effect == runtime.ReadsFile || b.Effect == runtime.OpensFile || b.Effect == runtime.MakesPath
	}
	return stores && hasText
}
