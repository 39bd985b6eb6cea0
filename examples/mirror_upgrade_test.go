package examples_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"kite/internal/testing/testenv"
)

// leaveReleasedMirror makes a source and its copies as the released example left them.
func leaveReleasedMirror(t *testing.T, env *testenv.Env, name string, targets ...*testenv.Env) {
	t.Helper()
	source := env.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, labels: {mirror: "true"},
  finalizers: [examples.kite.test/mirror], annotations: {kite/finalizer.secret-mirror: examples.kite.test/mirror}}, data: {a: YQ==, b: Yg==, c: Yw==}}`, name))
	mirrored := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": %q, "labels": {"examples.kite.test/source": %q}}, "data": %s}`,
		name, source.Str("metadata.uid"), source.Str("data"))
	for _, target := range targets {
		if _, stderr, err := target.TryKubectl(mirrored, "create", "--field-manager=starkite", "-f", "-"); err != nil {
			t.Fatal(stderr)
		}
	}
}

func TestMirrorTakesOverReleasedCopies(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	target, former := env.NewNamespace(), env.NewNamespace()
	env.Patch("namespace", target.Namespace, "metadata: {labels: {mirror-from: "+env.Namespace+"}}")
	for _, name := range []string{"live", "deleted", "unlabelled"} {
		leaveReleasedMirror(t, env, name, target, former)
	}
	uid := target.Patch("secret", "live", "metadata: {annotations: {theirs: x}}").Str("metadata.uid")

	// All this happens during the upgrade, and so does the namespace former's loss of its label.
	env.Delete("secret", "deleted")
	env.Patch("secret", "unlabelled", "metadata: {labels: null}")
	env.Patch("secret", "live", "data: {c: null}")

	folder := filepath.Join(testenv.Root(), "examples", "secret-mirror")
	env.RunFile(filepath.Join(folder, "secret-mirror.star")).WaitOutput("already exists")
	upgrade := func() testenv.Requests {
		kite := env.RunFile(filepath.Join(folder, "upgrade.star"), "--var=sources="+env.Namespace)
		kite.WaitExit(0)
		return kite.Requests().Writes()
	}
	upgrade()
	env.WaitGone("secret", "deleted")
	env.WaitFor("secret", "unlabelled", "metadata.finalizers", "")
	target.WaitFor("secret", "live", "[data,metadata.uid,metadata.annotations.theirs]", fmt.Sprintf(`[{"a":"YQ==","b":"Yg=="},%q,"x"]`, uid))
	testenv.Eventually(t, func() error {
		return testenv.Equal("the number of copies", len(target.List("secrets"))+len(former.List("secrets")), 1)
	})
	if writes := upgrade(); len(writes) > 0 {
		t.Errorf("a second upgrade wrote:\n%s", writes)
	}

	env.Patch("secret", "live", "data: {b: null}")
	target.WaitFor("secret", "live", "data", `{"a":"YQ=="}`)
	env.Delete("secret", "live")
	env.WaitGone("secret", "live")
	target.WaitGone("secret", "live")
}
