package control_test

import (
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kite/internal/kube"
	"kite/internal/testing/testenv"
)

func (c *chaos) allParts() []string {
	parts := []string{"ConfigMap/a", "ConfigMap/b", "Secret/a", "Secret/b", "Pump/a"}
	if slices.Contains(c.scripts, "annex") {
		parts = append(parts, "ConfigMap/x", "Pump/x")
	}
	return parts
}

func (c *chaos) changeSite(name string) {
	parts := slices.DeleteFunc(c.allParts(), func(string) bool { return c.dice.IntN(2) == 0 })
	if c.dice.IntN(10) == 0 {
		parts = append(parts, takenPart)
	}
	switch s, roll := c.sites[name], c.dice.IntN(100); {
	case s == nil:
		c.note("create %s %v", name, parts)
		c.create(name, parts...)
	case s.deleted && s.held:
		c.note("take the foreign finalizer off %s", name)
		s.held = false
		c.save(name)
	case s.deleted:
		c.note("remake %s %v", name, parts)
		c.resume()
		c.WaitGone(c.crd.Name, name)
		c.create(name, parts...)
	case roll < 40:
		c.note("change %s %v", name, parts)
		c.change(name, parts...)
	case roll < 50:
		c.note("replace %s %v", name, parts)
		s.rev, s.parts, s.ignored, s.parked, s.held = s.rev+1, parts, false, false, false
		c.abandonLedgers(name)
		c.replace(c.t, name, s.spec())
	case roll < 58 && s.active() && !s.held:
		c.note("restore %s", name)
		c.restore(name)
	// A site that comes with its finalizer, and is left out before any watch shows it, is released at the next start.
	case roll < 67 && !s.restored:
		s.ignored = !s.ignored
		c.note("%s is ignored: %t", name, s.ignored)
		c.save(name)
	case roll < 74 && !s.restored:
		s.parked = !s.parked
		c.note("%s is parked: %t", name, s.parked)
		c.save(name)
	case roll < 81:
		s.held = !s.held
		c.note("%s has a foreign finalizer: %t", name, s.held)
		c.save(name)
	case roll < 94:
		c.note("delete %s", name)
		c.remove(name)
	default:
		c.note("remake %s by force %v", name, parts)
		c.removeByForce(name)
		c.create(name, parts...)
	}
}

// abandonLedgers is for a site that is about to lose its finalizer.
func (c *chaos) abandonLedgers(name string) {
	for _, script := range c.scripts {
		c.abandoned[ledgerOf(name, script, c.sites[name])] = true
	}
}

func (c *chaos) removeByForce(name string) {
	c.abandonLedgers(name)
	c.remove(name)
	c.tryPatch(c.crd.Name, name, "metadata: {finalizers: null}")
}

// restore loses a site and its children, and brings them back as a backup tool does: with
// their labels, annotations and finalizers, and without UIDs, owners, managers and status.
func (c *chaos) restore(name string) {
	s := c.sites[name]
	parent := c.Get(c.crd.Name, name)
	backup := map[string]testenv.Object{}
	for _, part := range s.parts {
		kind, child, _ := strings.Cut(childOf(name, part), "/")
		if obj, err := c.TryGet(kind, child); err == nil && part != takenPart {
			backup[childOf(name, part)] = obj
		}
	}
	c.removeByForce(name)
	for id, obj := range backup {
		c.deleteIfPresent(c.t, obj.Str("kind"), obj.Name())
		c.restored[id] = true
		c.bringBack(obj)
	}
	c.bringBack(parent)
	s.deleted, s.restored = false, true
	c.save(name)
}

func (c *chaos) bringBack(saved testenv.Object) {
	const kept = `{apiVersion,kind,spec,"metadata":metadata.{name,annotations,finalizers,"labels":labels.{"kite/controller":kite/controller}}}`
	var obj unstructured.Unstructured
	if err := obj.UnmarshalJSON([]byte(saved.Get(kept).Raw)); err != nil {
		c.t.Fatal(err)
	}
	resource, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind())
	_, err := c.Dynamic.Resource(resource).Namespace(c.Namespace).Create(c.t.Context(), &obj, metav1.CreateOptions{FieldManager: "restore"})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		c.t.Fatal(err)
	}
}

// remove deletes between the operator's writes. The server looks for finalizers
// and deletes in two steps, and so overlooks one that is added in between.
func (c *chaos) remove(name string) {
	c.order.Lock()
	defer c.order.Unlock()
	c.model.remove(name)
}

func (c *chaos) tryPatch(kind, name, patch string, subresource ...string) {
	if _, err := c.TryPatch(kind, name, patch, subresource...); kube.IgnoreNotFound(err) != nil {
		c.t.Fatal(err)
	}
}

// setPumps gives a status to all that exist.
func (c *chaos) setPumps(ready string) {
	c.note("the Pumps are ready: %s", ready)
	for _, pump := range c.List(pumpCRD.Name) {
		c.tryPatch(pumpCRD.Name, pump.Name(), fmt.Sprintf("status: {conditions: [{type: Ready, status: %q}]}", ready), "status")
	}
}

// meddle does what other people do to children, which may not exist just now.
func (c *chaos) meddle(name string) {
	kind, child, _ := strings.Cut(childOf(name, pick(c.dice, c.allParts())), "/")
	marks := []string{
		"labels: {kite/controller: " + pick(c.dice, c.scripts) + "}",
		fmt.Sprintf("annotations: {kite/parent: %s/%s/%s}", c.crd.Name, c.Namespace, name),
	}
	switch roll := c.dice.IntN(100); {
	case roll < 20:
		c.note("edit %s %s", kind, child)
		c.tryPatch(kind, child, "metadata: {annotations: {rev: wrong}}")
	case roll < 30:
		c.note("label %s %s", kind, child)
		c.tryPatch(kind, child, fmt.Sprintf("metadata: {labels: {foreign: v%d}}", len(c.history)))
	case roll < 50:
		c.note("delete %s %s", kind, child)
		c.deleteIfPresent(c.t, kind, child)
	case roll < 80:
		c.setPumps(pick(c.dice, []string{"False", "False", "True"}))
	case roll < 90 && c.sites[name] != nil:
		// Another operator's child, to which it has copied kite's marks.
		guest, uid := fmt.Sprint(name, "-guest-", len(c.history)), c.sites[name].uid
		c.note("make %s", guest)
		owner := fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: Site, name: %s, uid: %s, controller: true}]", c.crd.APIVersion, name, uid)
		c.foreign["ConfigMap/"+guest] = c.Apply(configMap(guest, "", append(marks, owner)...)).Str("metadata.resourceVersion")
		c.guests["ConfigMap/"+guest] = uid
	default:
		lookalike := fmt.Sprint(name, "-lookalike-", len(c.history))
		c.note("make %s", lookalike)
		c.foreign["ConfigMap/"+lookalike] = c.Apply(configMap(lookalike, "", marks...)).Str("metadata.resourceVersion")
	}
}
