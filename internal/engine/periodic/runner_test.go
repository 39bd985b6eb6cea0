package periodic_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"kite/internal/base/calendar"
	"kite/internal/engine/control"
	"kite/internal/engine/periodic"
	"kite/internal/engine/telemetry"
)

// These tests run on synctest's clock, which starts at midnight UTC.

// A world is a store, and the processes that use it one after another.
type world struct {
	t    *testing.T
	spec periodic.Spec
	// work is the function's body. It gets the number of the call.
	work func(ctx context.Context, call int) error

	mu             sync.Mutex
	record         periodic.Record
	cannot, called []string
}

func (w *world) fault(verb string) error {
	if strings.Contains(fmt.Sprint(w.cannot), verb) {
		return errors.New("cannot " + verb)
	}
	return nil
}

func (w *world) setFaults(verbs ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cannot = verbs
}

func (w *world) Load(context.Context) (periodic.Record, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.record, w.fault("load")
}

func (w *world) Save(ctx context.Context, record periodic.Record) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := cmp.Or(ctx.Err(), w.fault("save"))
	if err == nil {
		w.record = record
	}
	return err
}

func (w *world) use(line string) {
	var err error
	if w.spec.Cron, err = calendar.ParseCron(line, time.UTC); err != nil {
		w.t.Fatal(err)
	}
}

// start starts a process, which stands by.
func (w *world) start() *periodic.Runner {
	spec := w.spec
	spec.Call = func(ctx context.Context, due time.Time) error {
		w.called = append(w.called, due.Format("15:04")+"@"+time.Now().UTC().Format("15:04"))
		if w.work == nil {
			return nil
		}
		return w.work(ctx, len(w.called))
	}
	return periodic.NewRunner(spec, periodic.Options{Now: time.Now, Store: w, Log: slog.New(slog.DiscardHandler), Meter: telemetry.NewRegistry().Schedule("test")})
}

// lead lets a process lead until a time of day, and kills it then.
func (w *world) lead(r *periodic.Runner, until string) {
	ctx, kill := context.WithDeadline(w.t.Context(), timeOfDay(until))
	defer kill()
	r.Do(ctx, ctx)
}

func timeOfDay(text string) time.Time {
	parsed, _ := time.Parse(time.DateTime, "2000-01-01 "+text+":00")
	return parsed.Add(30 * time.Second)
}

func waitUntil(text string) { time.Sleep(time.Until(timeOfDay(text))) }

func taking(d time.Duration) func(context.Context, int) error {
	return func(ctx context.Context, call int) error {
		if call > 1 {
			return nil
		}
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func failing(calls int, err error) func(context.Context, int) error {
	return func(_ context.Context, call int) error {
		if call <= calls {
			return err
		}
		return nil
	}
}

type busyFor time.Duration

func (b busyFor) Error() string             { return "busy" }
func (b busyFor) RetryAfter() time.Duration { return time.Duration(b) }

func TestWhenRunsAreMade(t *testing.T) {
	broken := errors.New("broken")
	// downUntil leads until just after the first run, and starts again at a time.
	downUntil := func(back string) func(*world) {
		return func(w *world) {
			w.lead(w.start(), "01:10")
			waitUntil(back)
			w.lead(w.start(), "04:40")
			w.lead(w.start(), "05:10")
		}
	}
	for _, c := range []struct {
		name    string
		catchUp time.Duration
		work    func(context.Context, int) error
		story   func(*world)
		// want has due@called for each call.
		want string
	}{
		{name: "on time", story: func(w *world) { w.lead(w.start(), "02:10") }, want: "01:00@01:00 02:00@02:00"},
		{name: "a long run puts off only the latest", work: taking(150 * time.Minute), story: func(w *world) { w.lead(w.start(), "04:10") },
			want: "01:00@01:00 03:00@03:30 04:00@04:00"},
		{name: "retries double up to five minutes", work: failing(4, broken), story: func(w *world) { w.lead(w.start(), "01:59") },
			want: "01:00@01:00 01:00@01:01 01:00@01:03 01:00@01:07 01:00@01:12"},
		{name: "the next run ends the retries", work: failing(9, broken), story: func(w *world) {
			w.use("1,5 1 * * *")
			w.lead(w.start(), "01:05")
		}, want: "01:01@01:01 01:01@01:02 01:01@01:04 01:05@01:05"},
		{name: "max_retries", work: failing(9, broken), story: func(w *world) {
			w.spec.MaxRetries = 1
			w.lead(w.start(), "01:20")
			w.lead(w.start(), "01:59")
		}, want: "01:00@01:00 01:00@01:01"},
		{name: "a named wait replaces the backoff", work: failing(1, busyFor(20*time.Minute)), story: func(w *world) { w.lead(w.start(), "02:10") },
			want: "01:00@01:00 01:00@01:20 02:00@02:00"},
		{name: "a named wait puts off later runs", work: failing(1, busyFor(150*time.Minute)), story: func(w *world) { w.lead(w.start(), "04:10") },
			want: "01:00@01:00 03:00@03:30 04:00@04:00"},
		{name: "a terminal failure", work: failing(1, control.Terminal(broken)), story: func(w *world) { w.lead(w.start(), "02:10") },
			want: "01:00@01:00 02:00@02:00"},

		{name: "missed runs stay missed", story: downUntil("04:20"), want: "01:00@01:00 05:00@05:00"},
		{name: "missed runs are caught up once", catchUp: math.MaxInt64, story: downUntil("04:20"), want: "01:00@01:00 04:00@04:20 05:00@05:00"},
		{name: "within the window", catchUp: 30 * time.Minute, story: downUntil("04:20"), want: "01:00@01:00 04:00@04:20 05:00@05:00"},
		{name: "beyond the window", catchUp: 30 * time.Minute, story: downUntil("04:35"), want: "01:00@01:00 05:00@05:00"},
		{name: "a new schedule has missed nothing, and then it can", catchUp: math.MaxInt64, story: func(w *world) {
			waitUntil("01:20")
			w.lead(w.start(), "01:30")
			waitUntil("02:20")
			w.lead(w.start(), "02:30")
		}, want: "02:00@02:20"},
		{name: "a new line has missed nothing", catchUp: math.MaxInt64, story: func(w *world) {
			w.lead(w.start(), "01:40")
			w.use("30 * * * *")
			w.lead(w.start(), "02:40")
		}, want: "01:00@01:00 02:30@02:30"},

		{name: "a standby repeats nothing", story: func(w *world) {
			standby := w.start()
			w.lead(w.start(), "01:00")
			w.lead(standby, "02:10")
		}, want: "01:00@01:00 02:00@02:00"},
		{name: "a standby makes the run that fell into the gap", story: func(w *world) {
			standby := w.start()
			w.lead(w.start(), "00:59")
			waitUntil("01:01")
			w.lead(standby, "01:30")
		}, want: "01:00@01:01"},
		{name: "a run that was cut off is made again", work: taking(time.Hour), story: func(w *world) {
			w.lead(w.start(), "01:10")
			w.lead(w.start(), "01:20")
			w.lead(w.start(), "01:30")
		}, want: "01:00@01:00 01:00@01:10"},
		{name: "retries go on after a restart", work: failing(1, broken), story: func(w *world) {
			w.lead(w.start(), "01:00")
			waitUntil("01:10")
			w.lead(w.start(), "01:30")
		}, want: "01:00@01:00 01:00@01:10"},

		{name: "nothing runs until the record is read", story: func(w *world) {
			w.setFaults("load")
			time.AfterFunc(80*time.Minute, func() { w.setFaults() })
			w.lead(w.start(), "01:30")
		}, want: "01:00@01:20"},
		{name: "the record is written late, and the run is not repeated", story: func(w *world) {
			standby := w.start()
			w.setFaults("save")
			time.AfterFunc(80*time.Minute, func() { w.setFaults() })
			w.lead(w.start(), "01:30")
			w.lead(standby, "01:40")
		}, want: "01:00@01:00"},
		{name: "a record from the future stops nothing", story: func(w *world) {
			w.record = periodic.Record{Cron: w.spec.Cron.String(), Settled: time.Now().AddDate(1, 0, 0)}
			w.lead(w.start(), "01:10")
		}, want: "01:00@01:00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := &world{t: t, work: c.work, spec: periodic.Spec{Backoff: time.Minute, MaxRetries: -1, CatchUp: c.catchUp}}
				w.use("@hourly")
				c.story(w)
				if got := strings.Join(w.called, " "); got != c.want {
					t.Errorf("got  %s\nwant %s", got, c.want)
				}
			})
		})
	}
}
