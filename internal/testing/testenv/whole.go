package testenv

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// byChance matches what differs between any two runs: times, UIDs, cluster IPs, keys and certificates.
var byChance = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z|\b10\.\d+\.\d+\.\d+\b|(?m:(uid|kite/hash|tls\.crt|tls\.key|ca\.crt): .*$)`)

// CompareWithWholeObjects previews one pass of a "kite run" with trimmed caches, and one with whole objects.
// It fails the test unless both print the same and try the same writes, and returns what they print.
func (e *Env) CompareWithWholeObjects(command Command) string {
	e.t.Helper()
	preview := func(flags ...string) (stdout string, outcome []string) {
		variant := command
		variant.Args = slices.Concat(command.Args, []string{"--once", "--dry-run"}, flags)
		kite := e.Start(variant)
		outcome = []string{"exit " + strconv.Itoa(kite.Wait())}
		// Parallel workers have no order.
		outcome = slices.AppendSeq(outcome, strings.Lines(byChance.ReplaceAllString(kite.Stdout(), "*")))
		for _, r := range kite.Requests() {
			if r.DryRun && r.Resource != "events" {
				outcome = append(outcome, strings.Join([]string{r.Verb, r.Resource, r.Subresource, r.Namespace, r.Name, "\n"}, " "))
			}
		}
		if strings.Contains(kite.Stderr(), "--whole-objects") {
			e.t.Errorf("too little was kept:\n%s", kite.Stderr())
		}
		slices.Sort(outcome)
		return kite.Stdout(), outcome
	}
	// Times have whole seconds. One that a preview sets has to differ from the stored one in both diffs.
	stored := time.Now().Unix()
	Eventually(e.t, func() error { return Equal("a later second", time.Now().Unix() > stored, true) })
	stdout, trimmed := preview()
	if _, whole := preview("--whole-objects"); !slices.Equal(trimmed, whole) {
		e.t.Errorf("with trimming:\n%s\n\nwith whole objects:\n%s", strings.Join(trimmed, ""), strings.Join(whole, ""))
	}
	return stdout
}
