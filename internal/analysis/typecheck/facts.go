package typecheck

import (
	"slices"
	"strings"

	"kite/internal/analysis/flow"
)

// The facts that a script's conditions can prove.
type (
	isPresent struct {
		flow.External
		*route
	}
	// isExcluded says that objects are of a kind that does not get here.
	isExcluded struct {
		flow.External
		*object
	}
	// hasKind gives one of the kinds that a webhook's object can have here.
	hasKind struct {
		flow.External
		*object
		shown subject
	}
)

// Prove implements [flow.Judge].
func (s *survey) Prove(test flow.Test) (everywhere, ofVariable flow.Set) {
	parts := partsOf(test.Values)
	if test.Holds && !slices.Contains(test.Among, flow.None[0]) {
		for _, p := range parts {
			everywhere = flow.Union(everywhere, presence(p.place))
		}
	}
	names, more := test.Among.Strings()
	if len(names) == 0 || more {
		return everywhere, nil
	}
	for _, p := range parts {
		if own, _ := p.Constant().Strings(); len(own) == 1 && slices.Contains(names, own[0]) != test.Holds {
			ofVariable = append(ofVariable, isExcluded{object: p.object})
		}
		if p.object.as != nil && test.Holds {
			everywhere = flow.Union(everywhere, s.kindsShown(p.place, names))
		}
	}
	// If no value passes the test, the code is not reached with these objects, whichever variable holds them.
	if len(ofVariable) == len(test.Values) {
		return flow.Union(everywhere, ofVariable), nil
	}
	return everywhere, ofVariable
}

// presence returns the facts for a place that is there, as the places around it then are.
func presence(p *place) (facts flow.Set) {
	for ; p != nil; p = p.parent {
		if p.optional || p.likely != nil || strings.HasPrefix(p.key, probed) {
			facts = append(facts, isPresent{route: p.route})
		}
	}
	return facts
}

// kindsShown returns the facts for a webhook's object whose kind, or resource, is one of some names.
func (s *survey) kindsShown(p *place, names []string) (facts flow.Set) {
	if !p.isTopField("kind") && p.key != resourceKey {
		return nil
	}
	for _, name := range names {
		kinds := s.kindsCalled(name)
		if len(kinds) == 0 {
			return nil
		}
		for _, kind := range kinds {
			facts = append(facts, hasKind{object: p.object, shown: kind})
		}
	}
	return facts
}

// Refine implements [flow.Judge].
func (s *survey) Refine(value flow.Data, facts flow.Set) flow.Set {
	p := value.(part)
	var shown flow.Set
	for _, fact := range facts {
		switch fact := fact.(type) {
		case isExcluded:
			if fact.object == p.object {
				return nil
			}
		case hasKind:
			if fact.object == p.object {
				shown = flow.Union(shown, s.Refine(p.in(p.object.ofKind(fact.shown)).value()[0].(part), facts))
			}
		case isPresent:
			if p.isMissing() && fact.before == p.before && fact.key == probed+p.key {
				return p.parent.child(fact.key).value()
			}
			p.mayBeAbsent = p.mayBeAbsent && fact.route != p.route
		}
	}
	if shown != nil {
		return shown
	}
	return flow.Set{p}
}

func (o *object) ofKind(shown subject) *object {
	if o.as[shown] == nil {
		o.as[shown] = o.survey.newObject(shown.kind, shown.assumed, o.top.route)
	}
	return o.as[shown]
}

// Collect implements [flow.Judge]. The items of [p for p in pods if p.status.podIP] have that field wherever they go.
func (s *survey) Collect(values, facts flow.Set) {
	for _, p := range partsOf(values) {
		for _, fact := range facts {
			if present, ok := fact.(isPresent); ok && present.before.within(func(r *route) bool { return r == p.route }) {
				present.filtered = true
			}
		}
	}
}
