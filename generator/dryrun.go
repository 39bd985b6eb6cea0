package generator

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

// A dryRun runs a script's top level and main() with no effect outside the process.
type dryRun struct {
	program *runtime.Program
	options Options
	// inference is told of each request. Without one, the run only collects.
	inference *inference
	note      func(format string, args ...any)

	printed strings.Builder
	crds    []string
	opened  []string
	servers []Server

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

func (r *dryRun) run(ctx context.Context) error {
	// The Pod will not have this machine's environment.
	vars, err := runtime.NewVars(r.options.Vars, r.options.VarFiles, nil)
	if err != nil {
		return err
	}
	options := runtime.Options{
		Vars: vars, Permissions: r.options.Permissions, Stdout: &r.printed, Stderr: io.Discard, Log: r.options.Log,
		Intercept: r.intercept, OnOpen: func(path string) { r.opened = append(r.opened, path) },
	}
	if r.inference == nil {
		options.Log, r.note = nil, func(string, ...any) {}
	}
	r.findDroppedResults()
	ctx, cancel := context.WithTimeoutCause(ctx, runLimit, fmt.Errorf("the script's top level did not end within %s", runLimit))
	defer cancel()
	host := runtime.NewHost(r.program, options)
	err = host.RunWith(ctx, func(thread *starlark.Thread) error {
		globals, err := host.Exec(thread)
		if err == nil {
			err = host.CallMain(thread, globals)
		}
		if exit, ok := errors.AsType[*runtime.Exit](err); ok && exit.Code == 0 || errors.Is(err, errEndless) {
			err = nil
		}
		if err == nil && r.inference != nil {
			err = r.inference.followCallbacks(thread, r.unsure)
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

func (r *dryRun) findDroppedResults() {
	r.dropped = map[string]bool{}
	for _, file := range r.program.Files {
		syntax.Walk(file.Syntax, func(n syntax.Node) bool {
			if statement, ok := n.(*syntax.ExprStmt); ok {
				if call, ok := statement.X.(*syntax.CallExpr); ok {
					r.dropped[call.Lparen.String()] = true
				}
			}
			return true
		})
	}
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

func (r *dryRun) intercept(c *runtime.Call) (starlark.Value, error) {
	name, pos, b := strings.Replace(c.Thread.CallFrame(0).Name, "try_", "", 1), callerOf(c), c.Builtin
	module, _, _ := strings.Cut(name, ".")
	switch {
	case module == "template" && b.Name != "render":
		return r.template(c)
	case b.Needs&runtime.OwnFiles != 0, name == "karta.definition" && c.String("path_or_dict") != "":
		return r.readFiles(c)
	case name == "k8s.config":
		return newClient(r.options.Modules, c.String("namespace"), c.String("context") != "" || c.String("kubeconfig") != ""), nil
	case name == "k8s.namespace_name":
		return starlark.String(r.options.defaultNamespace()), nil
	case name == "k8s.requires", name == "defer", name == "on_signal", len(b.Uses) > 0, b.Needs&(runtime.Cluster|runtime.Serve) != 0:
		return r.record(name, pos, c)
	case b.Needs&runtime.Net != 0, module == "http", strings.HasPrefix(name, "k8s.client."):
		return r.standIn(pos), nil
	case name == "os.env":
		r.note("%s: the Pod's environment has no %s, so its default counts; use var_str and --var for a setting", placeOf(pos), c.String("name"))
		return c.Value("default"), nil
	case name == "os.setenv":
		return nil, errors.New("the generator cannot follow changes to the environment; keep the value in a variable")
	case b.Needs&runtime.Env != 0 && name != "os.pid":
		r.unsure = true
		return starlark.String(flow.Hole), nil
	case name == "time.sleep":
		return nil, r.pause()
	case module == "random", module == "uuid", name == "os.pid", slices.Contains([]string{"time.now", "time.since", "time.until"}, name):
		r.unsure = true
	}
	return b.Run(c)
}

func (r *dryRun) standIn(pos syntax.Position) starlark.Value {
	if !r.dropped[pos.String()] {
		r.unsure, r.stoodIn = true, true
	}
	return flow.StandIn{}
}

func (r *dryRun) pause() error {
	if r.pauses++; r.pauses < maxPauses {
		return nil
	}
	r.unsure = true
	return errEndless
}

func (r *dryRun) record(name string, pos syntax.Position, c *runtime.Call) (starlark.Value, error) {
	if name == "k8s.apply" || name == "k8s.create" {
		manifests, err := k8smod.Manifests(c.Value("manifest"))
		if err != nil && !r.unsure {
			return nil, err
		}
		r.crds = append(r.crds, slices.DeleteFunc(manifests, func(json string) bool { return !isCRD(json) })...)
	}
	if c.Builtin.Needs&runtime.Serve != 0 {
		r.servers = append(r.servers, Server{name, placeOf(pos), c})
	}
	if r.inference != nil {
		if err := r.inference.record(name, pos, c, r.unsure); err != nil {
			return nil, err
		}
	}
	if name == "k8s.control" || c.Builtin.Needs&runtime.Serve != 0 {
		return flow.StandIn{}, nil
	}
	return r.standIn(pos), nil
}

// readFiles lets a call read from the script's side. An absolute path means a file of the Pod.
func (r *dryRun) readFiles(c *runtime.Call) (starlark.Value, error) {
	path := c.Receiver
	if path == nil {
		path = c.Value(c.Builtin.Params[0].Name)
	}
	if text := runtime.Display(path); filepath.IsAbs(text) {
		r.note("%s is not bundled, since its path is absolute; mount it into the Pod", text)
		if err := c.Require(runtime.Files); err != nil {
			return nil, err
		}
		if c.Builtin.Name == "read_text" {
			r.unsure, r.stoodIn = true, true
			return starlark.String(flow.Hole), nil
		}
		return r.standIn(callerOf(c)), nil
	}
	result, err := c.Builtin.Run(c)
	if c.Builtin.Name == "file" {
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
func (r *dryRun) readable() ([]string, error) {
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

// template keeps a template's text, which shows the kinds that it renders.
func (r *dryRun) template(c *runtime.Call) (starlark.Value, error) {
	run, text := c.Builtin.Run, runtime.Display(c.Value(c.Builtin.Params[0].Name))
	if c.Builtin.Name == "file" {
		run = r.readFiles
		if !filepath.IsAbs(text) {
			text, _ = c.ReadText(text) // render reports a failure
		}
	}
	template, err := run(c)
	if err == nil && r.inference != nil {
		r.inference.templates[flow.Const{Value: template}] = text
	}
	return template, err
}
