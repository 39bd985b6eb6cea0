package karta

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"kite/internal/base/input"
	"kite/internal/karta/jq"
)

func TestManual(t *testing.T) {
	page := must(input.ReadFile("../../docs/karta-definitions.md"))
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(page, -1)
	w := must(NewWorkload(must(ParseFile("manual", blocks[0][1]))[0], toJSON(blocks[1][1])))
	totals := must(w.Totals(t.Context()))
	claims := []string{fmt.Sprintf("is `%s`, with %d pods that request %s CPUs",
		must(w.Status(t.Context())).Canonical, totals.Pods, totals.TotalRequests.Strings()["cpu"])}
	for _, claim := range claims {
		if !strings.Contains(page, claim) {
			t.Errorf("the page does not say: %s", claim)
		}
	}
}

func TestManualOnAnnotations(t *testing.T) {
	ctx, page := t.Context(), must(input.ReadFile("../../docs/karta-definitions.md"))
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(page, -1)
	objects := must(input.Objects("manual", blocks[3][1]))
	w := must(NewWorkload(must(ParseFile("manual", blocks[2][1]))[0], objects[0].JSON))
	w.SetOptions(Options{Resolver: Objects{objects[1].JSON}, ScaleToZero: true})
	totals := must(w.Totals(ctx))
	_, reason, err := w.Suspendable(ctx)
	check(t, err)
	claim := fmt.Sprintf("has %d pods with %d GPUs and %s CPU. It has the gap %q, and cannot be\nsuspended because %q.",
		totals.Pods, must(w.Devices(ctx)).GPUs, totals.TotalRequests.Strings()["cpu"], strings.Join(must(w.Gaps(ctx)), "; "), reason)
	if !strings.Contains(page, claim) {
		t.Errorf("the page does not say: %s", claim)
	}

	r := &reading{compiler: jq.Compile}
	w.definition.readExtensions(r, tree(w.definition.JSON))
	for _, s := range r.sections {
		for _, key := range s.known {
			if key != "sweep" && !strings.Contains(key, ".") && !strings.Contains(page, "`"+key+"`") {
				t.Errorf("the page does not explain %s in %s", key, s.path)
			}
		}
	}
}
