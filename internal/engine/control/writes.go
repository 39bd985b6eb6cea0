package control

import (
	"context"
	"slices"
	"strings"

	"kite/internal/engine/control/marks"
	"kite/internal/engine/control/schedule"
	"kite/internal/kube"
)

// These three implement [kube.Supervisor], and so see each write of a pass.
type (
	// remoteSupervisor is for another cluster, of which the pass knows nothing.
	remoteSupervisor struct{ pass *Pass }
	engineSupervisor struct{ pass *Pass }
	scriptSupervisor struct{ pass *Pass }
)

// forEngine returns the context for the pass's own requests.
func (p *Pass) forEngine(ctx context.Context) context.Context {
	return kube.Supervise(ctx, engineSupervisor{p})
}

func (p *Pass) mayAct() error { return p.loop.authority.MayAct(p.job.Key) }

func (s remoteSupervisor) MayWrite(*kube.Write) error { return s.pass.mayAct() }
func (s engineSupervisor) MayWrite(*kube.Write) error { return s.pass.mayAct() }

func (s scriptSupervisor) MayWrite(w *kube.Write) error {
	if err := s.pass.mayAct(); err != nil {
		return err
	}
	asForChildren := w.Verb == kube.Apply && w.Manager == s.pass.loop.spec.FieldManager && w.Subresource == ""
	if asForChildren && !w.DryRun && s.pass.parent != nil {
		return s.pass.noteApply(w)
	}
	return nil
}

func (remoteSupervisor) Wrote(*kube.Write, *kube.Object, *kube.Object) {}

func (s engineSupervisor) Wrote(w *kube.Write, before, reply *kube.Object) {
	s.pass.wrote(w, rewrite{before: before, after: reply})
}

func (s scriptSupervisor) Wrote(w *kube.Write, before, reply *kube.Object) {
	s.pass.wrote(w, rewrite{before: before, after: reply, byScript: true})
}

// A rewrite is a write that changed something.
type rewrite struct {
	resource *kube.Resource
	key      kube.Key
	// before is nil if no cache had the object.
	before, after *kube.Object
	byScript      bool
}

func (p *Pass) wrote(w *kube.Write, r rewrite) {
	if p.parent == nil || w.Resource.Is("", "events") {
		return
	}
	r.resource, r.key = w.Resource, w.Key
	changed := r.before == nil || r.before.ResourceVersion != r.after.ResourceVersion
	if changed {
		p.writes = append(p.writes, r)
	}
	if p.isSelf(r) {
		p.parent.wrote(w, r.after, changed)
	}
}

func (p *Pass) isSelf(r rewrite) bool {
	return r.resource.Ref(r.key) == p.loop.kinds.primary.Ref(p.job.Key)
}

// moves returns the writes that could be part of a loop. Following a new generation
// is a controller's ordinary work, unless it makes yet another generation.
func (p *Pass) moves(newGeneration bool) (moves []schedule.Move) {
	for _, r := range p.writes {
		madeGeneration := r.before == nil || r.before.Generation != r.after.Generation
		switch self := p.isSelf(r); {
		case self && r.byScript && (!newGeneration || madeGeneration):
			moves = append(moves, schedule.Move{Describe: r.describe})
		case !self && !newGeneration:
			moves = append(moves, schedule.Move{Target: r.resource.Ref(r.key), Describe: r.describe})
		}
	}
	return moves
}

// describe names what the write changed, and never the values.
func (r rewrite) describe() (target, fields string) {
	target = r.resource.Describe(r.key)
	if r.before == nil {
		return target, "unknown"
	}
	var names []string
	for _, path := range kube.Changes(r.before, r.after) {
		if name := path.String(); name != "metadata.annotations."+marks.HashAnnotation {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	const longest = 300
	return target, kube.Truncate(strings.Join(names, ","), longest)
}
