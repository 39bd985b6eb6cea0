package karta

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"kite/internal/base/input"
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
