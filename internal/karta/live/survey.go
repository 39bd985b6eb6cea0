package live

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/karta"
	"kite/internal/kube"
)

// A Survey finds workloads, and the pods that belong to each.
type Survey struct {
	Client   *kube.Client
	Registry *karta.Registry
	Options  karta.Options
	// Namespace is "" for all.
	Namespace, Labels string
	// Kinds, if set, asks for every workload of these kinds, even those that are part of another.
	Kinds []Kind
	// Cached, if set, lists in place of the server, and may lag behind it.
	Cached func(context.Context, kube.Query) ([]*kube.Object, error)
	// AnyOwner also follows owner references through kinds that no definition names.
	AnyOwner bool
	// Undecoded leaves each [Found] without its Workload, for a caller that may not need it.
	Undecoded bool
}

// An Inventory is the result of a survey. A selected pod is in just one Pods, unless its
// holder has a PartOf.
type Inventory struct {
	Workloads []*Found
	// Undefined are the owners of selected pods that belong to no workload.
	Undefined []*Undefined
	// Missed joins the errors of the kinds whose workloads are left out.
	Missed error
	// NoPods says why the pods could not be listed.
	NoPods error
	// BrokenLinks says, by kind, why owners could not be read. Pods may then be missing from their workload.
	BrokenLinks map[schema.GroupKind]error
	// Options are the survey's.
	Options karta.Options
}

// A Found is a selected workload.
type Found struct {
	*karta.Workload
	// Listed is the object that it is made from.
	Listed *kube.Object
	Kind   Kind
	// Pods are those that it controls at any depth, finished ones too. A Pod is its own.
	Pods []*kube.Object
	// Owner is its outermost controller, or nil.
	Owner *Owner
	// OwnerIsUndefined says that it is top-level only because no definition describes Owner.
	OwnerIsUndefined bool
	// PartOf is the outermost of the inventory's workloads that controls it, or nil.
	PartOf *Found
	// TopLevel says that no workload controls it, whether selected or not.
	TopLevel bool

	owners []Owner
}

// An Undefined is an object with no definition that controls pods.
type Undefined struct {
	Owner
	Namespace string
	// Pods are also among the inventory's workloads, each on its own.
	Pods []*Found
}

// Run takes the inventory. It fails only for a bad selector; other errors are in the result.
func (s Survey) Run(ctx context.Context) (*Inventory, error) {
	selector, err := labels.Parse(s.Labels)
	if err != nil {
		return nil, err
	}
	r, wanted := s.newSurveyor(), s.Kinds
	if wanted == nil {
		wanted = Installed(s.Client, s.Registry)
	}
	for _, kind := range wanted {
		r.kinds.defined[groupKindOf(kind.Resource)] = kind
	}
	// Pods come first, and their owners next: an owner is older than its pods, so it is then listed too.
	pods := r.listing(ctx, podKind)
	r.NoPods = pods.err
	for _, pod := range pods.objects {
		r.ownersOf(ctx, pod)
	}
	for _, kind := range wanted {
		if err := r.collect(ctx, kind, selector); err != nil {
			r.Missed = errors.Join(r.Missed, err)
		}
	}
	r.nest()
	for _, pod := range pods.objects {
		r.assign(pod, r.ownersOf(ctx, pod))
	}
	return r.Inventory, nil
}

// A surveyor is one run of a survey. It lists each kind that it meets once, rather than ask for each owner.
type surveyor struct {
	Survey
	*Inventory
	kinds    kindIndex
	listings map[schema.GroupKind]*listing
	found    map[string]*Found // by UID
}

func (s Survey) newSurveyor() *surveyor {
	return &surveyor{
		Survey: s, Inventory: &Inventory{BrokenLinks: map[schema.GroupKind]error{}, Options: s.Options},
		kinds: newKindIndex(s.Client, s.Registry), listings: map[schema.GroupKind]*listing{}, found: map[string]*Found{},
	}
}

type listing struct {
	objects []*kube.Object
	byUID   map[string]*kube.Object
	err     error
	// fromServer says that no cache has hidden an object.
	fromServer bool
}

func (l *listing) add(objects []*kube.Object, err error) {
	// A kind that is not found was uninstalled just now.
	l.err = kube.IgnoreNotFound(err)
	for _, object := range objects {
		if l.byUID[object.UID] == nil {
			l.objects, l.byUID[object.UID] = append(l.objects, object), object
		}
	}
}

func (r *surveyor) listing(ctx context.Context, kind schema.GroupKind) *listing {
	if l := r.listings[kind]; l != nil {
		return l
	}
	l := &listing{byUID: map[string]*kube.Object{}, fromServer: true}
	r.listings[kind] = l
	switch resource := r.kinds.resource(kind); {
	case resource == nil:
	case r.Cached != nil:
		l.fromServer = false
		l.add(r.Cached(ctx, r.query(resource)))
	default:
		l.add(r.askServer(ctx, resource))
	}
	return l
}

func (r *surveyor) query(resource *kube.Resource) kube.Query {
	return kube.Query{Resource: resource, Namespace: resource.Key(r.Namespace, "").Namespace}
}

func (r *surveyor) askServer(ctx context.Context, resource *kube.Resource) ([]*kube.Object, error) {
	if _, defined := r.kinds.defined[groupKindOf(resource)]; defined {
		return r.Client.List(ctx, r.query(resource))
	}
	return r.Client.ListMetadata(ctx, r.query(resource))
}

// findOwner is an [ownerFinder]. It asks the server about an owner that a cache lacks. Otherwise:
//  1. A Deployment makes a ReplicaSet, and that makes a pod.
//  2. The cache of pods shows the pod, while that of ReplicaSets lags.
//  3. The pod passes for a workload of its own, and its GPUs count twice.
func (r *surveyor) findOwner(ctx context.Context, owner Owner, _ string) (*kube.Object, error) {
	kind := owner.Kind.GroupKind()
	if !r.AnyOwner && !r.kinds.isKnown(kind) {
		return nil, nil
	}
	l := r.listing(ctx, kind)
	if l.byUID[owner.UID] == nil && l.err == nil && !l.fromServer {
		l.fromServer = true
		l.add(r.askServer(ctx, r.kinds.resource(kind)))
	}
	return l.byUID[owner.UID], l.err
}

func (r *surveyor) ownersOf(ctx context.Context, object *kube.Object) []Owner {
	owners, err := ownerFinder(r.findOwner).chain(ctx, object)
	if err == nil {
		return owners
	}
	// Few users may list the operator of everything in their namespace, and no definition expects it to have an owner.
	if kind := owners[len(owners)-1].Kind.GroupKind(); r.kinds.isKnown(kind) || !apierrors.IsForbidden(err) {
		r.BrokenLinks[kind] = err
	}
	return owners
}

// collect adds the selected workloads of a kind.
func (r *surveyor) collect(ctx context.Context, kind Kind, selector labels.Selector) error {
	l := r.listing(ctx, groupKindOf(kind.Resource))
	// An unusable definition does no harm where its kind has no objects.
	if kind.Err != nil && (l.err != nil || len(l.objects) > 0) {
		return kind.Err
	}
	for _, object := range l.objects {
		if r.found[object.UID] != nil || !object.Matches(selector) {
			continue
		}
		found, err := r.add(kind, object)
		if err != nil {
			return err
		}
		found.owners = r.ownersOf(ctx, object)
	}
	return l.err
}

func (r *surveyor) add(kind Kind, object *kube.Object) (*Found, error) {
	found := &Found{Listed: object, Kind: kind}
	if !r.Undecoded {
		var err error
		if found.Workload, err = karta.NewWorkload(kind.Definition, object.JSON); err != nil {
			return nil, fmt.Errorf("%s: %w", kind.Resource.Describe(object.Key), err)
		}
		found.SetOptions(r.Survey.Options)
	}
	r.Workloads, r.found[object.UID] = append(r.Workloads, found), found
	return found, nil
}

// nest relates the workloads to their owners.
func (r *surveyor) nest() {
	for _, found := range r.Workloads {
		found.TopLevel = !slices.ContainsFunc(found.owners, r.isWorkload)
		for _, owner := range found.owners {
			found.Owner = &owner
			if outer := r.found[owner.UID]; outer != nil {
				found.PartOf = outer
			}
		}
		found.OwnerIsUndefined = found.TopLevel && found.Owner != nil && !r.isDefined(*found.Owner)
	}
}

func (r *surveyor) isWorkload(owner Owner) bool { return r.isDefined(owner) && owner.object != nil }

func (r *surveyor) isDefined(owner Owner) bool {
	_, defined := r.kinds.defined[owner.Kind.GroupKind()]
	return defined
}

// assign gives a pod to each workload that controls it, or else to its undefined owner.
func (r *surveyor) assign(pod *kube.Object, owners []Owner) {
	for _, owner := range owners {
		if found := r.found[owner.UID]; found != nil {
			found.Pods = append(found.Pods, pod)
		}
	}
	self := r.found[pod.UID]
	if self == nil {
		return
	}
	self.Pods = append(self.Pods, pod)
	if !self.OwnerIsUndefined {
		return
	}
	i := slices.IndexFunc(r.Undefined, func(u *Undefined) bool { return u.UID == self.Owner.UID && u.Namespace == pod.Namespace })
	if i < 0 {
		i, r.Undefined = len(r.Undefined), append(r.Undefined, &Undefined{Owner: *self.Owner, Namespace: pod.Namespace})
	}
	r.Undefined[i].Pods = append(r.Undefined[i].Pods, self)
}
