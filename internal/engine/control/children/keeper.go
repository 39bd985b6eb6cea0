package children

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"kite/internal/kube"
)

// Config describes the controller that a keeper works for.
type Config struct {
	// Client leads to the parents' cluster.
	Client *kube.Client
	// ClientFor returns the client that the script has last made for another cluster, or nil.
	ClientFor func(server string) *kube.Client
	// Controller is the name that marks the children, and Replaces lists names that it has taken over.
	Controller string
	Replaces   []string
	// FieldManager is as the script gave it; see [owner.manager].
	FieldManager string
	// Adopt allows taking over an existing object that nobody controls.
	Adopt bool
	// PruneLimit is nil for none.
	PruneLimit *Limit
	Brake      *Brake
	// Shard has the keeper's parents.
	Shard kube.Shard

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
	home    *site
	foreign *foreignSites
	brake   *Brake
	search  *search
	orphans *orphans
}

// NewKeeper returns a keeper, which must end with [Keeper.Close].
func NewKeeper(config Config) *Keeper {
	k := &Keeper{config: config, brake: config.Brake, foreign: newForeignSites(config), search: &search{config: config}, orphans: new(orphans)}
	k.home = &site{client: config.Client, watches: newKindWatches(config, config.Client, config.Namespaces)}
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

	// returned names the desired children, and present has the UIDs of those that exist.
	returned map[kube.Ref]bool
	present  map[string]bool
	// sites are the foreign ones of the desired children, and lost those that this Sync has given up on.
	sites, lost []*site
	// refusal is the first error that has held up only some of the children.
	refusal error
	// refused has the children that the server, or another owner, would not let it write.
	refused []desired
}

// Sync carries out an order. The report's memo holds even if there is an error.
func (k *Keeper) Sync(ctx context.Context, parent Parent, order Order) (Report, error) {
	f := &family{Keeper: k, parent: parent, owner: k.ownerOf(parent.Latest()), earlier: order.Earlier.byUID()}
	f.owner.earlier = f.earlier
	f.report.Memo, f.once = order.Earlier, order.Earlier.once
	defer func() { k.foreign.leave(f.owner.object.Key, f.sitesInUse()) }()
	all, err := f.desireAll(ctx, order)
	if err != nil {
		return f.report, err
	}
	if err := f.recordIntent(ctx, all, order.MayHaveLostRecord && !order.Earlier.synced); err != nil {
		return f.report, err
	}

	var pruned pruning
	err = f.syncAll(ctx, all)
	// One namespace that refuses a copy must not keep the copies in all those that no longer want one.
	prunesBesideRefusal := k.config.Anywhere && len(f.lost) == 0
	if err == nil && (f.refusal == nil || prunesBesideRefusal) {
		pruned, err = f.prune(ctx, all)
	}
	err = cmp.Or(err, f.refusal)
	if f.isBlindToSome(parent.Latest()) {
		pruned.emptiedKinds = nil
	}
	f.report.Memo.once = f.once
	// A child that is made once has to be recorded even if another has failed.
	if recordErr := f.recordResult(ctx, all, pruned); recordErr != nil {
		return f.report, errors.Join(err, recordErr)
	}
	return f.report, err
}

// syncAll goes on after a child that is refused, or another cluster that fails, and only notes those.
func (f *family) syncAll(ctx context.Context, all []desired) error {
	f.report.Memo = Memo{versions: make([]version, 0, len(all)), kinds: f.report.Memo.kinds, synced: true}
	f.present = make(map[string]bool, len(all))
	for _, d := range all {
		if slices.Contains(f.lost, d.site) {
			continue
		}
		live, err := f.sync(ctx, d)
		if err != nil {
			if !f.survives(d.site, err) {
				return err
			}
			f.refused = append(f.refused, d)
			continue
		}
		if live != nil {
			f.present[live.UID] = true
		}
		f.report.Readiness.add(d, f.examine(ctx, d, live))
	}
	return nil
}

// survives reports whether the children can go on after one of them has met an error, and if so notes it.
func (f *family) survives(s *site, err error) bool {
	switch {
	case concernsOnlyChild(err):
	case s.isForeign() && !errors.Is(err, ErrParentGone):
		f.lost = append(f.lost, s)
	default:
		return false
	}
	f.refusal = cmp.Or(f.refusal, named(err))
	return true
}
