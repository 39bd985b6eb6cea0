package analysis

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/tidwall/gjson"

	"kite/internal/engine/control"
	"kite/internal/kube"
	"kite/runtime"
)

// Options say how a script will be run in the cluster.
type Options struct {
	// Modules are those that the script is compiled against.
	Modules []*runtime.Module
	// Namespace is the Pod's. WatchNamespace, if set, is passed to it as -n.
	Namespace, WatchNamespace string
	// Vars are NAME=VALUE flags, and VarFiles the paths of variable files.
	Vars, VarFiles []string
	Permissions    runtime.Permission
	// Resources are files with CRDs: YAML, or scripts that print or apply them.
	Resources []string
	// Cluster, if set, is asked about the kinds that nothing else describes.
	Cluster func() (kube.Catalog, error)
	Log     *slog.Logger
}

// A Result is what a script needs in order to run in a cluster.
type Result struct {
	// Name is the script's default controller name.
	Name        string
	Controllers []Controller
	Servers     []Server
	Receivers   []Server
	Rules       []Rule
	// CRDs holds JSON, in order of name.
	CRDs []string
	// InstalledCRDs names those that the script applies. The rules let it only read them, so it must be run with --installed-crd.
	InstalledCRDs []string
	// Files are the paths that the script reads or lists, besides those that it loads. Some may not exist.
	Files []string
	// Notes tell of assumptions that the user should check.
	Notes []string
}

// A Controller is one call of k8s.control or k8s.schedule.
type Controller struct {
	// Place is the call's file and line.
	Place      string
	HealthPort int
	Elected    bool
	// FixedIdentity says that every replica would hold the Lease under the same name.
	FixedIdentity bool
}

// A Server is one call of k8s.webhook or k8s.receiver.
type Server struct {
	// Name is the builtin's, and Place the call's file and line.
	Name, Place string
	// Call serves for reading the arguments.
	Call *runtime.Call
}

// Analyze finds what a program needs. Whatever it cannot know is an error of type
// [runtime.Problems] that names the line and the remedy.
func Analyze(ctx context.Context, program *runtime.Program, options Options) (*Result, error) {
	if err := Check(program); err != nil {
		return nil, err
	}
	crds, err := findCRDs(ctx, program, options)
	if err != nil {
		return nil, err
	}
	return analyze(ctx, program, options, crds, nil)
}

// analyze takes nil for no trial.
func analyze(ctx context.Context, program *runtime.Program, options Options, crds []string, t *trial) (_ *Result, err error) {
	result := &Result{Name: control.NameFrom(program.Files[0].Name()), CRDs: crds}
	in := newInference(program, options, newResolver(crds, options.Cluster, result.note), result.note)
	for _, crd := range crds {
		in.crds = append(in.crds, gjson.Get(crd, "metadata.name").Str)
	}
	top := &topLevel{program: program, options: options, inference: in, note: result.note, trial: t}
	if err := top.run(ctx); err != nil {
		return nil, err
	}
	if result.Rules, err = in.rules(); err != nil {
		return nil, err
	}
	for _, c := range in.controllers {
		if err := in.kinds.checkServed(c.Spec.Kind, crds); err != nil {
			return nil, runtime.Problems{{Pos: c.pos, Message: "k8s.control: " + err.Error()}}
		}
		result.Controllers = append(result.Controllers, c.Controller)
	}
	result.Servers = in.servers
	result.addTasks(in.tasks)
	result.InstalledCRDs = slices.Compact(slices.Sorted(slices.Values(in.installed)))
	if result.Files, err = top.readable(); err != nil {
		return nil, err
	}
	return result, nil
}

func (r *Result) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

func ignoreNotes(string, ...any) {}
