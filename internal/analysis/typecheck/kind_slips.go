package typecheck

import (
	"fmt"
	"strings"

	"go.starlark.net/syntax"

	"kite/internal/kube"
)

// A slip is a kind that is most likely misspelt. A controller would wait for it for ever, with none of its fields checked.
type slip struct {
	pos             syntax.Position
	spelling, meant string
}

func (s *survey) warnOfKinds() {
	told := map[slip]bool{} // one list of children may have several
	for _, one := range s.found.slips {
		if !told[one] {
			told[one] = true
			message := fmt.Sprintf("kite knows no kind %s (did you mean %s?)", one.spelling, one.meant)
			s.report.Findings = append(s.report.Findings, Finding{Range: s.rangeNear(one.pos), Severity: Warning, Code: UnknownKind, Message: message})
		}
	}
}

// longestOwnWord is the length up to which a near miss is likely a custom kind, as rules is beside roles.
const longestOwnWord = 5

// kindMeant returns the known resource that a spelling was most likely meant for, or "".
func kindMeant(spelling string, known kube.Catalog) string {
	readings, _ := kube.ParseKind(spelling) // the check of the arguments reports a failure
	for _, want := range readings {
		var nearMiss, elsewhere string
		isInGroup := false
		for _, res := range known {
			sameGroup := !want.Grouped || strings.EqualFold(res.Group, want.Group)
			sameName := strings.EqualFold(want.Name, res.Plural) || strings.EqualFold(want.Name, res.Kind)
			switch {
			case sameGroup && sameName:
				isInGroup = true // only the version differs, and some clusters may serve it
			case sameGroup && nearMiss == "" && len(want.Name) > longestOwnWord && (isSlip(want.Name, res.Plural) || isSlip(want.Name, res.Kind)):
				nearMiss = res.String()
			case sameName && elsewhere == "" && !res.Custom() && mistakesGroup(want.Group, res.Group):
				elsewhere = res.APIVersion() + "/" + res.Kind
			}
		}
		switch {
		case isInGroup:
			return ""
		case nearMiss != "":
			return nearMiss
		case elsewhere != "":
			return elsewhere
		}
	}
	return ""
}

// mistakesGroup reports whether a group cannot have a kind of its own by the name of one in the group right.
// That of a CRD always has a dot.
func mistakesGroup(group, right string) bool {
	return !strings.Contains(group, ".") || isSlip(group, right)
}
