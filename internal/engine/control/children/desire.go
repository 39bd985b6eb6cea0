package children

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"

	"github.com/tidwall/gjson"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// maxChildren is the most that one parent may have.
const maxChildren = 10_000

// A desired child is ready to be applied.
type desired struct {
	kube.Manifest
	policy     UpdatePolicy
	held, keep bool
	hash       string
}

func (d desired) String() string { return d.Resource.Describe(d.Key) }

func (d desired) ref() kube.Ref { return d.Resource.Ref(d.Key) }

// desireAll checks all children before any is written.
func (f family) desireAll(ctx context.Context, order Order) ([]desired, error) {
	if len(order.Children) > maxChildren {
		return nil, fmt.Errorf("the handler returned %d children; the limit is %d", len(order.Children), maxChildren)
	}
	all := make([]desired, len(order.Children))
	returned := make(map[kube.Ref]bool, len(all))
	for i, child := range order.Children {
		d, err := f.desire(ctx, child)
		switch {
		case err != nil:
			return nil, fmt.Errorf("child %d: %w", i, err)
		case returned[d.ref()]:
			return nil, fmt.Errorf("%s is returned twice", d)
		case d.ref() == f.config.ParentKind.Ref(f.owner.object.Key):
			return nil, fmt.Errorf("%s cannot be its own child", d)
		case slices.Contains(order.Applied, d.ref()):
			return nil, errAppliedByHandler(d.String())
		}
		all[i] = d
		returned[d.ref()] = true
	}
	return all, nil
}

func (f family) desire(ctx context.Context, child Child) (desired, error) {
	m, err := f.config.Client.Manifest(ctx, child.JSON, DefaultNamespace(f.owner.object))
	switch {
	case err != nil:
		return desired{}, err
	case m.Key.Name == "":
		return desired{}, fmt.Errorf("a child needs a metadata.name; with generateName each pass would make another %s", m.Resource.Kind)
	case m.Resource.Namespaced && m.Key.Namespace == "":
		return desired{}, fmt.Errorf("%s needs a metadata.namespace, since its parent has none", m.Resource.Describe(m.Key))
	}
	if err := m.CanBeOwnedBy(f.owner.object); err != nil {
		return desired{}, err
	}
	return f.owner.desire(m, child), nil
}

func (o owner) desire(m kube.Manifest, child Child) desired {
	// A handler may return an object that it read.
	m.JSON = withoutMarks(kube.WithoutServerFields(m.JSON))
	if refs := gjson.Get(m.JSON, "metadata.ownerReferences"); refs.Exists() || !child.Keep {
		m.JSON = o.refer(m.JSON, refs, !child.Keep)
	}
	hash := o.digest(m.JSON)
	m.JSON = rawjson.Set(o.mark(m.JSON), "metadata.annotations."+HashAnnotation, rawjson.Quote(hash))
	return desired{Manifest: m, policy: child.Update, held: child.Held, keep: child.Keep, hash: hash}
}

// digest is salted with the parent's UID, since the manifest may be a Secret's.
func (o owner) digest(manifest string) string {
	sum := sha256.New()
	for _, part := range []string{o.object.UID, o.fieldManager, manifest} {
		_, _ = io.WriteString(sum, part)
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

// CheckApply returns an error if a handler's own apply under the children's field manager would hit a child.
func (k *Keeper) CheckApply(res *kube.Resource, key kube.Key) error {
	live := k.config.Client.Peek(res, key)
	if live != nil && live.Label(controllerLabel) == k.config.Controller && live.Applied != "" {
		return errAppliedByHandler(res.Describe(key))
	}
	return nil
}

func errAppliedByHandler(child string) error {
	return fmt.Errorf("%s is a returned child, and applying it under the same field manager would erase its other fields; "+
		"change what the handler returns, or pass another field_manager=", child)
}
