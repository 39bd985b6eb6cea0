package run

import (
	"context"
	"errors"
	"slices"
	"sync"

	"go.starlark.net/starlark"

	"kite/internal/base/filewatch"
	"kite/k8smod"
	"kite/runtime"
)

// A reloader is the state of [Runner.Watch].
type reloader struct {
	*Runner
	path  string
	files filewatch.Set

	current *attempt // nil if nothing runs
	// fallback is the latest version that ran its controllers until it was replaced.
	fallback *revision
}

// A revision is a script and its variables as they were at one moment.
type revision struct {
	program *runtime.Program
	options runtime.Options
}

// An attempt is one run of a revision.
type attempt struct {
	*revision
	host *runtime.Host
	stop context.CancelCauseFunc
	done chan error
}

var errReloading = errors.New("stopped to reload")

// Watch runs a script again whenever its files change. It returns only when it is
// stopped, or if the script is unreadable from the start.
func (r *Runner) Watch(path string) error {
	w := &reloader{Runner: r, path: path}
	return r.supervise(stopSignals, w.watch)
}

func (w *reloader) watch(ctx context.Context) error {
	w.files.Add(w.config.VarFiles...)
	first, err := w.read(ctx)
	if _, unreadable := errors.AsType[*runtime.UnreadableError](err); unreadable {
		return err
	}
	w.replace(ctx, first, err)

	changes := make(chan string)
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() {
		for ctx.Err() == nil {
			select {
			case changes <- w.files.Wait(ctx):
			case <-ctx.Done():
			}
		}
	})
	for ctx.Err() == nil {
		var done chan error
		if w.current != nil {
			done = w.current.done
		}
		select {
		case <-ctx.Done():
		case err := <-done:
			if ctx.Err() != nil {
				return err
			}
			w.ended(ctx, err)
		case changed := <-changes:
			if ctx.Err() == nil {
				w.log.Info("reloading", "changed", changed)
				next, err := w.read(ctx)
				w.replace(ctx, next, err)
			}
		}
	}
	if w.current == nil {
		return nil
	}
	return <-w.current.done
}

// read returns the files as they are now, with every check that has no effects.
func (w *reloader) read(ctx context.Context) (*revision, error) {
	modules, release := Modules(k8smod.Options{}, w.config.Extra)
	defer release()
	program, err := File(w.path)(modules)
	// A file that was not yet watched may have changed since it was read.
	for program != nil && w.files.Add(pathsOf(program)...) {
		program, err = File(w.path)(modules)
	}
	if err != nil {
		return nil, err
	}
	options, err := w.hostOptions()
	if err != nil {
		return nil, err
	}
	if err := w.refuseIfStrict(ctx, program, options.Vars); err != nil {
		return nil, err
	}
	options.OnOpen = func(path string) { w.files.Add(path) }
	// A host checks the types of the variables before it runs anything.
	probe := runtime.NewHost(program, runtime.Options{Vars: options.Vars})
	return &revision{program, options}, probe.RunWith(context.Background(), func(*starlark.Thread) error { return nil })
}

func pathsOf(program *runtime.Program) []string {
	paths := slices.Clone(program.Missing)
	for _, file := range program.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

// replace stops what runs and starts next, unless next is broken.
func (w *reloader) replace(ctx context.Context, next *revision, broken error) {
	switch {
	case broken != nil && w.current != nil:
		w.Report(broken)
		w.log.Warn("the last good version keeps running")
		return
	case broken != nil:
		w.Report(broken)
		w.log.Info("waiting for a change")
		return
	case w.current != nil:
		// The two cannot overlap: they share ports, a Lease and the objects.
		w.current.stop(errReloading)
		for _, failure := range runtime.Failures(<-w.current.done) {
			if !errors.Is(failure, errReloading) {
				w.Report(failure)
			}
		}
		if w.current.host.Serving() {
			w.fallback = w.current.revision
		}
	}
	w.start(ctx, next)
}

func (w *reloader) start(ctx context.Context, version *revision) {
	check, cluster := w.newSideCheck()
	reads := &readings{Runner: w.Runner}
	reads.offerTo(&cluster)
	modules, release := Modules(cluster, w.config.Extra)
	ctx, stop := context.WithCancelCause(ctx)
	run := &attempt{version, runtime.NewHost(version.program.With(modules), version.options), stop, make(chan error, 1)}
	w.current, reads.host = run, run.host
	go func() {
		err := w.runHost(ctx, run.host, check)
		stop(nil)
		release()
		run.done <- err
	}()
}

// ended deals with a run that ended by itself.
func (w *reloader) ended(ctx context.Context, err error) {
	w.Report(err)
	version := w.current.revision
	w.current = nil
	if ExitCode(err) == 0 {
		w.fallback = nil
	}
	if w.fallback == nil || w.fallback == version {
		w.log.Info("the script has ended; waiting for a change")
		return
	}
	w.log.Warn("going back to the last good version")
	w.start(ctx, w.fallback)
}
