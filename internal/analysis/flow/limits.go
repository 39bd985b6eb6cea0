package flow

import (
	"fmt"

	"go.starlark.net/syntax"
)

const (
	// MaxChains is the most chains of calls that one analysis tells apart.
	MaxChains = 50_000
	// MaxPasses is the most rounds that values may take to spread through a script.
	MaxPasses = 1000
)

// A LimitError says that a script is too much for the analysis.
type LimitError struct {
	// Pos is where the analysis was when it gave up.
	Pos syntax.Position
	// Limit says what there is too much of, and Remedy what the script's author can do.
	Limit, Remedy string
	// TooManyChains says that [Options.ChainsPerFunction] may help.
	TooManyChains bool
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("the analysis stops at its limit of %s; %s", e.Limit, e.Remedy)
}

// Settle repeats pass until it finds nothing new. Only the last pass sees every value.
// The error is a [*LimitError], or that of [Options.Interrupted].
func (a *Analysis) Settle(pass func()) error {
	for range MaxPasses {
		a.grew, a.escaped, a.facts = false, map[Value]bool{}, nil
		a.pass++
		a.newEpoch()
		pass()
		if a.failure != nil || !a.grew {
			return a.failure
		}
	}
	return &LimitError{
		Pos: a.lastCall, Limit: fmt.Sprintf("%d rounds", MaxPasses),
		Remedy: "shorten the chain of variables that a loop or a recursion hands a value along",
	}
}

// interruptEvery is the number of steps between two looks at [Options.Interrupted].
const interruptEvery = 4096

// spend counts work, and reports whether the analysis may go on.
func (a *Analysis) spend(steps int) bool {
	before := a.steps
	a.steps += steps
	switch {
	case a.failure != nil:
	case a.options.MaxSteps > 0 && a.steps > a.options.MaxSteps:
		a.failure = &LimitError{
			Pos: a.lastCall, Limit: fmt.Sprintf("%d steps", a.options.MaxSteps),
			Remedy: "move large tables to a data file, or split the script",
		}
	case a.options.Interrupted != nil && a.steps/interruptEvery > before/interruptEvery:
		a.failure = a.options.Interrupted()
	}
	return a.failure == nil
}

type frameKey struct {
	// Site has no frame for the chains past [Options.ChainsPerFunction], which share one by their last call.
	Site
	callee *closure
}

// frameFor returns the frame that stands for a call, or nil at the limit.
func (s Site) frameFor(c *closure) *frame {
	a, key := s.frame.Analysis, frameKey{s, c}
	if limit := a.options.ChainsPerFunction; a.frames[key] == nil && limit > 0 && a.chains[c.Function] >= limit {
		key.frame = nil
	}
	if a.frames[key] == nil {
		if len(a.frames) >= MaxChains {
			a.failure = &LimitError{
				Pos: s.Pos, Limit: fmt.Sprintf("%d chains of calls", MaxChains), TooManyChains: true,
				Remedy: "where nested helpers each call the next from several places, call it from one, in a loop",
			}
			return nil
		}
		a.frames[key] = a.newFrame(c.file, c.outer, c.Locals)
		a.frames[key].callee, a.frames[key].isShared = c, key.frame == nil
		a.chains[c.Function]++
	}
	return a.frames[key]
}

// newEpoch makes shared frames be followed anew, and returns the function that ends this.
// The caller of [New] may follow the same code under other assumptions of its own.
func (a *Analysis) newEpoch() (end func()) {
	outer := a.epoch
	a.epochs++
	a.epoch = a.epochs
	return func() { a.epoch = outer }
}
