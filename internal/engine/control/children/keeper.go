package children

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"kite/internal/kube"
)

// A Child is a desired object and its life cycle.
type Child struct {
	JSON   string
	Update UpdatePolicy
	// Held holds back the child's creation.
	Held bool
	// Keep lets it outlive pruning and its parent.
	Keep bool
}

// An UpdatePolicy says what to do with a child that exists and differs.
type UpdatePolicy string

// The policies. The zero value is UpdateApply.
const (
	UpdateApply    UpdatePolicy = "apply"
	UpdateNever    UpdatePolicy = "never"
	UpdateRecreate UpdatePolicy = "recreate"
)

// Config describes the controller that a keeper works for.
type Config struct {
	// Client leads to the cluster that the children are in.
	Client *kube.Client
	// Controller is the name that marks the children.
	Controller   string
	FieldManager string
	// Adopt allows taking over an existing object that nobody controls.
	Adopt bool

	ParentKind *kube.Resource
	// Namespaces is where children can be, or empty for all.
	Namespaces []string

	// Changed is called for each change of a child, with no lock held.
	Changed  func(parent kube.Key, change Change)
	Log      *slog.Logger
	WarnOnce func(message string)
}

// A Parent is the object that a pass is about. Its methods fail with [ErrParentGone] unless it is alive.
type Parent interface {
	// Latest is the newest version known.
	Latest() *kube.Object
	// Update sends the merge patch that edit makes; see [kube.Client.Update].
	Update(ctx context.Context, edit func(current *kube.Object) string) error
	// ConfirmAlive makes sure that the parent's deletion is not ahead of its watch.
	ConfirmAlive(ctx context.Context) error
	// ConfirmUnchanged also fails if the parent has changed since the handler saw it.
	ConfirmUnchanged(ctx context.Context) error
}

// ErrParentGone ends a pass whose object was deleted, or began to be, meanwhile.
var ErrParentGone = errors.New("the object is being deleted")

// A Keeper looks after the children of one controller. It is safe for concurrent use.
type Keeper struct {
	config  Config
	watches *kindWatches
}

// NewKeeper returns a keeper, which must end with [Keeper.Close].
func NewKeeper(config Config) *Keeper { return &Keeper{config, newKindWatches(config)} }

// An Order is what a pass wants of a parent's children.
type Order struct {
	// Children is the complete set.
	Children []Child
	// Applied lists what the handler has applied itself, under the children's field manager.
	Applied []kube.Ref
	// Earlier is from the report of the last pass.
	Earlier Memo
}

// A Report says how Sync left the children.
type Report struct {
	Readiness Readiness
	Memo      Memo
	// Unpruned says that some kind could not be looked at.
	Unpruned bool
}

// A Memo lists the versions of children that a pass found, or left, as desired. It never changes.
type Memo []version

type version struct {
	uid, resourceVersion string
	health               kube.Health
}

// Covers reports whether the pass has taken a change into account.
func (m Memo) Covers(change Change) bool {
	return change.Version != nil && slices.ContainsFunc(m, func(known version) bool {
		return known.uid == change.Version.UID && !kube.Newer(change.Version.ResourceVersion, known.resourceVersion)
	})
}

// A family is one parent and its keeper, for the length of one Sync.
type family struct {
	*Keeper
	parent Parent
	owner  owner
}

// Sync carries out an order. The report's memo holds even if there is an error.
func (k *Keeper) Sync(ctx context.Context, parent Parent, order Order) (Report, error) {
	f := family{k, parent, k.ownerOf(parent.Latest())}
	report := Report{Memo: order.Earlier}
	all, err := f.desireAll(ctx, order)
	if err != nil {
		return report, err
	}
	if err := f.rememberKinds(ctx, all); err != nil {
		return report, err
	}

	earlier := make(map[string]version, len(order.Earlier))
	for _, known := range order.Earlier {
		earlier[known.uid] = known
	}
	report.Memo = make(Memo, 0, len(all))
	for _, d := range all {
		live, err := f.sync(ctx, d, earlier)
		if err != nil {
			return report, err
		}
		var known version
		if live != nil {
			known = f.examine(d, live, earlier[live.UID])
			report.Memo = append(report.Memo, known)
		}
		report.Readiness.add(d, known.health)
	}
	report.Unpruned, err = f.prune(ctx, all)
	return report, err
}

// examine judges the health of a version, unless the last pass did.
func (f family) examine(d desired, live *kube.Object, earlier version) version {
	if earlier.resourceVersion == live.ResourceVersion {
		return earlier
	}
	f.watches.expect(d.Resource, live, f.owner.object.Key)
	return version{strings.Clone(live.UID), strings.Clone(live.ResourceVersion), live.Health()}
}
