package control

import (
	"slices"
	"strconv"

	"kite/internal/base/trim"
	"kite/internal/engine/control/watches"
	"kite/internal/kube"
)

// This file says what the caches keep: what the script reads, and what the engine does.

func (c *Controller) trims() bool { return c.spec.Reads != nil && !c.keepsWhole.Load() }

// Trims reports whether the handler's reads may be trimmed.
func (p *Pass) Trims() bool { return p != nil && p.loop.trims() }

// StopTrimming is for a script that has read more than was foreseen. All its controllers start again, with whole objects.
func (p *Pass) StopTrimming() {
	if p != nil {
		p.loop.keepsWhole.Store(true)
	}
}

func (l *loop) keptOf(res *kube.Resource) *trim.Fields {
	if !l.trimsCaches {
		return nil
	}
	return l.spec.Reads(res)
}

func (l *loop) keptOfPrimary() *trim.Fields {
	keep, whole := l.keptOf(l.kinds.primary), &trim.Fields{Whole: true}
	if l.kinds.primary.Custom() {
		keep = trim.Union(keep, trim.At(whole, "status")) // for Ready
	}
	if l.filter.passesAll {
		return keep
	}
	if l.filter.checksContent {
		keep = kube.WithContentDigest(keep)
	}
	for _, path := range l.filter.fields {
		if intoList := slices.IndexFunc(path, isNumber); intoList >= 0 {
			path = path[:intoList]
		}
		keep = trim.Union(keep, trim.At(whole, path...))
	}
	return keep
}

func isNumber(step string) bool {
	_, err := strconv.Atoi(step)
	return err == nil
}

func cacheReports(loops []*loop) (reports []kube.CacheReport) {
	var all []*watches.Watch
	for _, l := range loops {
		all = slices.Concat(all, l.fixed, l.children.Watches(), l.reads.Watches())
	}
	seen := map[*kube.Cache]bool{}
	for _, w := range all {
		for _, cache := range w.Caches() {
			if !seen[cache] {
				seen[cache] = true
				reports = append(reports, cache.Report())
			}
		}
	}
	return reports
}
