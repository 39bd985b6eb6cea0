package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"kite/internal/engine/control"
	"kite/runtime"
)

// Check is [runtime.Program.Check], and also finds the controllers and webhooks that
// cannot start. It runs nothing, and passes whatever it cannot be sure of.
func Check(program *runtime.Program) error {
	if err := program.Check(); err != nil {
		return err
	}
	calls := program.Calls()
	services := newRoster(program, Options{}, newResolver(nil, nil, ignoreNotes))
	if slices.ContainsFunc(calls, mayChooseLease) {
		services.defaults.Lease = new(control.Lease)
	}
	var problems runtime.Problems
	for _, call := range calls {
		// A try_ twin turns the failure into a result, which the script may expect.
		if err := checkWritten(call, services); err != nil && !call.Function.Try {
			problems = append(problems, runtime.Problem{Pos: call.Pos, Message: fmt.Sprintf("%s: %v", call.Function.Name(), err)})
		}
	}
	return sorted(problems)
}

func checkWritten(call runtime.WrittenCall, services *roster) error {
	b := call.Function.Builtin
	if b.Effect.Starts() && call.InHandler {
		return errInHandler
	}
	if b.Check != nil && call.Args != nil {
		if err := b.Check(call.Args); err != nil {
			return err
		}
	}
	if !b.Effect.Starts() || !isCertain(call) {
		return nil
	}
	started, err := services.start(call.Pos, call.Args)
	if err == nil && !call.Dropped {
		started.ended = true // the script may stop it
	}
	return err
}

// identifying are the parameters that decide whether two services can run side by side.
var identifying = []string{
	"kind", "name", "path", "port", "health_port", "block",
	"shards", "leader_election", "leader_election_id", "leader_election_namespace", "leader_election_identity", "identity",
}

// isCertain reports whether the script is sure to start this very service.
func isCertain(call runtime.WrittenCall) bool {
	if call.Args == nil || !call.Always || call.Function.Try {
		return false
	}
	params := slices.Concat(call.Args.Builtin.Params, call.Args.Builtin.Keywords)
	for i, value := range call.Args.Given {
		if value == nil && slices.Contains(identifying, params[i].Name) {
			return false
		}
	}
	return true
}

// mayChooseLease reports whether a call may give later ones a default Lease that is not known.
func mayChooseLease(call runtime.WrittenCall) bool {
	switch call.Function.Builtin.Effect {
	case runtime.StartsController:
		return !isCertain(call) || call.Args.Has("namespace") && call.Args.Value("namespace") == nil
	case runtime.StartsSchedule:
		return !isCertain(call)
	}
	return false
}

// sorted returns the problems in order of place, each once, or nil if there are none.
func sorted(problems runtime.Problems) error {
	if len(problems) == 0 {
		return nil
	}
	slices.SortFunc(problems, func(a, b runtime.Problem) int {
		return cmp.Or(
			cmp.Compare(a.Pos.Filename(), b.Pos.Filename()), cmp.Compare(a.Pos.Line, b.Pos.Line), cmp.Compare(a.String(), b.String()),
		)
	})
	return slices.CompactFunc(problems, func(a, b runtime.Problem) bool { return a.String() == b.String() })
}
