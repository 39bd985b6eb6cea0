package schedule

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	fakeclock "k8s.io/utils/clock/testing"

	"kite/internal/kube"
)

// A rig is a scheduler with a fake clock, and a watch to feed it. Its memory is a number.
type rig struct {
	*Scheduler[int]
	t       *testing.T
	clock   *fakeclock.FakeClock
	began   time.Time
	shown   map[string]*kube.Object
	version int
}

type silentMeter struct{}

func (silentMeter) Queued()                       {}
func (silentMeter) Depth(int)                     {}
func (silentMeter) Waited(time.Duration)          {}
func (silentMeter) Worked(time.Duration)          {}
func (silentMeter) Unfinished(_, _ time.Duration) {}
func (silentMeter) Retry()                        {}

func baseConfig() Config {
	return Config{
		Meter: silentMeter{}, Backoff: 5 * time.Second, MaxRetries: -1,
		Handles:   map[Event]bool{Added: true, Modified: true, Deleted: true},
		Matters:   func(old, obj *kube.Object) bool { return old.Generation != obj.Generation },
		NeedsWork: func(*kube.Object) bool { return false },
		Forget:    func(kube.Key) {},
	}
}

// newRig returns one that is only collecting.
func newRig(t *testing.T, adjust func(*Config)) *rig {
	config, clock := baseConfig(), fakeclock.NewFakeClock(time.Unix(1e9, 0))
	config.Clock = clock
	if adjust != nil {
		adjust(&config)
	}
	return &rig{Scheduler: New[int](config), t: t, clock: clock, began: clock.Now(), shown: map[string]*kube.Object{}}
}

func startedRig(t *testing.T, adjust func(*Config)) *rig {
	r := newRig(t, adjust)
	r.Start()
	return r
}

func key(name string) kube.Key { return kube.Key{Namespace: "n", Name: name} }

func ref(name string) kube.Ref {
	return kube.Ref{Resource: schema.GroupResource{Resource: "others"}, Key: key(name)}
}

func (r *rig) show(name, uid string, generation int64) *kube.Object {
	r.version++
	obj := kube.Parse(fmt.Sprintf(`{"metadata":{"namespace":"n","name":%q,"uid":%q,"resourceVersion":"%d","generation":%d}}`,
		name, uid, r.version, generation))
	r.Observe(kube.Change{Old: r.shown[name], New: obj})
	r.shown[name] = obj
	return obj
}

// create also stands for a deletion and a creation that arrive as one update.
func (r *rig) create(names ...string) {
	for _, name := range names {
		r.show(name, fmt.Sprint("uid-", r.version), 1)
	}
}

func (r *rig) edit(name string)  { r.show(name, r.shown[name].UID, r.shown[name].Generation+1) }
func (r *rig) touch(name string) { r.show(name, r.shown[name].UID, r.shown[name].Generation) }

func (r *rig) remove(name string) {
	r.Observe(kube.Change{Old: r.shown[name]})
	delete(r.shown, name)
}

func (r *rig) trigger(name, source string) { r.Trigger(key(name), Cause[int]{Source: ref(source)}) }

func (r *rig) elapsed() time.Duration { return r.clock.Since(r.began) }

// take returns the job that is ready now.
func (r *rig) take() Job[int] {
	r.t.Helper()
	job, found, _ := r.TryNext()
	if !found {
		r.t.Fatalf("no job at %s", r.elapsed())
	}
	return job
}

// await moves the clock as a waiting worker's alarm would, until there is a job or no alarm.
func (r *rig) await() (Job[int], bool) {
	for {
		job, found, alarm := r.TryNext()
		if found || alarm.IsZero() {
			return job, found
		}
		r.clock.SetTime(alarm)
	}
}

func (r *rig) end(job Job[int], outcome Outcome[int]) Verdict {
	if outcome.Ending != Skipped && outcome.Saw == nil {
		outcome.Saw = r.shown[job.Key.Name]
	}
	if outcome.Ending >= Failed {
		outcome.Error = "no"
	}
	return r.Done(job, outcome)
}

var (
	succeeded = Outcome[int]{Ending: Succeeded}
	failed    = Outcome[int]{Ending: Failed}
)

func describe(job Job[int]) string {
	if job.Departed != nil {
		return "GONE " + job.Key.Name
	}
	return string(job.Event) + " " + job.Key.Name
}

// drain lets each job that is ready now succeed, and lists them.
func (r *rig) drain() string {
	var jobs []string
	for {
		job, found, _ := r.TryNext()
		if !found {
			return strings.Join(jobs, ", ")
		}
		jobs = append(jobs, describe(job))
		r.end(job, succeeded)
	}
}

func (r *rig) expect(what string, got, want any) {
	r.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func names(prefix string, n int) (all []string) {
	for i := range n {
		all = append(all, fmt.Sprintf("%s%04d", prefix, i))
	}
	return all
}
