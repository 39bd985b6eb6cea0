package analysis

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/k8smod"
	"kite/runtime"
)

// A topLevel runs a script's top level and main() with no effect outside the process.
type topLevel struct {
	program *runtime.Program
	options Options
	// inference is told of each request. Without one, the run only collects.
	inference *inference
	note      func(format string, args ...any)
	// trial, if set, begins after the run, whose calls all have real values.
	trial *trial

	printed strings.Builder
	opened  []string
	// crds are those that the script applies, and builtCRDs those that it only may.
	crds, builtCRDs []string

	// unsure says that the script has used a value that will be another in the Pod,
	// so it may take other paths there. stoodIn says that this was a [flow.StandIn].
	unsure, stoodIn bool
	pauses          int
	// dropped holds the places of the calls whose result is not used.
	dropped map[string]bool
}

const (
	runLimit = 30 * time.Second
	// maxPauses is where a script that sleeps counts as looping for ever.
	maxPauses = 100
)

var errEndless = errors.New("the script loops")

func (r *topLevel) run(ctx context.Context) error {
	// The Pod will not have this machine's environment.
	vars, err := runtime.NewVars(r.options.Vars, r.options.VarFiles, nil)
	if err != nil {
		return err
	}
	return r.runWith(ctx, vars)
}

func (r *topLevel) runWith(ctx context.Context, vars *runtime.Vars) error {
	options := runtime.Options{
		Vars: vars, Permissions: r.options.Permissions, Stdout: &r.printed, Stderr: io.Discard, Log: r.options.Log,
		Intercept: r.intercept, OnOpen: func(path string) { r.opened = append(r.opened, path) },
	}
	if r.inference == nil {
		options.Log, r.note = nil, ignoreNotes
	}
	r.dropped = DroppedResults(r.program)
	ctx, cancel := context.WithTimeoutCause(ctx, runLimit, fmt.Errorf("the script's top level did not end within %s", runLimit))
	defer cancel()
	host := runtime.NewHost(r.program, options)
	err := host.RunWith(ctx, func(thread *starlark.Thread) error {
		globals, err := host.Exec(thread)
		if err == nil {
			err = host.CallMain(thread, globals)
		}
		if exit, ok := errors.AsType[*runtime.Exit](err); ok && exit.Code == 0 || errors.Is(err, errEndless) {
			err = nil
		}
		if err == nil && r.inference != nil {
			r.inference.trial = r.trial
			err = r.inference.followCallbacks(thread, r.unsure || r.trial != nil)
		}
		return err
	})
	if _, exits := errors.AsType[*runtime.Exit](err); exits {
		err = fmt.Errorf("the script ends with %v", err)
	}
	if err != nil && r.stoodIn {
		return errors.Join(err, errors.New("the generator runs the top level with stand-ins for what comes from the cluster or the network; move the code that needs real values into a handler"))
	}
	return err
}

// DroppedResults returns the calls whose result is not used, by the position of their opening bracket as text.
func DroppedResults(program *runtime.Program) map[string]bool {
	dropped := map[string]bool{}
	for _, file := range program.Files {
		if file.Syntax == nil {
			continue
		}
		syntax.Walk(file.Syntax, func(n syntax.Node) bool {
			if statement, ok := n.(*syntax.ExprStmt); ok {
				if call, ok := statement.X.(*syntax.CallExpr); ok {
					dropped[call.Lparen.String()] = true
				}
			}
			return true
		})
	}
	return dropped
}

// callerOf returns the place in the script that led to a call.
func callerOf(c *runtime.Call) syntax.Position {
	for _, frame := range slices.Backward(c.Thread.CallStack()) {
		if frame.Pos.Line > 0 {
			return frame.Pos
		}
	}
	return syntax.Position{}
}

func placeOf(pos syntax.Position) string { return fmt.Sprintf("%s:%d", pos.Filename(), pos.Line) }

// intercept runs a builtin only if its declared effect allows that.
func (r *topLevel) intercept(c *runtime.Call) (starlark.Value, error) {
	b := c.Builtin
	call := recorded{name: strings.Replace(c.Thread.CallFrame(0).Name, "try_", "", 1), pos: callerOf(c), call: c}
	switch b.Effect {
	case runtime.Pure, runtime.Local, runtime.ReadsVariable, runtime.MakesPath:
		result, err := r.keepingTemplates(c, b.Run)
		if err == nil && strings.HasSuffix(b.Returns.Kind, "/"+crdKind) {
			built, _ := k8smod.Manifests(result) // a constructor gives a manifest
			r.builtCRDs = append(r.builtCRDs, built...)
		}
		return result, err
	case runtime.Varies:
		r.unsure = true
		return b.Run(c)
	case runtime.ReadsFile, runtime.OpensFile:
		return r.keepingTemplates(c, r.readFiles)
	case runtime.Sleeps:
		return nil, r.pause()
	case runtime.ReadsEnv:
		name, fallback := b.Params[0].Name, b.Params[1].Name
		r.note("%s: the Pod's environment has no %s, so its default counts; use var_str and --var for a setting",
			placeOf(call.pos), c.String(name))
		return c.Value(fallback), nil
	case runtime.ChangesEnv:
		return nil, errors.New("the generator cannot follow changes to the environment; keep the value in a variable")
	case runtime.DescribesHost:
		r.unsure = true
		return starlark.String(flow.Hole), nil
	case runtime.StartsController, runtime.StartsWebhook, runtime.StartsSchedule, runtime.StartsReceiver:
		return r.start(call)
	case runtime.MakesClient:
		return instance{class: b.Returns.Class}, nil
	case runtime.StopsService:
		if handle, ok := c.Receiver.(instance); ok && handle.service != nil {
			handle.service.ended = true
		}
		return nil, nil
	}
	return r.record(call)
}

func (r *topLevel) standIn(pos syntax.Position) starlark.Value {
	if !r.dropped[pos.String()] {
		r.unsure, r.stoodIn = true, true
	}
	return flow.StandIn{}
}

func (r *topLevel) pause() error {
	if r.pauses++; r.pauses < maxPauses {
		return nil
	}
	r.unsure = true
	return errEndless
}

func (r *topLevel) start(call recorded) (_ starlark.Value, err error) {
	handle := instance{class: call.call.Builtin.Returns.Class}
	if r.inference != nil {
		handle.service, err = r.inference.start(call, r.unsure)
	}
	return handle, err
}

// record takes the place of a call that must not be made, and returns what stands for its result.
func (r *topLevel) record(call recorded) (starlark.Value, error) {
	c, returns := call.call, call.call.Builtin.Returns
	switch {
	case returns.Form == runtime.Connection:
		foreign := c.String("context") != "" || c.String("kubeconfig") != "" || c.Has("kubeconfig_data")
		return instance{class: returns.Class, client: client{c.String("namespace"), foreign}}, nil
	case returns.Form == runtime.DefaultNamespace && c.Receiver == nil:
		return starlark.String(r.options.defaultNamespace()), nil
	case returns.Form == runtime.Stored && c.Receiver == nil:
		manifests, err := k8smod.Manifests(c.Value(returns.Param))
		if err != nil && !r.unsure {
			return nil, err
		}
		r.crds = append(r.crds, slices.DeleteFunc(manifests, func(json string) bool { return !isCRD(json) })...)
	}
	if r.inference != nil {
		if err := r.inference.record(call); err != nil {
			return nil, err
		}
	}
	return r.standIn(call.pos), nil
}

// readFiles lets a call read from the script's side. An absolute path means a file of the Pod.
func (r *topLevel) readFiles(c *runtime.Call) (starlark.Value, error) {
	path := c.Receiver
	if path == nil {
		path = c.Value(c.Builtin.Params[0].Name)
	}
	if text := runtime.Display(path); filepath.IsAbs(text) {
		r.note("%s is not bundled, since its path is absolute; mount it into the Pod", text)
		if err := c.Require(runtime.Files); err != nil {
			return nil, err
		}
		if c.Builtin.Returns.Form == runtime.PlainText {
			r.unsure, r.stoodIn = true, true
			return starlark.String(flow.Hole), nil
		}
		return r.standIn(callerOf(c)), nil
	}
	result, err := c.Builtin.Run(c)
	if c.Builtin.Effect == runtime.OpensFile {
		// Only its methods would open it.
		r.opened = append(r.opened, c.Host().Path(runtime.Display(path)))
	}
	if listed, ok := result.(*starlark.List); ok {
		for path := range listed.Elements() {
			r.opened = append(r.opened, c.Host().Path(runtime.Display(path)))
		}
	}
	return result, err
}

// readable returns the files that the script asked for and may read. One that it
// is refused here must not reach the cluster.
func (r *topLevel) readable() ([]string, error) {
	if r.options.Permissions&runtime.Files != 0 {
		return r.opened, nil
	}
	root, err := os.OpenRoot(r.program.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	return slices.DeleteFunc(r.opened, func(path string) bool {
		relative, _ := filepath.Rel(r.program.Dir, path)
		_, err := root.Stat(relative)
		return err != nil || r.options.Permissions&runtime.OwnFiles == 0
	}), nil
}

// keepingTemplates makes a call. If that gives a template, it keeps the text, which shows the kinds that it renders.
func (r *topLevel) keepingTemplates(c *runtime.Call, run func(*runtime.Call) (starlark.Value, error)) (starlark.Value, error) {
	result, err := run(c)
	if c.Builtin.Returns.Form != runtime.TemplateOf || err != nil || r.inference == nil {
		return result, err
	}
	text := runtime.Display(c.Value(c.Builtin.Returns.Param))
	if c.Builtin.Effect == runtime.OpensFile && !filepath.IsAbs(text) {
		text, _ = c.ReadText(text) // rendering reports a failure
	}
	r.inference.templates[flow.Const{Value: result}] = text
	return result, nil
}
