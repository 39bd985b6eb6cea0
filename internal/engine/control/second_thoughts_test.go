package control_test

import (
	"strings"
	"testing"
)

// These tests are about a script that stops doing something, and about people who undo its work.

func TestReadyIsWithdrawnWhenAChildThatIsNoLongerReturnedSuffers(t *testing.T) {
	w := newWorld(t)
	kite := w.run(echo)
	names := []string{"deleted", "edited", "restarted", "untouched"}
	for _, name := range names {
		w.put(name, children(configMap(name, "v: ours")))
		w.settled(name, "Reconciled")
		w.put(name, "paused: true")
	}
	w.Delete("cm", "deleted")
	w.Patch("cm", "edited", "data: {v: theirs}")
	w.Patch("cm", "untouched", "data: {extra: theirs}")
	w.await("deleted", readyReason, "ChildrenNotReturned")
	w.await("edited", readyReason, "ChildrenNotReturned")
	kite.Stop()
	w.Delete("cm", "restarted")
	w.once(0, echo)
	expect(t, "after a restart", w.Get(w.crd.Name, "restarted").Str(readyStatus), "Unknown")
	expect(t, "with nothing amiss", w.Get(w.crd.Name, "untouched").Str(readyStatus), "True")
}

func TestChildThatIsReplacedByAPlainManifestIsRepaired(t *testing.T) {
	w := newWorld(t)
	w.run(echo)
	w.put("a", children(configMap("c", "v: ours")))
	w.settled("a", "Reconciled")
	if _, stderr, err := w.TryKubectl("---\n"+configMap("c", "v: theirs"), "replace", "-f", "-"); err != nil {
		t.Fatal(err, stderr)
	}
	expect(t, "its owner", w.WaitFor("cm", "c", "data.v", "ours").Str("metadata.ownerReferences.0.name"), "a")
}

func TestFinalizerThatTheScriptHasDroppedIsWarnedOf(t *testing.T) {
	w := newWorld(t)
	w.put("a", children())
	finalizing := strings.Replace(echo, "backoff =", "finalize = lambda obj: None, backoff =", 1)
	expect(t, "warnings with finalize", w.once(0, finalizing).Count("cannot be deleted now"), 0)
	expectInOrder(t, w.once(0, echo).Stderr(), w.crd.Name+"/finalizer", "finalize=lambda")
	w.Delete(w.crd.Name, "a")
	w.once(0, finalizing)
	w.WaitGone(w.crd.Name, "a")
}

func TestFarChildOutlivesTheKeywordButNotItsParent(t *testing.T) {
	s := newSpread(t)
	s.put("a", children(s.remote("far")))
	s.once(0, anywhere)
	s.put("a", children())
	expectInOrder(t, s.once(0, echo).Stderr(), "children_anywhere=True", "go only with their parent")
	s.Delete(s.crd.Name, "a")
	s.once(0, echo)
	expect(t, "the child exists", s.far.Exists("cm", "far"), false)
}

func TestIgnoredPathThatCannotMatchIsWarnedOf(t *testing.T) {
	w := newWorld(t)
	const paths = `[spec.replcas, spec.template.spec.containers.image, "spec.template.spec.containers[*].image", spec.paused, metadata.labels.ap]`
	w.put("a", "options: {ignore: "+paths+"}, "+children(deployment("web", 1)))
	kite := w.once(0, echo)
	expectInOrder(t, kite.Stderr(), "did you mean replicas?", "goes through a list")
	expect(t, "the warnings", kite.Count("may match nothing"), 2)
}
