package generator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"kite/internal/analysis"
	"kite/internal/base/spell"
	"kite/internal/kube"
)

// connections are the subresources whose every request has the operation CONNECT.
var connections = []string{"pods/attach", "pods/exec", "pods/portforward", "pods/proxy", "nodes/proxy", "services/proxy"}

// checkReach fails for a resource that no request can match, and notes one that kite cannot vouch for.
// The API server accepts such a rule, and the policy is then never enforced.
func (r WebhookRule) checkReach(a *Analysis) error {
	known := slices.Clone(analysis.BuiltInKinds())
	for _, text := range a.CRDs {
		known = append(known, kube.ResourcesOf(kube.Parse(text))...)
	}
	for _, resource := range r.Resources {
		if slices.Contains(connections, resource) && !covers(r.Operations, admissionv1.Connect) {
			return fmt.Errorf("every request for %s is a CONNECT; add that to operations", resource)
		}
		plural, _, _ := strings.Cut(resource, "/")
		if plural == "validatingwebhookconfigurations" || plural == "mutatingwebhookconfigurations" {
			return fmt.Errorf("the API server asks no webhook about %s", plural)
		}
		if err := r.checkResource(a, known, plural); err != nil {
			return err
		}
	}
	return nil
}

func (r WebhookRule) checkResource(a *Analysis, known kube.Catalog, plural string) error {
	var versions, plurals []string
	var meant, elsewhere *kube.Resource
	for _, res := range known {
		if !covers(r.APIGroups, res.Group) {
			if res.Plural == plural && elsewhere == nil {
				elsewhere = res
			}
			continue
		}
		plurals = append(plurals, res.Plural)
		if plural == "*" || res.Plural == plural {
			versions = append(versions, res.Version)
		} else if meant == nil && (strings.EqualFold(res.Kind, plural) || slices.Contains(res.ShortNames, plural)) {
			meant = res
		}
	}
	// The group of a CRD has a dot.
	mayBeCustom := slices.ContainsFunc(r.APIGroups, func(group string) bool { return group == "*" || strings.Contains(group, ".") })
	switch {
	case slices.ContainsFunc(versions, func(version string) bool { return covers(r.APIVersions, version) }):
	case len(versions) > 0:
		a.note("--rule: kite knows no version %s of %s; unless the cluster serves it, the webhook is not called",
			strings.Join(r.APIVersions, " or "), plural)
	case meant != nil:
		return fmt.Errorf("a rule matches only the plural, so %s matches nothing; write %s", plural, ruleFor(meant))
	case mayBeCustom && elsewhere != nil:
		a.note("--rule: kite knows %s only as %s; unless the rule's group has them too, the webhook is not called", plural, ruleFor(elsewhere))
	case mayBeCustom && plural == "*":
	case mayBeCustom:
		a.note("--rule: kite knows no resource %s%s; unless the cluster has that plural, the webhook is not called", plural, spell.Hint(plural, plurals))
	case elsewhere != nil:
		return fmt.Errorf("the rule's group has no %s; write %s", plural, ruleFor(elsewhere))
	case len(plurals) == 0:
		return fmt.Errorf("there is no API group %s", strings.Join(r.APIGroups, " or "))
	default:
		return fmt.Errorf("the rule's group has no %s%s", plural, spell.Hint(plural, plurals))
	}
	return nil
}

// covers reports whether a list of a rule takes a value.
func covers[T ~string](list []T, value T) bool {
	return slices.Contains(list, value) || slices.Contains(list, "*")
}

func ruleFor(res *kube.Resource) string {
	return "group=" + cmp.Or(res.Group, "core") + " resource=" + res.Plural
}

func onlyDeletions(rules []admissionv1.RuleWithOperations) bool {
	return !slices.ContainsFunc(rules, func(rule admissionv1.RuleWithOperations) bool {
		return !slices.Equal(rule.Operations, []admissionv1.OperationType{admissionv1.Delete})
	})
}
