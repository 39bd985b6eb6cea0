package schedule

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/utils/clock"

	"kite/internal/kube"
)

func TestWhichJobsFollow(t *testing.T) {
	only := func(events ...Event) func(*Config) {
		return func(c *Config) {
			c.Handles = map[Event]bool{}
			for _, event := range events {
				c.Handles[event] = true
			}
		}
	}
	// ownEdit is a pass whose write makes the next generation. meanwhile comes before that write.
	ownEdit := func(r *rig, meanwhile func()) {
		r.edit("a")
		job, saw := r.take(), r.shown["a"]
		meanwhile()
		body := fmt.Sprintf(`{"metadata":{"resourceVersion":%q}}`, r.shown["a"].ResourceVersion)
		r.edit("a")
		r.end(job, Outcome[int]{Ending: Succeeded, Saw: saw, OwnWrites: []OwnWrite{{kube.MergePatch, body, r.shown["a"].ResourceVersion}}})
	}
	// Each case begins with an object a that has had its first pass.
	for name, c := range map[string]struct {
		config func(*Config)
		steps  func(r *rig)
		want   string
	}{
		"nothing happens":            {nil, func(*rig) {}, ""},
		"edits merge":                {nil, func(r *rig) { r.edit("a"); r.edit("a") }, "MODIFIED a"},
		"the filter hides a change":  {nil, func(r *rig) { r.touch("a") }, ""},
		"a creation outlasts edits":  {nil, func(r *rig) { r.create("b"); r.edit("b") }, "ADDED b"},
		"a deletion cancels an edit": {nil, func(r *rig) { r.edit("a"); r.remove("a") }, "GONE a"},
		"a name is reused":           {nil, func(r *rig) { r.remove("a"); r.create("a") }, "GONE a, ADDED a"},
		"and that is one update":     {nil, func(r *rig) { r.create("a"); r.create("a") }, "GONE a, GONE a, ADDED a"},
		"nobody wants deletions":     {only(Added), func(r *rig) { r.remove("a") }, ""},
		"nobody wants edits":         {only(Added), func(r *rig) { r.edit("a") }, ""},
		"a trigger":                  {nil, func(r *rig) { r.trigger("a", "x"); r.trigger("absent", "x") }, "MODIFIED a"},
		"a trigger for on_create":    {only(Added), func(r *rig) { r.trigger("a", "x") }, "ADDED a"},
		"a trigger by bare name":     {nil, func(r *rig) { r.TriggerNamed("a", Cause[int]{}) }, "MODIFIED a"},
		"a trigger for another UID":  {nil, func(r *rig) { r.Trigger(key("a"), Cause[int]{OnlyFor: "other"}) }, ""},
		"the finalizer needs work": {
			func(c *Config) { only()(c); c.NeedsWork = func(*kube.Object) bool { return true } },
			func(r *rig) { r.edit("a") }, " a",
		},
		"a running pass decides whether a trigger is known": {nil, func(r *rig) {
			r.edit("a")
			job := r.take()
			r.Trigger(key("a"), Cause[int]{Known: func(memory int) bool { return memory == 7 }})
			r.end(job, Outcome[int]{Ending: Succeeded, Memory: 7})
		}, ""},
		"an edit during a pass": {nil, func(r *rig) {
			r.edit("a")
			job, saw := r.take(), r.shown["a"]
			r.edit("a")
			r.expect("jobs during the pass", r.drain(), "")
			r.end(job, Outcome[int]{Ending: Succeeded, Saw: saw})
		}, "MODIFIED a"},
		"an edit that the pass saw before its event": {nil, func(r *rig) {
			r.edit("a")
			job := r.take()
			r.edit("a")
			r.end(job, succeeded)
		}, ""},
		"an own write":               {nil, func(r *rig) { ownEdit(r, func() {}) }, ""},
		"an own write after an edit": {nil, func(r *rig) { ownEdit(r, func() { r.edit("a") }) }, "MODIFIED a"},
		"a handler that watches itself": {nil, func(r *rig) {
			r.edit("a")
			r.end(r.take(), Outcome[int]{Ending: Succeeded, Unfiltered: true})
			r.touch("a")
		}, "MODIFIED a"},
		"a write that lands late": {nil, func(r *rig) {
			r.edit("a")
			r.end(r.take(), Outcome[int]{Ending: Failed, WriteInDoubt: true})
			job, _ := r.await()
			r.end(job, succeeded)
			r.touch("a")
		}, "MODIFIED a"},
		"a stray": {nil, func(r *rig) {
			r.Stray(r.shown["a"])
			r.Stray(kube.Parse(`{"metadata":{"namespace":"n","name":"left","uid":"u"}}`))
		}, "GONE left"},
		"an object with no UID and no version": {func(c *Config) { c.Matters = func(_, _ *kube.Object) bool { return true } }, func(r *rig) {
			first, second := kube.Parse(`{"metadata":{"name":"b"},"v":1}`), kube.Parse(`{"metadata":{"name":"b"},"v":2}`)
			r.Observe(kube.Change{New: first})
			r.expect("first", r.drain(), "ADDED b")
			r.Observe(kube.Change{Old: first, New: first})
			r.expect("unchanged", r.drain(), "")
			r.Observe(kube.Change{Old: first, New: second})
		}, "MODIFIED b"},
	} {
		t.Run(name, func(t *testing.T) {
			r := startedRig(t, c.config)
			r.create("a")
			r.drain()
			c.steps(r)
			r.expect("jobs", r.drain(), c.want)
			_, more := r.await()
			r.expect("a later job", more, false)
			for name := range r.shown {
				r.remove(name)
			}
			r.drain()
			r.expect("entries of named objects that are left", len(r.entries) > 1 || r.entries[key("a")] != nil, false)
		})
	}
}

func TestOldIsTheLastVersionThatWasDealtWith(t *testing.T) {
	r := startedRig(t, func(c *Config) { c.KeepsOld = true })
	r.create("a")
	r.drain()
	r.edit("a")
	r.end(r.take(), failed)
	r.edit("a")
	job := r.take()
	r.expect("old generation after a failure", job.Old.Generation, 1)
	r.end(job, succeeded)
	r.edit("a")
	r.expect("old generation after a success", r.take().Old.Generation, 3)
}

func TestOwnChangeGoesFirstAndNoLaneStarves(t *testing.T) {
	r := newRig(t, nil)
	dependents := names("dependent", 1000)
	r.create(dependents...)
	r.Start()
	r.drain()
	r.create("polled")
	r.end(r.take(), Outcome[int]{Ending: Succeeded, Requeue: time.Second})
	r.clock.Step(time.Second)
	for _, name := range dependents {
		r.trigger(name, "shared")
	}
	r.create("new")
	r.edit("dependent0500")
	jobs := strings.Split(r.drain(), ", ")
	r.expect("first jobs", jobs[:3], "[ADDED new MODIFIED dependent0500 MODIFIED dependent0000]")
	r.expect("the place of the backlog's job", slices.Index(jobs, "ADDED polled"), maxOvertakes)
	r.expect("jobs", len(jobs), 1002)

	r.trigger("new", "shared")
	r.create(names("burst", 100)...)
	r.expect("the place of a triggered job", slices.Index(strings.Split(r.drain(), ", "), "MODIFIED new"), maxOvertakes)
}

func TestStartQueuesABacklogThatChangesOvertake(t *testing.T) {
	r := newRig(t, nil)
	r.create("c", "a", "b")
	r.expect("jobs before the start", r.drain(), "")
	r.Start()
	r.edit("c")
	r.expect("jobs", r.drain(), "ADDED c, ADDED a, ADDED b")
}

func TestStandbyDropsOldDepartures(t *testing.T) {
	r := newRig(t, nil)
	r.create("old", "recent")
	r.remove("old")
	r.clock.Step(time.Hour)
	r.remove("recent")
	r.DropDepartures(time.Minute)
	r.Start()
	r.expect("jobs", r.drain(), "GONE recent")
}

func TestTakeAllIsOneRound(t *testing.T) {
	r := newRig(t, func(c *Config) { c.Debounce, c.Resync = time.Hour, time.Second })
	r.create("b", "a", "b")
	var jobs []string
	for _, job := range r.TakeAll() {
		jobs = append(jobs, describe(job))
		r.expect("retries conflicts", job.RetriesConflicts, false)
	}
	r.expect("jobs", jobs, "[ADDED a GONE b ADDED b]")
	r.edit("a")
	r.trigger("b", "x")
	_, more := r.await()
	r.expect("a later job", more, false)
}

func TestDebounce(t *testing.T) {
	for name, c := range map[string]struct {
		edits int
		want  time.Duration
	}{"one edit": {1, time.Second}, "a burst": {5, 3 * time.Second}, "no pause": {20, 10 * time.Second}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, func(c *Config) { c.Debounce = time.Second })
			r.create("a")
			r.Start()
			r.expect("at the start", r.drain(), "ADDED a")
			for range c.edits {
				r.edit("a")
				r.expect("during the burst", r.drain(), "")
				r.clock.Step(500 * time.Millisecond)
			}
			r.await()
			r.expect("time of the pass", r.elapsed(), c.want)
		})
	}
}

// The bubble has a fake clock, and fails the test if a goroutine is left in it.
func TestWorkersWakeOnTimeAndLeaveNothingRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startedRig(t, func(c *Config) { c.Clock = clock.RealClock{} })
		ctx, stop := context.WithCancel(t.Context())
		began, passes := time.Now(), make(chan string, 10)
		requeues := map[string]time.Duration{"slow": time.Minute, "quick": 2 * time.Minute}
		var workers sync.WaitGroup
		for range 3 {
			workers.Go(func() {
				for job, ok := r.Next(ctx); ok; job, ok = r.Next(ctx) {
					passes <- fmt.Sprint(job.Key.Name, " ", time.Since(began))
					outcome := Outcome[int]{Ending: Succeeded, Memory: 1}
					if job.Memory == 0 {
						outcome.Requeue = requeues[job.Key.Name]
					} else {
						// The worker that the first alarm woke is busy when the second is due.
						time.Sleep(time.Hour)
					}
					r.Done(job, outcome)
				}
			})
		}
		r.create("slow")
		synctest.Wait()
		r.create("quick")
		r.expect("passes", []string{<-passes, <-passes, <-passes, <-passes}, "[slow 0s quick 0s slow 1m0s quick 2m0s]")
		stop()
		workers.Wait()
	})
}

func TestTriggersThatCanWaitShareAPass(t *testing.T) {
	for name, c := range map[string]struct {
		then func(*rig)
		want time.Duration
	}{
		"alone":              {func(*rig) {}, time.Second},
		"with an own edit":   {func(r *rig) { r.edit("a") }, 0},
		"with another cause": {func(r *rig) { r.trigger("a", "x") }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := startedRig(t, func(*Config) {})
			r.create("a")
			r.expect("at the start", r.drain(), "ADDED a")
			canWait := Cause[int]{Rest: func(int) time.Duration { return time.Second }}
			r.Trigger(key("a"), canWait)
			c.then(r)
			r.Trigger(key("a"), canWait)
			r.await()
			r.expect("time of the pass", r.elapsed(), c.want)
		})
	}
}
