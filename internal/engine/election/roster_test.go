package election

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	fakeclock "k8s.io/utils/clock/testing"
)

const groupHolder = "group"

// A stage is a Lease and a clock that several rosters share.
type stage struct {
	t     *testing.T
	clock *fakeclock.FakeClock
	lease *coordinationv1.Lease
}

func newStage(t *testing.T) stage {
	return stage{t, fakeclock.NewFakeClock(time.Now()), &coordinationv1.Lease{}}
}

func (s stage) join(self string) *roster {
	return &roster{clock: s.clock, holder: groupHolder, self: self, others: map[string]sighting{}, gone: map[string]time.Time{}}
}

func (s stage) write(r *roster, as string) {
	r.saw(s.lease, s.clock.Now())
	s.lease.Spec.HolderIdentity = &as
	r.edit(s.lease)
}

func (s stage) expect(what string, got, want any) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestOnlySilenceProvesThatAReplicaHasGone(t *testing.T) {
	s := newStage(t)
	a, b := s.join("a"), s.join("b")
	s.write(b, groupHolder)
	s.write(a, groupHolder)
	s.expect("one that was never seen has gone", a.isGone("c"), false)

	s.lease.Annotations = nil
	s.clock.Step(LeaseDuration - time.Second)
	s.write(a, groupHolder)
	s.expect("one that was erased has gone", a.isGone("b"), false)
	s.write(b, groupHolder)
	s.write(a, groupHolder)

	asked := s.clock.Now()
	s.clock.Step(LeaseDuration)
	a.saw(s.lease, asked)
	s.expect("a late reply shows that it has gone", a.isGone("b"), false)
	s.write(a, "")
	s.expect("a silent one has gone", a.isGone("b"), true)
	s.expect("the last to leave frees the Lease", *s.lease.Spec.HolderIdentity == "", true)

	c, d := s.join("c"), s.join("d")
	s.write(c, groupHolder)
	s.write(d, groupHolder)
	s.write(c, "")
	s.expect("the Lease stays the group's while one is left", *s.lease.Spec.HolderIdentity == groupHolder, true)
}

func TestOnlyARenewalProvesThatAReplicaIsAlive(t *testing.T) {
	s := newStage(t)
	a, b := s.join("a"), s.join("b")
	names := func(all map[string]standing) string { return strings.Join(slices.Sorted(maps.Keys(all)), "") }
	for _, step := range []struct {
		name           string
		after          time.Duration
		renews         bool
		present, alive string
	}{
		{"at first sight", 0, true, "ab", "a"},
		{"with no renewal yet", lateAfter - time.Second, false, "ab", "a"},
		{"after a renewal", 0, true, "ab", "ab"},
		{"nearly late", lateAfter - time.Second, false, "ab", "ab"},
		{"late", time.Second, false, "a", "a"},
		{"back again", time.Second, true, "ab", "ab"},
	} {
		s.clock.Step(step.after)
		if step.renews {
			s.write(b, groupHolder)
		}
		s.write(a, groupHolder)
		s.expect("present "+step.name, names(a.present()), step.present)
		s.expect("alive "+step.name, names(a.alive()), step.alive)
		s.expect("gone "+step.name, a.isGone("b"), false)
	}
}

func TestReplicasWithOtherRangesAreTimedButShareNothing(t *testing.T) {
	s := newStage(t)
	waiting, live, dead := s.join("waiting"), s.join("live"), s.join("dead")
	waiting.holder = "another group"
	s.write(dead, groupHolder)
	for range LeaseDuration/time.Second + 1 {
		s.write(live, groupHolder)
		waiting.saw(s.lease, s.clock.Now())
		s.expect("replicas that share", len(waiting.present()), 1)
		s.clock.Step(time.Second)
	}
	s.expect("the dead one has gone", waiting.isGone("dead"), true)
	s.expect("the live one has gone", waiting.isGone("live"), false)
}
