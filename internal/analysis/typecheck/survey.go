package typecheck

import (
	"context"
	"errors"
	"fmt"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/internal/analysis/schema"
)

const (
	// chainsPerFunction is how many chains of calls to one helper are told apart in full.
	chainsPerFunction = 16
	// maxSteps ends a check after some seconds.
	maxSteps = 5_000_000
)

// A survey is one check of one program.
type survey struct {
	checker *Checker
	report  *Report
	flow    *flow.Analysis
	// crdFailure says why the script may have CRDs that were not found.
	crdFailure error

	lookups   map[string]lookup
	namesakes map[string][]subject
	allTypes  []*schema.Type
	objects   map[objectKey]*object
	routes    map[source]*route
	// children lists what the handler that is being followed returns as children, or is nil outside one.
	children flow.Set

	found observed // by the current pass
	// calls holds the program's calls by their opening bracket, and reported the findings that have been made.
	calls    map[syntax.Position]*syntax.CallExpr
	reported map[findingKey]bool
	// assigned holds what is assigned to each variable.
	assigned map[*syntax.Ident][]syntax.Expr
}

// observed is what one pass has seen of the calls of builtins.
type observed struct {
	writes []write
	edits  []edit
	calls  []*flow.Call
	gaps   []gap
	slips  []slip
}

type findingKey struct {
	Range
	Code
}

func newSurvey(checker *Checker, report *Report) *survey {
	return &survey{
		checker: checker, report: report, lookups: map[string]lookup{}, namesakes: map[string][]subject{},
		objects: map[objectKey]*object{}, routes: map[source]*route{},
		calls: map[syntax.Position]*syntax.CallExpr{}, reported: map[findingKey]bool{}, assigned: map[*syntax.Ident][]syntax.Expr{},
	}
}

// run adds the findings to the report. It fails only with ctx.
func (s *survey) run(ctx context.Context) error {
	err := flow.WithThread(ctx, s.checker.Vars, func(thread *starlark.Thread) error {
		if err := s.settle(ctx, thread); err != nil {
			return err
		}
		s.report.values = s.flow
		s.judge()
		return nil
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		// Values that have not settled would give false errors.
		var pos syntax.Position
		if limit, ok := errors.AsType[*flow.LimitError](err); ok {
			pos = limit.Pos
		}
		s.report.Findings = nil
		s.add(s.report.rangeAt(pos), Warning, PastLimit, "no field is checked: %v", err)
	}
	return nil
}

func (s *survey) settle(ctx context.Context, thread *starlark.Thread) error {
	s.flow = flow.New(s.report.Program, thread, flow.Options{
		Builtin: s.builtin, Judge: s, ChainsPerFunction: chainsPerFunction, MaxSteps: maxSteps, Interrupted: ctx.Err,
	})
	root := s.flow.Root(syntax.Position{})
	return s.flow.Settle(func() {
		s.found = observed{}
		root.Script()
		root.Escape(s.flow.Unused())
	})
}

func (s *survey) judge() {
	reads := &readJudge{
		survey: s, notRead: map[syntax.Expr]bool{}, called: map[syntax.Expr]bool{}, tested: map[syntax.Expr]bool{}, askedFor: map[string]bool{},
	}
	s.walk(reads.prepare)
	s.walk(reads.visit)
	s.judgeWrites()
	s.judgeEdits()
	s.walk(s.warnOfUse)
	s.walk(s.warnOfTest)
	s.warnOfCalls()
	s.warnOfKinds()
	s.noteGaps()
}

func (s *survey) walk(visit func(syntax.Node)) {
	for _, file := range s.report.Program.Files {
		if file.Syntax != nil {
			syntax.Walk(file.Syntax, func(n syntax.Node) bool {
				visit(n)
				return true
			})
		}
	}
}

// add makes a finding, unless the place has one of that code.
func (s *survey) add(at Range, severity Severity, code Code, format string, args ...any) {
	if key := (findingKey{at, code}); !s.reported[key] {
		s.reported[key] = true
		found := Finding{Range: at, Severity: severity, Code: code, Message: fmt.Sprintf(format, args...)}
		s.report.Findings = append(s.report.Findings, found)
	}
}

// rangeNear returns the function of the call whose bracket is at pos, or else the token there.
func (s *survey) rangeNear(pos syntax.Position) Range {
	if call := s.calls[pos]; call != nil {
		return rangeOf(call.Fn)
	}
	return s.report.rangeAt(pos)
}

// keyword returns the argument that the call at pos names, or nil.
func (s *survey) keyword(pos syntax.Position, name string) syntax.Expr {
	if call := s.calls[pos]; call != nil {
		for _, arg := range call.Args {
			if given, ok := arg.(*syntax.BinaryExpr); ok && given.Op == syntax.EQ && given.X.(*syntax.Ident).Name == name {
				return given.Y
			}
		}
	}
	return nil
}
