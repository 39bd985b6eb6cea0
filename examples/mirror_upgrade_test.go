package examples_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"kite/internal/testing/testenv"
)

// The objects are as the released example left them.
func TestMirrorUpgrade(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	target := env.NewNamespace()
	env.Patch("namespace", target.Namespace, "metadata: {labels: {mirror-from: "+env.Namespace+"}}")
	for _, name := range []string{"live", "deleted"} {
		source := env.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, labels: {mirror: "true"},
  finalizers: [examples.kite.test/mirror], annotations: {kite/finalizer.secret-mirror: examples.kite.test/mirror}}, data: {a: YQ==, b: Yg==}}`, name))
		target.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s, labels: {examples.kite.test/source: %q}}, data: {a: YQ==, b: Yg==}}",
			name, source.Str("metadata.uid")))
	}
	env.Delete("secret", "deleted")

	folder := filepath.Join(testenv.Root(), "examples", "secret-mirror")
	env.RunFile(filepath.Join(folder, "upgrade.star"), "--var=sources="+env.Namespace).WaitExit(0)
	env.WaitGone("secret", "deleted")
	target.WaitGone("secret", "deleted")

	env.RunFile(filepath.Join(folder, "secret-mirror.star"))
	target.WaitFor("secret", "live", "data", `{"a":"YQ==","b":"Yg=="}`)
	env.Patch("secret", "live", "data: {b: null}")
	target.WaitFor("secret", "live", "data", `{"a":"YQ=="}`)
	env.Delete("secret", "live")
	env.WaitGone("secret", "live")
	target.WaitGone("secret", "live")
}
