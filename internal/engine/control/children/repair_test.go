package children

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kite/internal/kube"
)

func TestForecast(t *testing.T) {
	mine := fieldSet(t, `{"f:spec":{"f:given":{},"f:dropped":{"f:a":{}},"f:shared":{},"f:mixed":{"f:a":{}}}}`)
	others := fieldSet(t, `{"f:metadata":{"f:labels":{"f:x":{}}},"f:spec":{"f:shared":{},"f:mixed":{"f:b":{}},"f:theirs":{}}}`)
	outcome := forecast{
		manifest: gjson.Parse(`{"metadata":{},"spec":{"given":1}}`),
		live: gjson.Parse(`{"metadata":{"labels":{"x":"y"}},
			"spec":{"given":2,"dropped":{"a":1},"shared":1,"mixed":{"a":1,"b":1},"theirs":1,"defaulted":1}}`),
		owned: mine.Union(others), dropped: mine.Difference(others),
	}
	if got, want := spelled(outcome.extras()), ".spec.defaulted .spec.mixed .spec.shared .spec.theirs"; got != want {
		t.Errorf("the extras are %s, want %s", got, want)
	}
	patch := outcome.patch([]fieldpath.Path{fieldpath.MakePathOrDie("spec", "theirs"), fieldpath.MakePathOrDie("spec", "mixed")})
	const want = `{"metadata":{"labels":{"x":"y"}},"spec":{"defaulted":1,"dropped":null,"given":1,"mixed":null,"shared":1,"theirs":null}}`
	if patch.Verb != kube.MergePatch || patch.Body != want {
		t.Errorf("got the %s %s, want the merge patch %s", patch.Verb, patch.Body, want)
	}
}

func TestComplaintsOf(t *testing.T) {
	duplicate := field.Duplicate(field.NewPath("spec", "ports").Index(1).Child("name"), "http")
	for refusal, want := range map[error]complaint{
		kube.Explain(apierrors.NewInvalid(schema.GroupKind{Kind: "Service"}, "s", field.ErrorList{duplicate})): {"spec.ports.name", `Duplicate value: "http"`},
		apierrors.NewBadRequest("no"): {"", "no"},
	} {
		if got := complaintsOf(refusal); !slices.Equal(got, []complaint{want}) {
			t.Errorf("%v: got %s, want %s", refusal, got, want)
		}
	}
}

func TestCulpritSearch(t *testing.T) {
	var extras []fieldpath.Path
	for _, text := range strings.Fields("spec.selector spec.replicas spec.pod.volume spec.pod.dns spec.pod.sidecar spec.strategy.rolling spec.strategy.note") {
		var path fieldpath.Path
		for key := range strings.SplitSeq(text, ".") {
			path = append(path, fieldpath.PathElement{FieldName: &key})
		}
		extras = append(extras, path)
	}
	// A rule complains of a field while one extra is there and another is gone. "" stands for no condition.
	type rule struct{ field, there, gone string }
	immutable := rule{"spec.selector", "", "selector"}
	for name, c := range map[string]struct {
		rules     []rule
		want      string
		maxTrials int
	}{
		"the field that is named":     {[]rule{{"spec.strategy.rolling", "rolling", ""}, immutable}, ".spec.strategy.rolling", 2},
		"one beside it":               {[]rule{{"spec.strategy.type", "rolling", ""}, immutable}, ".spec.strategy.rolling", 4},
		"two in different places":     {[]rule{{"spec.strategy", "rolling", ""}, {"spec.pod.dns", "dns", ""}}, ".spec.pod.dns .spec.strategy.rolling", 14},
		"one that another depends on": {[]rule{{"spec.pod.volume", "volume", ""}, {"spec.pod", "sidecar", "volume"}}, ".spec.pod.sidecar .spec.pod.volume", 10},
		"two bystanders, one in need of the other": {
			[]rule{{"spec.pod", "dns", ""}, {"spec.pod", "sidecar", "volume"}}, ".spec.pod.dns", 20,
		},
		"the same the other way round": {
			[]rule{{"spec.pod", "dns", ""}, {"spec.pod", "volume", "sidecar"}}, ".spec.pod.dns", 20,
		},
		"as far as one that must stay": {[]rule{{"<nil>", "dns", ""}, immutable}, ".spec.pod.dns", 13},
		"the manifest is to blame":     {[]rule{{"spec.pod.image", "", ""}}, "", 2},
		"that, and one must stay":      {[]rule{{"spec.pod.image", "", ""}, immutable}, "", 9},
		"the culprit must stay":        {[]rule{{"spec", "selector", ""}, immutable}, "", 9},
	} {
		trials := -1
		without := func(removed []fieldpath.Path) (complaints []complaint, _ error) {
			trials++
			for _, r := range c.rules {
				gone := spelled(removed)
				if (r.there == "" || !strings.Contains(gone, r.there)) && strings.Contains(gone, r.gone) {
					complaints = append(complaints, complaint{r.field, "wrong"})
				}
			}
			return complaints, nil
		}
		original, _ := without(nil)
		found, err := culpritSearch{original, without}.find(slices.Clone(extras))
		if err != nil || spelled(found) != c.want || trials > c.maxTrials {
			t.Errorf("%s: got %q and %v in %d trials, want %q in at most %d", name, spelled(found), err, trials, c.want, c.maxTrials)
		}
	}

	outage := errors.New("the server is down")
	found, err := culpritSearch{without: func([]fieldpath.Path) ([]complaint, error) { return nil, outage }}.find(extras)
	if found != nil || !errors.Is(err, outage) {
		t.Errorf("when a trial fails, got %q and %v", spelled(found), err)
	}
}

func TestKeylessItem(t *testing.T) {
	const omits = `: associative list with keys has an element that omits all key fields ["name"]`
	for message, want := range map[string]string{
		"failed to create manager for existing fields: failed to convert new object (n/a; /v1, Kind=A) to smd typed: .secrets: element 3" + omits: "/secrets/3",
		"failed to create typed live object (n/a; apps/v1, Kind=A): errors:\n  .spec.list: element 0" + omits + "\n  .b: element 1" + omits:       "/spec/list/0",
		"failed to create typed patch object (n/a; /v1, Kind=A): .secrets: element 3" + omits:                                                     "",
	} {
		if got := keylessItem(errors.New(message)); got != want {
			t.Errorf("%s: got %q, want %q", message, got, want)
		}
	}
}
