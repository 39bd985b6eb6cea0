package children

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestReplacementFitsAQuota(t *testing.T) {
	over := func(amounts string) error {
		return apierrors.NewForbidden(secrets.GroupResource(), "a", errors.New("exceeded quota: q, "+amounts))
	}
	const twoOfThree = "requested: cpu=2, used: cpu=2, limited: cpu=3"
	for name, c := range map[string]struct {
		replacement, old error
		want             bool
	}{
		"as large as the old":           {over(twoOfThree), over(twoOfThree), true},
		"larger, up to the limit":       {over("requested: cpu=3000m, used: cpu=2, limited: cpu=3"), over(twoOfThree), true},
		"larger than the limit":         {over("requested: cpu=3100m, used: cpu=2, limited: cpu=3"), over(twoOfThree), false},
		"the old one's use is unknown":  {over(twoOfThree), nil, false},
		"a count is always given back":  {over("requested: count/jobs.batch=1, used: count/jobs.batch=1, limited: count/jobs.batch=1"), nil, true},
		"the quota was exceeded before": {over("requested: count/jobs.batch=1, used: count/jobs.batch=2, limited: count/jobs.batch=1"), nil, false},
		"one of two does not fit":       {over("requested: cpu=2,memory=2Gi, used: cpu=2,memory=0, limited: cpu=3,memory=1Gi"), over(twoOfThree), false},
	} {
		needed, found := parseExcess(c.replacement)
		old, _ := parseExcess(c.old)
		if got := needed.fitsInPlaceOf(old); !found || got != c.want {
			t.Errorf("%s: understood %t, fits %t, want %t", name, found, got, c.want)
		}
	}
}
