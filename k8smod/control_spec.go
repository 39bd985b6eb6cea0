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

	"kite/internal/engine/control"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/runtime"
)

const maxWorkers = 1000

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

var controlKeywords = []runtime.Param{
	oneOrTwoArguments.Opt("reconcile"), oneArgument.Opt("on_create"), runtime.Func("fn(old, new)", 2).Opt("on_update"), oneArgument.Opt("on_delete"),
	oneArgument.Opt("finalize"), finalizerType.Opt("finalizer"), runtime.Bool.Opt("finalize_on_release"),

	scopesType.Opt("namespace"), labelsType.Opt("labels"), fieldsType.Opt("field_selector"), oneOrTwoArguments.Opt("predicate"),
	runtime.Bool.Default("generation_changed", starlark.True), eachString(checkFieldPath).Opt("watch_fields"),
	eachString(checkKind).Opt("watch_owned"), relatedType.Opt("watch_related"),

	runtime.Duration.Opt("poll"), runtime.Duration.Opt("resync"), runtime.Duration.Opt("debounce"),
	runtime.IntRange(1, maxWorkers).Default("workers", starlark.MakeInt(1)),
	positiveDuration.Default("timeout", starlark.String("60s")), positiveDuration.Default("backoff", starlark.String("5s")),
	runtime.IntRange(0, 1<<30).Opt("max_retries"),

	runtime.Bool.Opt("adopt"), fieldManagerParam,

	runtime.Text("string", control.CheckName).Opt("name"), runtime.Bool.Default("block", starlark.True), runtime.IntRange(0, 65535).Opt("health_port"),
	runtime.Bool.Opt("leader_election"), leaseNameType.Opt("leader_election_id"), namespaceType.Opt("leader_election_namespace"),
	runtime.String.Opt("identity"), runtime.String.Opt("leader_election_identity"),
}

func checkFieldPath(path string) error {
	if slices.Contains(fieldPath(path), "") || strings.ContainsAny(path, "[] ") {
		return fmt.Errorf(`%q is not a path such as "status.phase" or "metadata.labels.example.com/team"`, path)
	}
	return nil
}

// fieldPath splits a path at its dots, except those in the key of a label or annotation.
func fieldPath(path string) rawjson.Path {
	if strings.HasPrefix(path, "metadata.labels.") || strings.HasPrefix(path, "metadata.annotations.") {
		return strings.SplitN(path, ".", 3)
	}
	return strings.Split(path, ".")
}

// readSelection reads kind, namespace, labels and field_selector.
func readSelection(c *runtime.Call, defaultNamespaces []string) control.Selection {
	namespaces := slices.DeleteFunc(c.Strings("namespace"), func(name string) bool { return name == "" })
	if len(namespaces) == 0 {
		namespaces = defaultNamespaces
	} else if slices.Contains(namespaces, allNamespaces) {
		namespaces = nil
	}
	return control.Selection{Kind: c.String("kind"), Namespaces: namespaces, Labels: c.String("labels"), Fields: c.String("field_selector")}
}

// checkControl finds the mistakes that involve more than one keyword's type.
func checkControl(c *runtime.Call) error {
	if !slices.ContainsFunc([]string{"reconcile", "on_create", "on_update", "on_delete", "finalize"}, c.Has) {
		return errors.New("needs a handler: reconcile, on_create, on_update, on_delete or finalize")
	}
	if c.Bool("finalize_on_release") && !c.Has("finalize") {
		return errors.New("finalize_on_release needs finalize")
	}
	if items, isList := sequence(c.Value("namespace")); isList && (len(items) == 0 || slices.Contains(c.Strings("namespace"), "")) {
		return errors.New(`namespace: the list is empty or has an empty name; write "*" to watch all namespaces`)
	}
	return nil
}

// readSpec must follow a successful AddWorkers.
func (k *K8s) readSpec(c *runtime.Call, client *kube.Client) (spec control.Spec, err error) {
	var namespaces []string
	if !k.options.AllNamespaces {
		namespaces = []string{client.Namespace}
	}
	scriptName := control.NameFrom(c.Host().Program().Files[0].Name())
	spec = control.Spec{
		Name: cmp.Or(c.String("name"), scriptName), Selection: readSelection(c, namespaces), Handlers: readHandlers(c),
		Workers: c.Int("workers"), Poll: c.Duration("poll"), Resync: c.Duration("resync"), Debounce: c.Duration("debounce"),
		Backoff: c.Duration("backoff"), MaxRetries: -1, Owned: c.Strings("watch_owned"),
		Finalizer: c.String("finalizer"), FinalizeOnRelease: c.Bool("finalize_on_release"),
		Adopt: c.Bool("adopt"), FieldManager: cmp.Or(c.String("field_manager"), kube.DefaultManager),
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
		spec.WatchFields = append(spec.WatchFields, fieldPath(path))
	}
	if spec.Related, err = readRelated(c, spec.Namespaces); err == nil && c.Bool("leader_election") {
		spec.Lease, err = k.readLease(c, spec, client.Namespace)
	}
	return spec, err
}

// readLease takes what the call leaves out from the script's first Lease, since all its controllers share one.
func (k *K8s) readLease(c *runtime.Call, spec control.Spec, namespace string) (*control.Lease, error) {
	defaults := k.lease
	if defaults == nil {
		host, err := os.Hostname()
		if err != nil {
			return nil, err
		}
		if len(spec.Namespaces) == 1 {
			namespace = spec.Namespaces[0]
		}
		defaults = &control.Lease{Key: kube.Key{Namespace: namespace, Name: spec.Name}, Identity: fmt.Sprintf("%s_%d", host, os.Getpid())}
	}
	lease := &control.Lease{
		Key:      kube.Key{Namespace: cmp.Or(c.String("leader_election_namespace"), defaults.Namespace), Name: cmp.Or(c.String("leader_election_id"), defaults.Name)},
		Identity: cmp.Or(c.String("identity"), c.String("leader_election_identity"), defaults.Identity),
	}
	k.lease = cmp.Or(k.lease, lease)
	return lease, nil
}
