package control

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"kite/internal/engine/control/watches"
	"kite/internal/engine/election"
	"kite/internal/kube"
)

// Work is what a process does that belongs to no object, such as a schedule.
type Work interface {
	// Prepare returns when the work could begin at once, or when ctx ends. A standby calls it too.
	Prepare(ctx context.Context)
	// Do is called when this process may act, and works until ctx ends. What it has
	// begun runs under calls, which outlives ctx by a grace period and refuses the writes of a deposed leader.
	Do(ctx, calls context.Context)
	// Problem returns why the work cannot be done as it should, or nil.
	Problem() error
	// Report says what only the work knows.
	Report() Report
}

// A Task gives [Work] the life cycle of a controller: its Lease, its probes and its place in the reports.
type Task struct {
	name      string
	work      Work
	authority authority
	// after are the members that have to end first.
	after []member
	ended atomic.Bool
}

// AddTask registers work, under a Lease unless that is nil. The caller must go on to [Task.Run] it.
func (m *Manager) AddTask(client *kube.Client, name string, lease *Lease, work Work) (*Task, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	authority, err := m.authorityLocked(client, lease, func() string { return "the schedule " + name })
	if err != nil {
		return nil, err
	}
	t := &Task{name: name, work: work, authority: authority}
	if m.options.Once {
		// A fixed order makes a preview show what the run will do.
		t.after = m.members
	}
	m.members = append(slices.Clip(m.members), t)
	return t, nil
}

// Run blocks until the work has ended. It fails if leadership is lost.
func (t *Task) Run(ctx context.Context) error {
	defer t.ended.Store(true)
	return serveTerm(ctx, t.authority, func(ctx, calls context.Context) error {
		for _, earlier := range t.after {
			_ = watches.Poll(ctx, 100*time.Millisecond, earlier.hasEnded) // the end of ctx is met again below
		}
		t.work.Prepare(ctx)
		select {
		case <-t.authority.Won():
		case <-ctx.Done():
		}
		if ctx.Err() == nil {
			t.work.Do(ctx, kube.Supervise(calls, taskSupervisor{t.authority}))
		}
		return nil
	})
}

// Acts returns an error unless this process may act for the task whose calls run under ctx.
func Acts(calls context.Context) error {
	if s, ok := kube.SupervisorOf(calls).(taskSupervisor); ok {
		return s.authority.Problem()
	}
	return nil
}

type taskSupervisor struct{ authority authority }

func (s taskSupervisor) MayWrite(*kube.Write) error                  { return s.authority.Problem() }
func (taskSupervisor) Wrote(*kube.Write, *kube.Object, *kube.Object) {}

// Problem returns why the work is not being done now, or nil.
func (t *Task) Problem() error {
	if t.hasEnded() {
		return nil
	}
	if err := t.work.Problem(); err != nil {
		return err
	}
	return t.authority.Problem()
}

func (t *Task) unfitness() error {
	if err := t.Problem(); !errors.Is(err, election.ErrStandingBy) {
		return err
	}
	return nil
}

func (t *Task) label() string  { return t.name }
func (t *Task) hasEnded() bool { return t.ended.Load() }

func (t *Task) inspect() Report {
	report := t.work.Report()
	report.Name = t.name
	return report.withStanding(t.authority, t.Problem())
}
