package k8smod

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"k8s.io/apimachinery/pkg/util/validation"

	"kite/internal/base/trim"
	"kite/internal/engine/control"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/runtime"
)

const (
	maxWorkers = 1000
	// maxShards bounds the Leases that are renewed each second, and the watches that one replica opens.
	maxShards = 64
)

var (
	oneOrTwoArguments = runtime.Func("fn(obj) or fn(event, obj)", 1, 2)
	oneArgument       = runtime.Func("fn(obj)", 1)
	positiveDuration  = &runtime.Type{Name: runtime.Duration.Name, Check: func(v starlark.Value) error {
		d, err := runtime.AsDuration(v)
		if err == nil && d == 0 {
			return errors.New("must be longer than zero")
		}
		return err
	}}
	leaseNameType = runtime.Text("string", func(name string) error {
		if name == "" {
			return nil
		}
		return invalid(name, "a Lease's name", validation.IsDNS1123Subdomain(name))
	})
)

var pruneLimitType = &runtime.Type{Name: `int | "N%"`, Check: func(v starlark.Value) error {
	_, err := readPruneLimit(v)
	return err
}}

func readPruneLimit(v starlark.Value) (control.PruneLimit, error) {
	if text, ok := v.(starlark.String); ok {
		return control.ParsePercent(string(text))
	}
	if err := runtime.IntRange(0, 1<<30).Check(v); err != nil {
		return control.PruneLimit{}, fmt.Errorf(`%w, or a share such as "20%%"`, err)
	}
	count, err := starlark.AsInt32(v)
	return control.PruneLimit{Count: count}, err
}

var controlKeywords = append([]runtime.Param{
	oneOrTwoArguments.Opt("reconcile"), oneArgument.Opt("on_create"), runtime.Func("fn(old, new)", 2).Opt("on_update"), oneArgument.Opt("on_delete"),
	oneArgument.Opt("finalize"), finalizerType.Opt("finalizer"), runtime.Bool.Opt("finalize_on_release"),
	runtime.Strings.Opt("release_from"),

	scopesType.Opt("namespace"), labelsType.Opt("namespace_labels"),
	labelsType.Opt("labels"), fieldsType.Opt("field_selector"), oneOrTwoArguments.Opt("predicate"),
	runtime.Bool.Default("generation_changed", starlark.True), eachString(checkFieldPath).Opt("watch_fields"),
	kindsType.Opt("watch_owned"), relatedType.Opt("watch_related"),

	runtime.Duration.Opt("poll"), runtime.Duration.Opt("resync"), runtime.Duration.Opt("debounce"),
	runtime.IntRange(1, maxWorkers).Default("workers", starlark.MakeInt(1)),
	positiveDuration.Default("timeout", starlark.String("60s")), positiveDuration.Default("backoff", starlark.String("5s")),
	runtime.IntRange(0, 1<<30).Opt("max_retries"),

	runtime.Bool.Opt("adopt"), fieldManagerParam, runtime.Bool.Opt("children_anywhere"), pruneLimitType.Opt("prune_limit"),
	eachString(control.CheckName).Opt("replaces"),

	runtime.Text("string", control.CheckName).Opt("name"), runtime.Bool.Default("block", starlark.True), runtime.IntRange(0, 65535).Opt("health_port"),
	runtime.Bool.Opt("leader_election"), runtime.IntRange(1, maxShards).Opt("shards"),
}, leaseKeywords...)

// leaseKeywords are those that [readLease] reads.
var leaseKeywords = []runtime.Param{
	leaseNameType.Opt("leader_election_id"), namespaceType.Opt("leader_election_namespace"),
	runtime.String.Opt("identity"), runtime.String.Opt("leader_election_identity"),
}

func checkFieldPath(path string) error {
	if slices.Contains(FieldPath(path), "") || strings.ContainsAny(path, "[] ") {
		return fmt.Errorf(`%q is not a path such as "status.phase" or "metadata.labels.example.com/team"`, path)
	}
	return nil
}

// FieldPath splits a path at its dots, except those in the key of a label or annotation.
func FieldPath(path string) rawjson.Path {
	if strings.HasPrefix(path, "metadata.labels.") || strings.HasPrefix(path, "metadata.annotations.") {
		return strings.SplitN(path, ".", 3)
	}
	return strings.Split(path, ".")
}

func namespacesIn(c *runtime.Call) []string {
	return slices.DeleteFunc(c.Strings("namespace"), func(name string) bool { return name == "" })
}

// readSelection reads kind, namespace, labels and field_selector.
func readSelection(c *runtime.Call, defaultNamespaces []string) control.Selection {
	namespaces := namespacesIn(c)
	if len(namespaces) == 0 {
		namespaces = defaultNamespaces
	} else if slices.Contains(namespaces, allNamespaces) {
		namespaces = nil
	}
	return control.Selection{Kind: c.String("kind"), Namespaces: namespaces, Labels: c.String("labels"), Fields: c.String("field_selector")}
}

// A ControlFunction is a parameter of k8s.control that takes a function.
type ControlFunction struct {
	Param string
	// Handles is false for a function that only chooses objects.
	Handles bool
	// GetsOld says that the first of two arguments is an object, and not an event.
	GetsOld bool
	// CarriedOut says that kite carries out the children and the status that it returns.
	CarriedOut bool
	Finalizes  bool
}

// ControlFunctions lists the functions that get the objects of a controller's kind.
func ControlFunctions() []ControlFunction {
	return []ControlFunction{
		{Param: "reconcile", Handles: true, CarriedOut: true},
		{Param: "on_create", Handles: true, CarriedOut: true},
		{Param: "on_update", Handles: true, CarriedOut: true, GetsOld: true},
		{Param: "on_delete", Handles: true},
		{Param: "finalize", Handles: true, Finalizes: true},
		{Param: "predicate"},
	}
}

// checkControl finds the mistakes that involve more than one keyword's type.
func checkControl(c *runtime.Call) error {
	if !slices.ContainsFunc(ControlFunctions(), func(f ControlFunction) bool { return f.Handles && c.Has(f.Param) }) {
		return errors.New("needs a handler: reconcile, on_create, on_update, on_delete or finalize")
	}
	if c.Has("shards") && c.Value("leader_election") == starlark.False {
		return errors.New("shards needs Leases, so leader_election cannot be False")
	}
	if c.Bool("finalize_on_release") && !c.Has("finalize") && !c.Has("children_anywhere") {
		return errors.New("finalize_on_release needs finalize or children_anywhere")
	}
	if items, isList := sequence(c.Value("namespace")); isList && (len(items) == 0 || slices.Contains(c.Strings("namespace"), "")) {
		return errors.New(`namespace: the list is empty or has an empty name; write "*" to watch all namespaces`)
	}
	return nil
}

// ControlDefaults stand in for the arguments that a call of k8s.control leaves out.
type ControlDefaults struct {
	// Script is the stem of the script's file.
	Script string
	// Namespace is the client's. Without AllNamespaces, it is the one that is watched.
	Namespace     string
	AllNamespaces bool
	// Identity is the process's name in a Lease.
	Identity string
	// Lease is that of the script's first elected controller, if there is one yet. All share it.
	Lease *control.Lease
}

// A Control is what a call of k8s.control asks for.
type Control struct {
	// Spec lacks its handlers and map functions, since only a running script can bind them.
	Spec control.Spec
	// Maps holds the map function of each of Spec.Related.
	Maps []starlark.Callable
}

// ReadControl reads the arguments of k8s.control, for a run and for an analysis alike. It has no effects.
func ReadControl(c *runtime.Call, defaults ControlDefaults) (Control, error) {
	var namespaces []string
	if !defaults.AllNamespaces {
		namespaces = []string{defaults.Namespace}
	}
	spec := control.Spec{
		Name: cmp.Or(c.String("name"), control.NameFrom(defaults.Script)), Selection: readSelection(c, namespaces),
		Workers: c.Int("workers"), Poll: c.Duration("poll"), Resync: c.Duration("resync"), Debounce: c.Duration("debounce"),
		Backoff: c.Duration("backoff"), MaxRetries: -1, Owned: c.Strings("watch_owned"),
		Finalizer: c.String("finalizer"), FinalizeOnRelease: c.Bool("finalize_on_release"),
		Adopt: c.Bool("adopt"), FieldManager: cmp.Or(c.String("field_manager"), kube.DefaultManager),
		ChildrenAnywhere: c.Bool("children_anywhere"), ReleaseFrom: c.Strings("release_from"), Replaces: c.Strings("replaces"),
	}
	spec.NamespaceLabels = c.String("namespace_labels")
	if slices.Contains(spec.Replaces, spec.Name) {
		return Control{}, fmt.Errorf("replaces: %q is this controller's own name", spec.Name)
	}
	if c.Has("prune_limit") {
		limit, _ := readPruneLimit(c.Value("prune_limit")) // its type has checked it
		spec.PruneLimit = &limit
	}
	if c.Has("max_retries") {
		spec.MaxRetries = c.Int("max_retries")
	}
	if !c.Bool("generation_changed") {
		spec.Generation = control.FilterNone
	} else if c.Has("generation_changed") {
		spec.Generation = control.FilterAll
	}
	for _, path := range c.Strings("watch_fields") {
		spec.WatchFields = append(spec.WatchFields, FieldPath(path))
	}
	if spec.Sharded = c.Has("shards"); spec.Sharded || c.Bool("leader_election") {
		spec.Lease = readLease(c, spec, defaults)
	}
	if spec.Sharded {
		spec.Lease.Shards = c.Int("shards")
	}
	entries, err := RelatedEntries(c.Value("watch_related"))
	var maps []starlark.Callable
	for _, entry := range entries {
		related := control.Related{Selection: readSelection(entry, spec.Namespaces)}
		if len(namespacesIn(entry)) == 0 {
			related.NamespaceLabels = spec.NamespaceLabels
		}
		spec.Related = append(spec.Related, related)
		maps = append(maps, mapFunction(entry))
	}
	return Control{spec, maps}, err
}

func readLease(c *runtime.Call, spec control.Spec, defaults ControlDefaults) *control.Lease {
	lease := control.Lease{Key: kube.Key{Namespace: defaults.Namespace, Name: spec.Name}, Identity: defaults.Identity}
	if defaults.Lease != nil {
		lease = *defaults.Lease
	} else if len(spec.Namespaces) == 1 {
		lease.Namespace = spec.Namespaces[0]
	}
	lease.Namespace = cmp.Or(c.String("leader_election_namespace"), lease.Namespace)
	lease.Name = cmp.Or(c.String("leader_election_id"), lease.Name)
	lease.Identity = cmp.Or(c.String("identity"), c.String("leader_election_identity"), lease.Identity)
	return &lease
}

func (k *K8s) defaults(c *runtime.Call, client *kube.Client) (ControlDefaults, error) {
	host, err := os.Hostname()
	return ControlDefaults{
		Script: c.Host().Program().Files[0].Name(), Namespace: client.Namespace, AllNamespaces: k.options.AllNamespaces,
		Identity: fmt.Sprintf("%s_%d", host, os.Getpid()), Lease: k.lease,
	}, err
}

// bindSpec returns the spec that the engine runs. It must follow a successful AddWorkers.
func (k *K8s) bindSpec(c *runtime.Call, client *kube.Client) (control.Spec, error) {
	defaults, err := k.defaults(c, client)
	if err != nil {
		return control.Spec{}, err
	}
	read, err := ReadControl(c, defaults)
	if err != nil {
		return control.Spec{}, err
	}
	spec := read.Spec
	spec.Handlers = readHandlers(c)
	at := c.Position()
	spec.Reads = func(res *kube.Resource) *trim.Fields { return k.keep(client, at, res) }
	for i, fn := range read.Maps {
		spec.Related[i].Map = mapperOf(c.Callback(fn, c.Duration("timeout")))
	}
	k.lease = cmp.Or(k.lease, spec.Lease)
	return spec, nil
}
