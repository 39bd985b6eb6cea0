package children

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"

	"github.com/tidwall/gjson"

	"kite/internal/engine/control/marks"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// maxChildren is the most that one parent may have.
const maxChildren = 10_000

// A desired child is ready to be applied.
type desired struct {
	// The child's JSON is the whole manifest, with its owner and without marks.
	Child
	Resource *kube.Resource
	Key      kube.Key
	site     *site
	bond     bond
	// enforced is the manifest without the ignored fields, and hash is its digest.
	enforced, hash string
}

func (d desired) String() string { return d.Resource.Describe(d.Key) }

func (d desired) ref() kube.Ref { return d.Resource.Ref(d.Key) }

func (d desired) hasOwnerReference() bool { return d.bond == owned && !d.Keep }

// desireAll checks all children before any is written. It leaves out those whose cluster cannot say what their kind is.
func (f *family) desireAll(ctx context.Context, order Order) ([]desired, error) {
	if len(order.Children) > maxChildren {
		return nil, fmt.Errorf("the handler returned %d children; the limit is %d", len(order.Children), maxChildren)
	}
	all := make([]desired, 0, len(order.Children))
	f.returned = make(map[kube.Ref]bool, len(order.Children))
	for i, child := range order.Children {
		if child.Cluster.Client != nil && !f.config.Anywhere {
			return nil, fmt.Errorf("child %d is in another cluster; to let kite look after it, pass children_anywhere=True to k8s.control", i)
		}
		s := f.enter(child.Cluster)
		if s.isForeign() && !f.knowsKind(ctx, s, child) {
			continue
		}
		d, err := f.desire(ctx, s, child)
		switch {
		case err != nil:
			return nil, fmt.Errorf("child %d: %w", i, err)
		case f.returned[d.ref()]:
			return nil, fmt.Errorf("%s is returned twice", d)
		case d.ref() == f.config.ParentKind.Ref(f.owner.object.Key):
			return nil, fmt.Errorf("%s cannot be its own child", d)
		case slices.Contains(order.Applied, d.ref()):
			return nil, errAppliedByHandler(d.String())
		}
		all = append(all, d)
		f.returned[d.ref()] = true
	}
	return all, nil
}

// knowsKind may be the first contact with another cluster. Its failure is noted, and holds up no child elsewhere.
func (f *family) knowsKind(ctx context.Context, s *site, child Child) bool {
	if slices.Contains(f.lost, s) {
		return false
	}
	_, err := s.client.ResourceOf(ctx, child.JSON)
	if err != nil {
		f.survives(s, fmt.Errorf("the cluster at %s: %w", s.server, err))
	}
	return err == nil
}

func (f *family) desire(ctx context.Context, s *site, child Child) (desired, error) {
	m, err := s.client.Manifest(ctx, child.JSON, cmp.Or(s.namespace, DefaultNamespace(f.owner.object)))
	switch {
	case err != nil:
		return desired{}, err
	case m.Key.Name == "":
		return desired{}, fmt.Errorf("a child needs a metadata.name; with generateName each pass would make another %s", m.Resource.Kind)
	case m.Resource.Namespaced && m.Key.Namespace == "":
		return desired{}, fmt.Errorf("%s needs a metadata.namespace, since its parent has none", m.Resource.Describe(m.Key))
	case m.Resource.Namespaced && s.namespace != "" && m.Key.Namespace != s.namespace:
		return desired{}, fmt.Errorf("%s is outside the namespace of its client, %s; leave namespace= out of k8s.config", m.Resource.Describe(m.Key), s.namespace)
	}
	by := owned
	switch err := m.CanBeOwnedBy(f.owner.object); {
	case s.isForeign():
		by = remote
	case err == nil:
	case f.owner.object.UID == "":
		return desired{}, err
	case !f.config.Anywhere:
		return desired{}, fmt.Errorf("%w; to let kite look after it all the same, pass children_anywhere=True to k8s.control", err)
	default:
		by = remote
	}
	if child.Update != UpdateOnce && m.Resource.Is("batch", "jobs") && gjson.Get(m.JSON, "spec.ttlSecondsAfterFinished").Type == gjson.Number {
		f.config.WarnOnce(`a returned Job has ttlSecondsAfterFinished, so it will be made and run again each time that it is deleted; ` +
			`to run it once, return k8s.child(job, update="once")`)
	}
	for _, path := range child.Ignore {
		if doubt := path.doubtAbout(gjson.Parse(m.JSON)); doubt != "" {
			f.config.WarnOnce(fmt.Sprintf("ignore=[%q] may match nothing in a %s: %s", path, m.Resource.Kind, doubt))
		}
	}
	d := f.owner.desire(m, child, by)
	d.site = s
	return d, nil
}

func (o owner) desire(m kube.Manifest, child Child, by bond) desired {
	d := desired{Child: child, Resource: m.Resource, Key: m.Key, bond: by}
	// A handler may return an object that it read.
	d.JSON = marks.Without(kube.WithoutServerFields(m.JSON))
	if refs := gjson.Get(d.JSON, "metadata.ownerReferences"); refs.Exists() || d.hasOwnerReference() {
		d.JSON = rawjson.Set(d.JSON, "metadata.ownerReferences", o.references(d, refs))
	}
	d.enforced = withoutFields(d.JSON, d.Ignore)
	d.hash = o.digest(d)
	return d
}

// digest is salted with the parent's UID, since the manifest may be a Secret's. What
// goes into it for a plain child must never change, or an upgrade would apply them all.
func (o owner) digest(d desired) string {
	sum := sha256.New()
	for _, part := range []string{o.object.UID, o.fieldManager, d.enforced} {
		_, _ = io.WriteString(sum, part)
	}
	if d.Keep {
		_, _ = io.WriteString(sum, marks.KeepAnnotation)
	}
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

// DefaultNamespace returns an object's namespace, or the name of a Namespace.
// It is "" for any other cluster-scoped object.
func DefaultNamespace(obj *kube.Object) string {
	if obj.Namespace == "" && obj.Get("kind").Str == "Namespace" {
		return obj.Name
	}
	return obj.Namespace
}

// CheckApply returns an error if a handler's own apply under the controller's field_manager= would hit a child.
func (k *Keeper) CheckApply(res *kube.Resource, key kube.Key) error {
	live := k.config.Client.Peek(res, key)
	if live != nil && live.Label(marks.ControllerLabel) == k.config.Controller && live.Applied != "" {
		return errAppliedByHandler(res.Describe(key))
	}
	return nil
}

func errAppliedByHandler(child string) error {
	return fmt.Errorf("%s is a returned child, and the handler applies it too; change what the handler returns, or pass another field_manager=", child)
}
