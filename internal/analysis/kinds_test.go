package analysis

import (
	"slices"
	"strings"
	"testing"

	"kite/internal/kube"
	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestBuiltInKindsMatchTheServer(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Needs(testenv.AllBuiltInKinds)
	client, err := kube.Connect(t.Context(), kube.Options{Kubeconfig: env.NewIdentity().Kubeconfig})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for _, ours := range builtInKinds() {
		// An older CSINode has no status at all, so no script can lack the right to write it.
		statusIsNewer := ours.Kind == "CSINode" && !env.Has(testenv.CSINodeStatus)
		for _, name := range slices.Concat(ours.ShortNames, []string{ours.String(), ours.Plural, strings.ToLower(ours.Kind)}) {
			got, _ := builtInKinds().Find(name)
			want, err := client.Known(name)
			if err != nil || got.String() != want.String() || got.Namespaced != want.Namespaced || got.HasStatus != (want.HasStatus || statusIsNewer) {
				t.Errorf("%s: the table has %#v, the server %#v (%v)", name, got, want, err)
			}
		}
	}
}
