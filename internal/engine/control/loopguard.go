package control

import (
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"kite/internal/kube"
)

// An object may answer this many changes in a row by rewriting the same thing,
// and after that one in each period.
const (
	loopBurst  = 20
	loopPeriod = 5 * time.Second
)

// A rewrite is a write of a pass that changed something.
type rewrite struct {
	target
	status, byScript bool
	before, after    *kube.Object
}

// A loopGuard slows an object whose passes keep undoing someone's changes, or their own.
type loopGuard struct {
	written []target
	budget  *rate.Limiter
	warned  bool
}

// suspect reports whether a write could be a move in a fight. Following a new
// generation, or reporting on other objects, is a controller's ordinary work.
func (p *Pass) suspect(w rewrite, newGeneration bool) bool {
	if !w.is(p.self()) {
		return !newGeneration
	}
	return w.byScript && (!w.status || !newGeneration && !p.job.triggered)
}

// throttle returns the earliest time for the object's next pass.
func (p *Pass) throttle() (notBefore time.Time) {
	e := p.entry
	newGeneration := p.generation != e.generation
	if p.generation != 0 {
		e.generation = p.generation
	}
	suspects := slices.DeleteFunc(p.rewrites, func(w rewrite) bool { return !p.suspect(w, newGeneration) })
	if !p.job.fresh || len(suspects) == 0 {
		return notBefore
	}
	if e.guard == nil {
		e.guard = new(loopGuard)
	}
	guard := e.guard
	again := slices.IndexFunc(suspects, func(w rewrite) bool { return slices.ContainsFunc(guard.written, w.is) })
	const remembered = 16
	for _, w := range suspects[:min(len(suspects), remembered)] {
		if !slices.ContainsFunc(guard.written, w.is) {
			guard.written = append(guard.written[max(0, len(guard.written)-remembered+1):], target{w.resource, w.key.Clone()})
		}
	}
	if again < 0 {
		return notBefore
	}
	if guard.budget == nil || guard.budget.Tokens() >= loopBurst {
		guard.budget, guard.warned = rate.NewLimiter(rate.Every(loopPeriod), loopBurst), false
	}
	delay := guard.budget.Reserve().Delay()
	if delay == 0 {
		return notBefore
	}
	if !guard.warned {
		guard.warned = true
		w := suspects[again]
		p.session.log.Warn("an object keeps being rewritten, so its handler is slowed down; does something else change it back?",
			"object", p.describe(), "rewritten", w.String(), "fields", w.fields())
	}
	return time.Now().Add(delay)
}

// fields names what the write changed, and never the values.
func (w rewrite) fields() string {
	if w.before == nil {
		return "unknown"
	}
	var names []string
	for _, path := range kube.Changes(w.before, w.after) {
		if name := path.String(); name != "metadata.annotations."+hashAnnotation {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return kube.Truncate(strings.Join(names, ","), 300)
}
