package typecheck_test

import (
	"context"
	"testing"

	"kite/internal/base/input"
)

func TestAnAbandonedCheckLosesNoCRD(t *testing.T) {
	t.Parallel()
	const script = `[n for n in range(100000)]
k8s.apply(k8s.obj.crd("example.com", "v1", "Site", "sites"))
`
	checker := newChecker()
	check(t, checker, "a.star", script)
	abandoned, abandon := context.WithCancel(t.Context())
	abandon()
	if _, err := checker.Source(abandoned, input.ReadFile, "a.star", script); err == nil {
		t.Fatal("the check was not abandoned")
	}
	if _, err := check(t, checker, "a.star", script+"half_typed").Schemas.Find("sites"); err != nil {
		t.Error(err)
	}
}
