package children

import (
	"fmt"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"

	"kite/internal/kube"
)

type countingMeter struct{ massPrunes, held int }

func (*countingMeter) Pruned()                 {}
func (m *countingMeter) MassPrune()            { m.massPrunes++ }
func (m *countingMeter) PruneHeld(parents int) { m.held = parents }

var secrets = &kube.Resource{Version: "v1", Kind: "Secret", Plural: "secrets", Namespaced: true}

// A request asks to prune the first children of a parent. With none, it says that the parent has no leftovers.
type request struct {
	after    time.Duration
	parent   string
	children int
	// life makes them other objects of the same names, and remade says that this process made those.
	life   int
	remade bool
	mark   string
	want   verdict
}

func (r request) leftovers() (all []leftover) {
	for i := range r.children {
		all = append(all, leftover{resource: secrets, Object: kube.Parse(fmt.Sprintf(`{"metadata":{"name":"%s%d","uid":"%[1]s%d-%d"}}`, r.parent, i, r.life))})
	}
	return all
}

func TestBrake(t *testing.T) {
	three, fifth := &Limit{Count: 3}, &Limit{Count: 20, Percent: true}
	for name, c := range map[string]struct {
		limit    *Limit
		requests []request
		want     countingMeter
	}{
		"the limit is for all parents together": {three, []request{
			{parent: "a", children: 2}, {parent: "b", children: 1}, {parent: "c", children: 1, want: held},
		}, countingMeter{held: 1}},
		"a minute later there is room again": {three, []request{
			{parent: "a", children: 3}, {after: time.Minute, parent: "b", children: 3},
		}, countingMeter{}},
		"a hold does not end with time, and holds every parent": {three, []request{
			{parent: "a", children: 4, want: held}, {after: time.Hour, parent: "b", children: 1, want: held},
		}, countingMeter{held: 2}},
		"a hold ends with the last held parent": {three, []request{
			{parent: "a", children: 4, want: held}, {parent: "a"}, {parent: "b", children: 1},
		}, countingMeter{}},
		"a repeated delete counts once":           {three, []request{{parent: "a", children: 3}, {parent: "a", children: 3}}, countingMeter{}},
		"the mark of a hold outlasts a restart":   {three, []request{{parent: "a", children: 1, mark: "held at 3", want: held}}, countingMeter{held: 1}},
		"the mark of another limit does not hold": {three, []request{{parent: "a", children: 1, mark: "held at 0"}}, countingMeter{}},
		"a person allows one parent": {three, []request{
			{parent: "a", children: 9, want: held}, {parent: "b", children: 9, want: held}, {parent: "a", children: 9, mark: allowed},
		}, countingMeter{held: 1}},
		"a share is of the children before the prune": {fifth, []request{
			{parent: "a", children: 15}, {parent: "b", children: 5}, {parent: "c", children: 1, want: held},
		}, countingMeter{held: 1}},
		"with no limit a mass prune is told once": {nil, []request{
			{parent: "a", children: 20}, {parent: "b", children: 1, want: massive}, {parent: "c", children: 50},
		}, countingMeter{massPrunes: 1}},
		"a child that comes back stops all pruning for good": {nil, []request{
			{parent: "a", children: 1}, {parent: "a", children: 1, life: 2, want: clashing},
			{parent: "b", children: 1, want: clashing}, {after: time.Hour, parent: "a", children: 1, life: 2, want: clashing},
		}, countingMeter{held: 1}},
		"a child that this process made again is no clash": {nil, []request{
			{parent: "a", children: 1}, {parent: "a", children: 1, life: 2, remade: true},
		}, countingMeter{}},
	} {
		t.Run(name, func(t *testing.T) {
			clock, meter, population := clocktesting.NewFakePassiveClock(time.Now()), new(countingMeter), 100
			b := newBrake(c.limit, clock, meter, func() int { return population })
			for i, r := range c.requests {
				clock.SetTime(clock.Now().Add(r.after))
				if r.children == 0 {
					b.lift(kube.Key{Name: r.parent})
					continue
				}
				if r.remade {
					b.noteCreation(r.leftovers()[0].ref())
				}
				got := b.admit(kube.Key{Name: r.parent}, r.leftovers(), r.mark)
				if got != r.want {
					t.Fatalf("request %d gets the verdict %d, want %d", i, got, r.want)
				}
				if got == admitted {
					population -= r.children
				}
			}
			if *meter != c.want {
				t.Errorf("the metrics are %+v, want %+v", *meter, c.want)
			}
		})
	}
}

func TestShareAsALimit(t *testing.T) {
	for _, c := range []struct {
		text             string
		population, want int
	}{{"20%", 200, 40}, {"20 %", 1, 1}, {"20%", 6, 2}, {"20%", 0, 0}, {"0%", 9, 0}, {"100%", 9, 9}} {
		if limit, err := ParsePercent(c.text); err != nil || limit.of(c.population) != c.want {
			t.Errorf("%s of %d is %d (%v), want %d", c.text, c.population, limit.of(c.population), err, c.want)
		}
	}
	for _, text := range []string{"20", "", "%", "-1%", "101%", "2.5%"} {
		if _, err := ParsePercent(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
