package control

import (
	"context"
	"errors"
	"time"

	"kite/internal/base/trim"
	"kite/internal/engine/control/children"
	"kite/internal/engine/control/schedule"
	"kite/internal/engine/election"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// A Spec describes one controller.
type Spec struct {
	// Name marks what the controller stores in the cluster; see [CheckName].
	Name string
	Selection
	Handlers

	// Reads returns what the script reads of a kind's objects. Nil, for the function or its result, stands for everything.
	Reads func(*kube.Resource) *trim.Fields

	Workers int
	// Poll and Resync are off at zero.
	Poll, Resync time.Duration
	// Backoff is the delay after a first failure. It doubles with each further one.
	Backoff time.Duration
	// MaxRetries is negative for no limit.
	MaxRetries int
	Debounce   time.Duration

	Generation GenerationFilter
	// WatchFields are passed by the generation filter.
	WatchFields []rawjson.Path
	// Owned lists kinds whose changes run their owner.
	Owned   []string
	Related []Related

	// Finalizer is "" for the default of the kind.
	Finalizer string
	// FinalizeOnRelease treats leaving the selection as a deletion: for Finalize, and for children anywhere.
	FinalizeOnRelease bool
	// ReleaseFrom lists earlier selectors whose objects a start may release.
	ReleaseFrom []string
	// Replaces lists the names of controllers that no longer exist, whose marks this one removes.
	Replaces []string
	// ChildrenAnywhere allows children that their parent cannot own.
	ChildrenAnywhere bool
	// PruneLimit is nil for none.
	PruneLimit *PruneLimit
	// Adopt allows taking over an existing object that nobody controls.
	Adopt        bool
	FieldManager string

	// Lease, if set, makes the controller act only while this process holds it.
	Lease *Lease
	// Sharded shares the objects out among the replicas, in the Lease's number of ranges.
	Sharded bool
}

// A Selection says which objects to watch.
type Selection struct {
	Kind string
	// Namespaces is empty for all.
	Namespaces     []string
	Labels, Fields string
	// NamespaceLabels narrows Namespaces to those that it matches at the time. For a related kind it is "" or the controller's.
	NamespaceLabels string
}

// Related is a second kind whose changes run objects of the first.
type Related struct {
	Selection
	// Map returns the objects to run. A key with no namespace is in obj's.
	Map func(ctx context.Context, obj *kube.Object) ([]kube.Key, error)
}

// A GenerationFilter says which updates that keep the generation are ignored.
type GenerationFilter int

// The filters.
const (
	FilterAllButPods GenerationFilter = iota
	FilterAll
	FilterNone
)

// A Lease names the object that replicas compete for, and this replica.
type Lease = election.Lease

// An Event says why a handler runs.
type Event = schedule.Event

// The events.
const (
	Added    = schedule.Added
	Modified = schedule.Modified
	Deleted  = schedule.Deleted
)

// Now is the delay of a handler whose object is due already. Zero asks for no further pass.
const Now = schedule.Now

// A Handler acts on an object. old is set only for a handler of [Modified], and
// only if [Handlers.NeedsOld]. The context carries the [Pass].
type Handler func(ctx context.Context, event Event, old, obj *kube.Object) (Result, error)

// Handlers are a controller's functions; any may be nil.
type Handlers struct {
	On       map[Event]Handler
	NeedsOld bool
	// Finalize is done once it returns no error and no delay.
	Finalize  func(ctx context.Context, obj *kube.Object) (time.Duration, error)
	Predicate func(ctx context.Context, event Event, obj *kube.Object) (bool, error)
}

// A Result is what a handler wants. The zero value asks for nothing.
type Result struct {
	// Children is the complete set. Nil leaves the children alone; empty prunes them.
	Children []Child
	// Status is a JSON mapping of top-level status keys, or "".
	Status string
	// Requeue asks for another pass after this time, or [Now].
	Requeue time.Duration
}

// A Child is a desired object and its life cycle.
type Child = children.Child

// A Cluster leads to a child in another one.
type Cluster = children.Cluster

// An UpdatePolicy says what to do with a child that exists and differs.
type UpdatePolicy = children.UpdatePolicy

// A PruneLimit is how many children may be pruned within a minute.
type PruneLimit = children.Limit

// ParsePercent reads a limit such as "20%".
func ParsePercent(text string) (PruneLimit, error) { return children.ParsePercent(text) }

// FindChildren asks the server for a parent's children of one resource.
func FindChildren(ctx context.Context, client *kube.Client, parent *kube.Object, res *kube.Resource) ([]*kube.Object, error) {
	return children.Find(ctx, client, parent, res)
}

// ParseIgnored reads an entry of [Child.Ignore].
func ParseIgnored(text string) (children.FieldPath, error) { return children.ParseFieldPath(text) }

// Terminal marks a handler's error as one that no retry can mend.
func Terminal(err error) error { return terminalError{err} }

// IsTerminal reports whether an error has that mark.
func IsTerminal(err error) bool {
	_, terminal := errors.AsType[terminalError](err)
	return terminal
}

type terminalError struct{ error }

func (e terminalError) Unwrap() error { return e.error }
