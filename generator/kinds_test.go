package generator

import (
	"slices"
	"strings"
	"testing"

	"kite/internal/kube"
	"kite/internal/testenv"
)

func TestBuiltInKindsMatchTheServer(t *testing.T) {
	t.Parallel()
	client, err := kube.Connect(t.Context(), kube.Options{Kubeconfig: testenv.New(t).NewIdentity().Kubeconfig})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for _, ours := range builtInKinds() {
		for _, name := range slices.Concat(ours.ShortNames, []string{ours.String(), ours.Plural, strings.ToLower(ours.Kind)}) {
			got, _ := builtInKinds().Find(name)
			want, err := client.Known(name)
			if err != nil || got.String() != want.String() || got.Namespaced != want.Namespaced || got.HasStatus != want.HasStatus {
				t.Errorf("%s: the table has %#v, the server %#v (%v)", name, got, want, err)
			}
		}
	}
}
