package schedule

import (
	"strings"
	"testing"
	"time"
)

func TestLoopGuard(t *testing.T) {
	const rounds = 60
	// A round is "causes>writes"; "self" is the object itself. The rounds of a case repeat.
	for name, c := range map[string]struct {
		rounds []string
		slowed bool
		blamed string
	}{
		"honest updates of a child":             {rounds: []string{"settings>child"}},
		"the child's status comes with them":    {rounds: []string{"settings child>child"}},
		"some are read before their event":      {rounds: []string{"settings>child", "child>child"}},
		"one child's progress goes to another":  {rounds: []string{"job>report"}},
		"edits of a parent with no generation":  {rounds: []string{"self>child"}},
		"a status that follows a child":         {rounds: []string{"child>self"}},
		"changes that need no write":            {rounds: []string{"child>"}},
		"a child is changed back":               {[]string{"child>child"}, true, "child"},
		"and something else is written too":     {[]string{"child>self child"}, true, "child"},
		"two children are changed back in turn": {[]string{"a>a", "b>b"}, true, "a"},
		"two children feed each other":          {[]string{"a>b", "b>a"}, true, "a"},
		"the object itself is changed back":     {[]string{"self>self"}, true, "self"},
		"a fight with a little honest work":     {[]string{"child>child", "child>child", "child>child", "settings>child"}, true, "child"},
	} {
		t.Run(name, func(t *testing.T) {
			r := startedRig(t, nil)
			r.create("a")
			r.drain()
			var blamed []string
			for i := range rounds {
				if contested := r.round(c.rounds[i%len(c.rounds)]).Contested; contested != nil {
					target, _ := contested.Describe()
					blamed = append(blamed, target)
				}
			}
			r.expect("slowed", r.elapsed() > 0, c.slowed)
			r.expect("blamed", strings.Join(blamed, ","), c.blamed)
		})
	}
}

func (r *rig) round(text string) Verdict {
	causes, writes, _ := strings.Cut(text, ">")
	for _, cause := range strings.Fields(causes) {
		if cause == "self" {
			r.edit("a")
		} else {
			r.trigger("a", cause)
		}
	}
	outcome := succeeded
	for _, target := range strings.Fields(writes) {
		move := Move{Describe: func() (string, string) { return target, "" }}
		if target != "self" {
			move.Target = ref(target)
		}
		outcome.Moves = append(outcome.Moves, move)
	}
	job, _ := r.await()
	return r.end(job, outcome)
}

func TestHowFarLoopsAreSlowed(t *testing.T) {
	for round, want := range map[string]time.Duration{"child>child": 5 * time.Second, "other>child": 100 * time.Millisecond} {
		r := startedRig(t, nil)
		r.create("a")
		r.drain()
		for range 200 {
			r.round(round)
		}
		before := r.elapsed()
		r.round(round)
		r.expect("the period of "+round, r.elapsed()-before, want)

		r.clock.Step(time.Hour)
		before = r.elapsed()
		for range circleLimit.burst {
			r.round(round)
		}
		r.expect("the time of a burst after a rest", r.elapsed()-before, "0s")
	}
}
