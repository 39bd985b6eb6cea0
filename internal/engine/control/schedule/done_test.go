package schedule

import (
	"slices"
	"testing"
	"time"
)

func TestWhenTheNextPassComes(t *testing.T) {
	ending := func(e Ending) Outcome[int] { return Outcome[int]{Ending: e} }
	requeue := func(d time.Duration) Outcome[int] { return Outcome[int]{Ending: Succeeded, Requeue: d} }
	times := func(n int, o Outcome[int]) []Outcome[int] { return slices.Repeat([]Outcome[int]{o}, n) }
	twoRetries := func(c *Config) { c.MaxRetries = 2 }
	// want has the pause after each outcome, as far as another pass follows.
	for name, c := range map[string]struct {
		config   func(*Config)
		departed bool
		outcomes []Outcome[int]
		want     string
	}{
		"success":                 {outcomes: times(1, succeeded), want: "[]"},
		"requeue":                 {outcomes: []Outcome[int]{requeue(time.Hour), succeeded}, want: "[1h0m0s]"},
		"requeue replaces a poll": {config: func(c *Config) { c.Poll = time.Second }, outcomes: times(1, requeue(time.Hour)), want: "[1h0m0s]"},
		"no poll after finalize": {
			config: func(c *Config) { c.Poll = time.Second }, outcomes: []Outcome[int]{{Ending: Succeeded, Finalizing: true}}, want: "[]",
		},
		"failures":            {outcomes: times(8, failed), want: "[5s 10s 20s 40s 1m20s 2m40s 5m0s 5m0s]"},
		"a success forgives":  {outcomes: []Outcome[int]{failed, failed, requeue(time.Second), failed}, want: "[5s 10s 1s 5s]"},
		"a long backoff":      {config: func(c *Config) { c.Backoff = time.Hour }, outcomes: times(2, failed), want: "[1h0m0s 1h0m0s]"},
		"retries are used up": {config: twoRetries, outcomes: times(3, failed), want: "[5s 10s]"},
		"but not a finalizer's": {
			config: twoRetries, outcomes: times(3, Outcome[int]{Ending: Failed, Finalizing: true}), want: "[5s 10s 20s]",
		},
		"a named wait": {
			outcomes: []Outcome[int]{{Ending: Failed, RetryAfter: time.Second}, {Ending: Failed, RetryAfter: time.Hour}, failed}, want: "[1s 1h0m0s 20s]",
		},
		"it uses up retries": {config: twoRetries, outcomes: times(3, Outcome[int]{Ending: Failed, RetryAfter: time.Second}), want: "[1s 1s]"},
		"refused":            {outcomes: times(1, ending(Refused)), want: "[]"},
		"conflicts":          {outcomes: append(times(4, ending(Conflicted)), failed), want: "[10ms 20ms 40ms 80ms 5s]"},
		"outdated":           {outcomes: times(1, ending(Outdated)), want: "[1s]"},
		"a skipped requeue":  {outcomes: []Outcome[int]{requeue(time.Second), ending(Skipped)}, want: "[1s]"},
		"due now":            {outcomes: times(9, requeue(Now)), want: "[0s 100ms 200ms 400ms 800ms 1.6s 3.2s 5s 5s]"},
		"due now, at times":  {outcomes: []Outcome[int]{requeue(Now), requeue(time.Hour), requeue(Now)}, want: "[0s 1h0m0s 0s]"},
		"incomplete":         {outcomes: times(3, Outcome[int]{Ending: Succeeded, Incomplete: true, Requeue: 15 * time.Second}), want: "[5s 10s 15s]"},
		"on_delete fails":    {departed: true, outcomes: []Outcome[int]{failed, succeeded}, want: "[5s]"},
		"on_delete refuses":  {departed: true, outcomes: times(1, ending(Refused)), want: "[]"},
		"a release refuses":  {departed: true, outcomes: times(2, Outcome[int]{Ending: Refused, Finalizing: true}), want: "[5s 10s]"},
		"a release waits":    {departed: true, outcomes: []Outcome[int]{{Requeue: time.Second, Finalizing: true}, succeeded}, want: "[1s]"},
		"a resync":           {config: func(c *Config) { c.Resync = time.Minute }, outcomes: times(2, succeeded), want: "[1m0s 1m0s]"},
		"resync and backoff": {config: func(c *Config) { c.Resync = time.Second }, outcomes: times(2, failed), want: "[5s 10s]"},
	} {
		t.Run(name, func(t *testing.T) {
			r := startedRig(t, c.config)
			r.create("a")
			if c.departed {
				r.remove("a")
			}
			job, pauses := r.take(), []time.Duration{}
			for _, outcome := range c.outcomes {
				r.end(job, outcome)
				ended, found := r.elapsed(), false
				if job, found = r.await(); !found {
					break
				}
				pauses = append(pauses, r.elapsed()-ended)
			}
			r.expect("pauses", pauses, c.want)
		})
	}
}

func TestAChangeStaysPendingUntilItIsDealtWith(t *testing.T) {
	for _, ending := range []Ending{Outdated, Conflicted, Failed, Refused} {
		r := startedRig(t, nil)
		r.create("a")
		r.end(r.take(), Outcome[int]{Ending: ending})
		r.edit("a")
		r.expect("jobs", r.drain(), "ADDED a")
	}
}

func TestASkippedChangeCancelsNoRequeue(t *testing.T) {
	r := startedRig(t, nil)
	r.create("a")
	r.end(r.take(), Outcome[int]{Ending: Succeeded, Requeue: time.Minute})
	r.edit("a")
	r.end(r.take(), Outcome[int]{})
	job, _ := r.await()
	r.expect("the next job", []any{describe(job), r.elapsed()}, "[ADDED a 1m0s]")
}

func TestRetriesArePacedAndStillOnTime(t *testing.T) {
	for _, crowd := range []int{1000, 10_000} {
		r := startedRig(t, nil)
		r.create(names("failing", crowd)...)
		lastFailure := map[string]time.Duration{}
		var paced int
		for job, _ := r.await(); r.elapsed() < 11*time.Minute; job, _ = r.await() {
			waited := r.elapsed() - lastFailure[job.Key.Name]
			switch {
			case job.Failures == 1 && waited != 5*time.Second:
				t.Fatalf("beside %d: the first retry of %s came after %s", crowd, job.Key, waited)
			case job.Failures > 1 && waited > LongestBackoff:
				t.Fatalf("beside %d: a retry of %s came after %s", crowd, job.Key, waited)
			case job.Failures > 1 && r.elapsed() <= time.Minute:
				paced++
			}
			lastFailure[job.Key.Name] = r.elapsed()
			r.end(job, failed)
			if r.elapsed() > 20*time.Second && r.shown["innocent"] == nil {
				r.create("innocent")
			}
		}
		// They are due from 15 s on, which leaves 45 s.
		if want := paceBurst + 450; paced < want-5 || paced > want {
			t.Errorf("beside %d: %d later retries in the first minute, want %d", crowd, paced, want)
		}
		r.expect("the innocent object has run", lastFailure["innocent"] > 0, true)
	}
}

func TestTriggeredFailuresPutOffNoOtherRetry(t *testing.T) {
	r := startedRig(t, nil)
	noisy := names("noisy", 90)
	r.create(noisy...)
	for range 50 {
		for _, name := range noisy {
			r.trigger(name, "x")
			r.end(r.take(), failed)
		}
	}
	r.create("innocent")
	job := r.take()
	for _, want := range []string{"5s", "15s"} {
		r.end(job, failed)
		job, _ = r.await()
		r.expect("the next job", []any{job.Key.Name, r.elapsed()}, "[innocent "+want+"]")
	}
}

func TestPollsAreSpreadAndNeverLate(t *testing.T) {
	r := startedRig(t, func(c *Config) { c.Poll = time.Minute })
	r.create(names("a", 1000)...)
	r.drain()
	last, perSecond := map[string]time.Duration{}, map[time.Duration]int{}
	for job, _ := r.await(); r.elapsed() < 5*time.Minute; job, _ = r.await() {
		shortest := 54 * time.Second
		if last[job.Key.Name] == 0 {
			shortest = 30 * time.Second
		}
		if pause := r.elapsed() - last[job.Key.Name]; pause < shortest || pause > time.Minute {
			t.Fatalf("%s was polled after %s", job.Key, pause)
		}
		last[job.Key.Name] = r.elapsed()
		perSecond[r.elapsed().Truncate(time.Second)]++
		r.end(job, succeeded)
	}
	for second, polls := range perSecond {
		if polls > 100 {
			t.Errorf("%d polls at %s", polls, second)
		}
	}
	r.expect("polled objects", len(last), 1000)
}

func TestVerdictsAndStats(t *testing.T) {
	r := startedRig(t, func(c *Config) { c.MaxRetries = 1 })
	r.create("hopeless")
	r.expect("gave up at once", r.end(r.take(), failed).GaveUp, false)
	job, _ := r.await()
	r.expect("gave up", r.end(job, failed).GaveUp, true)

	r.create("due")
	var warned []int
	for i := range 2 * alwaysDue {
		job, _ = r.await()
		if r.end(job, Outcome[int]{Ending: Succeeded, Requeue: Now}).AlwaysDue {
			warned = append(warned, i+1)
		}
	}
	r.expect("warnings", warned, []int{alwaysDue})

	r.create("failing", "running", "queued")
	r.end(r.take(), failed)
	r.take()
	r.expect("stats", r.Stats(), "{5 1 1 [{n/failing no 1 true 5s} {n/hopeless no 2 false 0s}]}")
}
