package karta

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kite/internal/base/input"
)

func placeable(instance *Instance) bool {
	return instance.Writable("spec.nodeSelector") && instance.Writable("spec.tolerations") && instance.Writable("spec.schedulerName")
}

// runsWithItsOperator reports whether a test beside a real operator has a manifest of the kind.
func runsWithItsOperator(d *Definition) bool {
	manifest := regexp.MustCompile(fmt.Sprintf(`apiVersion: %s,?\s+kind: %s\b`, d.Kind.GroupVersion(), d.Kind.Kind))
	files := slices.Concat(must(filepath.Glob("../../test/e2e/*_test.go")), must(filepath.Glob("../../test/operators/testdata/*.yaml")))
	return slices.ContainsFunc(files, func(path string) bool { return manifest.MatchString(must(input.ReadFile(path))) })
}

// kindRow gives the start of a definition's row in the manual, from what can be done to its fixtures.
func kindRow(t *testing.T, d *Definition) string {
	var read, scaled []string
	placed := "yes"
	for _, rules := range d.components {
		if len(rules.parts) > 0 || rules.pod != nil {
			read = append(read, rules.name)
		}
	}
	for _, fixture := range fixtures() {
		w := workloadOf(fixture)
		if w.definition != d {
			continue
		}
		for _, component := range must(w.Components(t.Context())) {
			for _, instance := range component.Instances {
				if instance.HasTemplate() && !placeable(instance) {
					placed = "no"
				}
				if instance.Copies != nil || instance.Scalable(t.Context()) {
					scaled = append(scaled, component.Name)
				}
			}
		}
	}
	slices.Sort(scaled)
	suspended := "no"
	switch {
	case d.Suspendable():
		suspended = "switch"
	case d.hasZeroFields():
		suspended = "to zero"
	case d.ScalesToZero():
		suspended = "switch, opt-in"
	}
	cells := []string{
		d.Kind.Kind, "`" + d.Kind.GroupVersion().String() + "`", strings.Join(read, ", "), placed,
		cmp.Or(strings.Join(slices.Compact(scaled), ", "), "no"), suspended, map[bool]string{true: "yes", false: "no"}[runsWithItsOperator(d)],
	}
	return "| " + strings.Join(cells, " | ") + " |"
}

func TestTableOfKinds(t *testing.T) {
	_, section, _ := strings.Cut(must(input.ReadFile("../../docs/karta.md")), "\n## Kinds\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, definition := range Catalog() {
		if row := kindRow(t, definition); !strings.Contains(section, "\n"+row) {
			t.Errorf("the table lacks:\n%s", row)
		}
	}
	rows := regexp.MustCompile("(?m)^\\| \\w+ \\| `").FindAllString(section, -1)
	expect(t, len(rows), fmt.Sprint(len(Catalog())))
}
