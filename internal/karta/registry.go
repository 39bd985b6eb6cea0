package karta

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"kite/internal/karta/jq"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ErrNoDefinition is wrapped by Lookup when nothing describes a kind.
var ErrNoDefinition = errors.New("no Karta definition")

// Origin says where a definition comes from.
type Origin string

// The origins.
const (
	BuiltIn Origin = "built-in"
	Cluster Origin = "cluster"
)

// Entry is one definition that a Registry knows.
type Entry struct {
	Name string
	// Kind may be incomplete if Err is set.
	Kind   schema.GroupVersionKind
	Origin Origin
	// Definition is nil if Err is set.
	Definition *Definition
	// Err says that the definition is invalid, or that another has the same Kind.
	Err error
	// Skipped marks an experimental definition that Lookup ignores.
	Skipped bool
}

// Registry finds the definition of a kind: the cluster's, else the built-in
// one. Its zero value holds the catalog alone.
type Registry struct {
	// Experimental lets definitions with spec.experimental serve. Set it before first use.
	Experimental bool

	mu      sync.RWMutex
	parsed  map[string]parsedObject // by name
	entries []Entry                 // the cluster's, by name
}

type parsedObject struct {
	spec       string
	definition *Definition // incomplete if err is set
	err        error
}

// Snapshot returns a registry that keeps the definitions of this moment, for work that looks at them more than once.
func (r *Registry) Snapshot() *Registry {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return &Registry{Experimental: r.Experimental, entries: r.entries}
}

// SetCluster replaces the cluster's definitions by the given Karta objects, and
// returns the kinds for which Lookup now answers differently. An object whose
// spec and kite/ annotations are unchanged is not compiled again and changes nothing.
func (r *Registry) SetCluster(objects []string) (changed []schema.GroupVersionKind) {
	r.mu.Lock()
	defer r.mu.Unlock()
	parsed := make(map[string]parsedObject, len(objects))
	for _, object := range objects {
		name := gjson.Get(object, "metadata.name").Str
		parsed[name] = reparse(r.parsed[name], object)
	}
	old := r.entries
	r.parsed, r.entries = parsed, r.makeEntries(parsed)
	for _, entry := range slices.Concat(old, r.entries) {
		before, errBefore := lookup(old, entry.Kind)
		after, errAfter := lookup(r.entries, entry.Kind)
		if (before != after || fmt.Sprint(errBefore) != fmt.Sprint(errAfter)) && !slices.Contains(changed, entry.Kind) {
			changed = append(changed, entry.Kind)
		}
	}
	return changed
}

func reparse(previous parsedObject, object string) parsedObject {
	spec := gjson.Get(object, "spec").Raw
	for _, annotation := range ExtensionAnnotations {
		spec += "\n" + gjson.Get(object, "metadata.annotations."+annotation).Raw
	}
	if previous.definition != nil && previous.spec == spec {
		return previous
	}
	definition, err := parse(object, jq.Compile)
	if definition == nil {
		definition = &Definition{}
	}
	// An edit that breaks the root's kind must not hand its workloads to the catalog.
	if kind := definition.Kind; previous.definition != nil && err != nil && (kind.Group == "" || kind.Version == "" || kind.Kind == "") {
		definition.Kind = previous.definition.Kind
	}
	definition.lacksAdditions = lacksAdditions(definition)
	return parsedObject{spec, definition, err}
}

// lacksAdditions reports whether a definition has no kite/ annotation and hides the built-in
// one of its name, which needs them for its totals. An earlier release installed such copies.
func lacksAdditions(d *Definition) bool {
	return len(d.Extensions()) == 0 && slices.ContainsFunc(Catalog(), func(builtIn *Definition) bool {
		completesPods := slices.ContainsFunc(builtIn.components, func(c *componentRules) bool { return c.pod != nil })
		return builtIn.Name == d.Name && builtIn.Kind == d.Kind && completesPods
	})
}

func (r *Registry) makeEntries(parsed map[string]parsedObject) (entries []Entry) {
	for name, p := range parsed {
		entries = append(entries, Entry{
			Name: name, Kind: p.definition.Kind, Origin: Cluster, Err: p.err,
			Skipped: p.definition.Experimental && !r.Experimental,
		})
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) })
	for i := range entries {
		entry := &entries[i]
		definition := parsed[entry.Name].definition
		for _, other := range entries {
			if entry.Err == nil && !entry.Skipped && other.serves(entry.Kind) && other.Name != entry.Name {
				entry.Err = duplicateError(definition, other.Name)
			}
		}
		if entry.Err == nil {
			entry.Definition = definition
		}
	}
	return entries
}

func (e Entry) serves(kind schema.GroupVersionKind) bool { return e.Kind == kind && !e.Skipped }

// Lookup returns the definition of exactly this group, version and kind. If the
// cluster's is invalid or has a duplicate, the error is an *InvalidError: the
// built-in one does not step in, since it might treat workloads differently.
func (r *Registry) Lookup(kind schema.GroupVersionKind) (*Definition, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return lookup(r.entries, kind)
}

func lookup(cluster []Entry, kind schema.GroupVersionKind) (*Definition, error) {
	hint := ""
	for _, entry := range cluster {
		if entry.serves(kind) {
			return entry.Definition, entry.Err
		} else if entry.Kind == kind {
			hint = fmt.Sprintf(" (%q is experimental, and skipped)", entry.Name)
		}
	}
	for _, definition := range Catalog() {
		if definition.Kind == kind {
			return definition, nil
		}
	}
	return nil, fmt.Errorf("%w for %s%s", ErrNoDefinition, FormatKind(kind), hint)
}

// Entries lists the cluster's definitions, faulty and skipped ones too, and the
// built-in ones that they do not override, sorted by name.
func (r *Registry) Entries() []Entry {
	r.mu.RLock()
	defer r.mu.RUnlock()
	entries := slices.Clone(r.entries)
	for _, definition := range Catalog() {
		if !slices.ContainsFunc(r.entries, func(e Entry) bool { return e.serves(definition.Kind) }) {
			entries = append(entries, Entry{Name: definition.Name, Kind: definition.Kind, Origin: BuiltIn, Definition: definition})
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) })
	return entries
}
