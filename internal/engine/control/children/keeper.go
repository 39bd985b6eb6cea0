package children

import (
	"context"
	"errors"
	"log/slog"

	"k8s.io/utils/clock"

	"kite/internal/kube"
)

// Config describes the controller that a keeper works for.
type Config struct {
	// Client leads to the cluster that the children are in.
	Client *kube.Client
	// Controller is the name that marks the children, and Replaces lists names that it has taken over.
	Controller string
	Replaces   []string
	// FieldManager is as the script gave it; see [owner.manager].
	FieldManager string
	// Adopt allows taking over an existing object that nobody controls.
	Adopt bool
	// PruneLimit is nil for none.
	PruneLimit *Limit

	ParentKind *kube.Resource
	// Selector is recorded on a parent that gets a finalizer.
	Selector string
	// Anywhere allows children that their parent cannot own.
	Anywhere bool
	// Namespaces is where children can be, or empty for all.
	Namespaces []string

	// Changed is called for each change of a child, with no lock held.
	Changed  func(parent kube.Key, change Change)
	Log      *slog.Logger
	WarnOnce func(message string)
	Meter    Meter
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

// A Keeper looks after the children of one controller. It is safe for concurrent use: each of its parts has a lock.
type Keeper struct {
	config  Config
	watches *kindWatches
	brake   *brake
	search  *search
	orphans *orphans
}

// NewKeeper returns a keeper, which must end with [Keeper.Close].
func NewKeeper(config Config) *Keeper {
	k := &Keeper{config: config, watches: newKindWatches(config), search: &search{config: config}, orphans: new(orphans)}
	k.brake = newBrake(config.PruneLimit, clock.RealClock{}, config.Meter, k.watches.population)
	return k
}

// Forget drops what the keeper knows of a parent that has departed.
func (k *Keeper) Forget(parent kube.Key) { k.brake.lift(parent) }

// An Order is what a pass wants of a parent's children.
type Order struct {
	// Children is the complete set.
	Children []Child
	// Applied lists what the handler has applied itself, under the children's field manager.
	Applied []kube.Ref
	// Earlier is from the report of the last pass.
	Earlier Memo
	// MayHaveLostRecord says that the parent, when this process met it, may have had children that it did not list.
	MayHaveLostRecord bool
}

// A Report says how Sync left the children.
type Report struct {
	Readiness Readiness
	Memo      Memo
	// Incomplete says that some kind could not be looked at, so that a later pass has to.
	Incomplete bool
	// Retired lists the controllers whose children were adopted.
	Retired []string
}

// A family is one parent and its keeper, for the length of one Sync.
type family struct {
	*Keeper
	parent  Parent
	owner   owner
	earlier map[string]version // by UID
	once    onceRecords
	report  Report
}

// Sync carries out an order. The report's memo holds even if there is an error.
func (k *Keeper) Sync(ctx context.Context, parent Parent, order Order) (Report, error) {
	f := &family{Keeper: k, parent: parent, owner: k.ownerOf(parent.Latest()), earlier: order.Earlier.byUID()}
	f.report.Memo, f.once = order.Earlier, order.Earlier.once
	all, err := f.desireAll(ctx, order)
	if err != nil {
		return f.report, err
	}
	if err := f.recordIntent(ctx, all, order.MayHaveLostRecord && !order.Earlier.synced); err != nil {
		return f.report, err
	}

	var pruned pruning
	if err = f.syncAll(ctx, all); err == nil {
		pruned, err = f.prune(ctx, all)
	}
	f.report.Memo.once = f.once
	// A child that is made once has to be recorded even if another has failed.
	if recordErr := f.recordResult(ctx, all, pruned); recordErr != nil {
		return f.report, errors.Join(err, recordErr)
	}
	return f.report, err
}

// syncAll goes on after a child that is refused, and returns the first such error.
func (f *family) syncAll(ctx context.Context, all []desired) (refusal error) {
	f.report.Memo = Memo{versions: make([]version, 0, len(all)), synced: true}
	for _, d := range all {
		live, err := f.sync(ctx, d)
		switch {
		case err == nil:
			f.report.Readiness.add(d, f.examine(ctx, d, live))
		case !concernsOnlyChild(err):
			return err
		case refusal == nil:
			refusal = err
		}
	}
	return refusal
}
