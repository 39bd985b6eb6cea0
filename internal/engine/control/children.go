package control

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// maxChildren is the most that one parent may have.
const maxChildren = 10_000

// hashAnnotation holds a digest of the manifest that was last applied to a child.
const hashAnnotation = "kite/hash"

// A desired child is ready to be applied.
type desired struct {
	kube.Manifest
	policy     UpdatePolicy
	held, keep bool
	hash       string
}

func (d desired) target() target { return target{d.Resource, d.Key} }

// A childID identifies a child whatever its version.
type childID struct {
	kind string
	key  kube.Key
}

// A childMemo is a version of a child that a pass found, or left, as desired.
type childMemo struct {
	uid, resourceVersion string
	health               kube.Health
}

// syncChildren makes the parent's children the given ones, and returns its Ready condition.
func (p *Pass) syncChildren(ctx context.Context, children []Child) (kube.Condition, error) {
	all, ids, err := p.plan(ctx, children)
	if err != nil {
		return kube.Condition{}, err
	}
	var wantedKinds []string
	for id := range ids {
		if !slices.Contains(wantedKinds, id.kind) {
			wantedKinds = append(wantedKinds, id.kind)
		}
	}
	if err := p.rememberKinds(ctx, func(kinds []string) []string { return append(kinds, wantedKinds...) }); err != nil {
		return kube.Condition{}, err
	}

	earlier := make(map[string]childMemo, len(p.entry.children))
	for _, memo := range p.entry.children {
		earlier[memo.uid] = memo
	}
	p.entry.children, p.entry.childrenRead = make([]childMemo, 0, len(all)), p.read
	var verdict readiness
	for _, d := range all {
		live, err := p.syncChild(ctx, d, earlier)
		if err != nil {
			return kube.Condition{}, err
		}
		if live == nil {
			verdict.add(d.target(), kube.Health{})
			continue
		}
		memo := earlier[live.UID]
		if memo.resourceVersion != live.ResourceVersion {
			memo = childMemo{strings.Clone(live.UID), strings.Clone(live.ResourceVersion), live.Health()}
			p.expectEvent(d.Resource, live)
		}
		p.entry.children = append(p.entry.children, memo)
		verdict.add(d.target(), memo.health)
	}
	return verdict.condition(), p.prune(ctx, ids, wantedKinds)
}

// plan checks all children before any is written.
func (p *Pass) plan(ctx context.Context, children []Child) ([]desired, map[childID]bool, error) {
	if len(children) > maxChildren {
		return nil, nil, fmt.Errorf("the handler returned %d children; the limit is %d", len(children), maxChildren)
	}
	all, ids := make([]desired, len(children)), make(map[childID]bool, len(children))
	for i, child := range children {
		d, err := p.desire(ctx, child)
		if err != nil {
			return nil, nil, fmt.Errorf("child %d: %w", i, err)
		}
		id := childID{kindName(d.Resource), d.Key}
		switch {
		case ids[id]:
			return nil, nil, fmt.Errorf("%s is returned twice", d.target())
		case d.target().is(p.self()):
			return nil, nil, fmt.Errorf("%s cannot be its own child", d.target())
		case slices.ContainsFunc(p.applied, d.target().is):
			return nil, nil, errAppliedChild(d.target())
		}
		all[i], ids[id] = d, true
	}
	return all, ids, nil
}

func (p *Pass) desire(ctx context.Context, child Child) (desired, error) {
	s, parent := p.session, p.object
	m, err := s.client.Manifest(ctx, child.JSON, p.Namespace())
	switch {
	case err != nil:
		return desired{}, err
	case m.Key.Name == "":
		return desired{}, fmt.Errorf("a child needs a metadata.name; with generateName each pass would make another %s", m.Resource.Kind)
	case m.Resource.Namespaced && m.Key.Namespace == "":
		return desired{}, fmt.Errorf("%s needs a metadata.namespace, since its parent has none", m.Resource.Describe(m.Key))
	}
	if err := m.CanBeOwnedBy(parent); err != nil {
		return desired{}, err
	}
	m.JSON = withoutServerFields(m.JSON)
	if gjson.Get(m.JSON, "metadata.ownerReferences").Exists() || !child.Keep {
		m.JSON = rawjson.Set(m.JSON, "metadata.ownerReferences", kube.WithController(gjson.Get(m.JSON, "metadata.ownerReferences"), parent, !child.Keep))
	}
	// The parent's UID salts the digest of a Secret.
	digest := sha256.New()
	for _, part := range []string{parent.UID, s.spec.FieldManager, m.JSON} {
		_, _ = io.WriteString(digest, part)
	}
	d := desired{Manifest: m, policy: child.Update, held: child.Held, keep: child.Keep, hash: hex.EncodeToString(digest.Sum(nil)[:12])}
	d.JSON = p.marked(d.JSON)
	d.JSON = rawjson.Set(d.JSON, "metadata.annotations."+hashAnnotation, rawjson.Quote(d.hash))
	return d, nil
}

// marked adds the label and the annotation that lead from a child to its parent.
func (p *Pass) marked(text string) string {
	text = rawjson.Set(text, "metadata.labels."+kube.ControllerLabel, rawjson.Quote(p.session.spec.Name))
	return rawjson.Set(text, "metadata.annotations."+kube.ParentAnnotation, rawjson.Quote(p.session.parentID(p.object.Key)))
}

var storedByKite = regexp.MustCompile(`^kite/(hash$|parent$|children\.|finalizer\.)`)

// withoutServerFields lets a handler return an object that it read, or copy a
// parent's annotations: what the server and kite keep there is not desired state.
func withoutServerFields(text string) string {
	var drop []string
	if gjson.Get(text, "status").Exists() {
		drop = append(drop, "status")
	}
	gjson.Get(text, "metadata").ForEach(func(field, value gjson.Result) bool {
		switch field.Str {
		case "uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds":
			drop = append(drop, "metadata."+field.Str)
		case "annotations":
			value.ForEach(func(key, _ gjson.Result) bool {
				if storedByKite.MatchString(key.Str) {
					drop = append(drop, "metadata.annotations."+gjson.Escape(key.Str))
				}
				return true
			})
		}
		return true
	})
	for _, path := range drop {
		text = rawjson.Delete(text, path)
	}
	return text
}
