package generator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/base/input"
	"kite/internal/engine/control"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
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

// An Analysis is what a script needs in order to run in a cluster.
type Analysis struct {
	// Name is the script's default controller name.
	Name        string
	Controllers []Controller
	// Servers are the script's other calls that listen on a port.
	Servers []Server
	Rules   []Rule
	// CRDs holds JSON, in order of name.
	CRDs   []string
	Bundle *Bundle
	// Notes tell of assumptions that the user should check.
	Notes []string

	options Options
}

// A Controller is one call of k8s.control.
type Controller struct {
	// Place is the call's file and line.
	Place      string
	HealthPort int
	Elected    bool
	// FixedIdentity says that every replica would hold the Lease under the same name.
	FixedIdentity bool
}

// A Server is a call of a builtin, other than k8s.control, that listens on a port.
type Server struct {
	// Name is the builtin's, and Place the call's file and line.
	Name, Place string
	// Call serves for reading the arguments.
	Call *runtime.Call
}

// Analyze finds what a program needs. Whatever it cannot know is an error of type
// [runtime.Problems] that names the line and the remedy.
func Analyze(ctx context.Context, program *runtime.Program, options Options) (*Analysis, error) {
	if err := program.Check(); err != nil {
		return nil, err
	}
	crds, err := findCRDs(ctx, program, options)
	if err != nil {
		return nil, err
	}
	a := &Analysis{Name: control.NameFrom(program.Files[0].Name()), CRDs: crds, options: options}
	in := newInference(program, options, newResolver(crds, options.Cluster, a.note), a.note)
	run := &dryRun{program: program, options: options, inference: in, note: a.note}
	if err := run.run(ctx); err != nil {
		return nil, err
	}
	if a.Rules, err = in.rules(); err != nil {
		return nil, err
	}
	for _, c := range in.controllers {
		a.Controllers = append(a.Controllers, c.Controller)
	}
	a.Servers = run.servers
	files, err := run.readable()
	if err != nil {
		return nil, err
	}
	a.Bundle, err = newBundle(program, files, options.VarFiles)
	return a, err
}

func (a *Analysis) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(a.Notes, text) {
		a.Notes = append(a.Notes, text)
	}
}

// Explain returns each rule with the lines that need it.
func (a *Analysis) Explain() string {
	var text strings.Builder
	for _, rule := range a.Rules {
		fmt.Fprintf(&text, "%s\n    %s\n", rule, strings.Join(rule.Reasons, "\n    "))
	}
	return text.String()
}

// findCRDs returns those of the resource files and those that the program applies.
// They must be known before any kind is looked up, so this takes a run of its own.
func findCRDs(ctx context.Context, program *runtime.Program, options Options) ([]string, error) {
	var all []string
	for _, path := range options.Resources {
		found, err := readCRDs(ctx, path, options)
		if err == nil && len(found) == 0 {
			err = errors.New(path + " gives no CustomResourceDefinition")
		}
		if err != nil {
			return nil, fmt.Errorf("--resource: %w", err)
		}
		all = append(all, found...)
	}
	run := &dryRun{program: program, options: options}
	if err := run.run(ctx); err != nil {
		return nil, err
	}
	byName := map[string]string{}
	for _, crd := range append(all, run.crds...) {
		// kubectl get adds what only the server may write.
		for _, field := range []string{"status", "metadata.resourceVersion", "metadata.uid", "metadata.creationTimestamp", "metadata.generation", "metadata.managedFields"} {
			crd = rawjson.Delete(crd, field)
		}
		byName[gjson.Get(crd, "metadata.name").Str] = crd
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b string) int {
		return cmp.Compare(gjson.Get(a, "metadata.name").Str, gjson.Get(b, "metadata.name").Str)
	}), nil
}

func readCRDs(ctx context.Context, path string, options Options) (crds []string, _ error) {
	text, err := input.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(path, ".star") {
		run := &dryRun{options: options}
		if run.program, err = runtime.Compile(path, text, options.Modules); err != nil {
			return nil, err
		}
		if err := run.run(ctx); err != nil {
			return nil, err
		}
		path, text, crds = "the output of "+path, run.printed.String(), run.crds
	}
	objects, err := input.Objects(path, text)
	if err != nil && len(crds) == 0 {
		return nil, err
	}
	for _, obj := range objects {
		if isCRD(obj.JSON) {
			crds = append(crds, obj.JSON)
		}
	}
	return crds, nil
}

func isCRD(json string) bool { return gjson.Get(json, "kind").Str == crdKind }
