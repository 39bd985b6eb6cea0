package generator

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"kite/internal/base/spell"
)

// A WebhookRule says which requests the API server sends to a webhook.
type WebhookRule struct {
	admissionv1.RuleWithOperations
	// Path is that of the webhook, or "" for all of the script's.
	Path string
}

var (
	ruleKeys   = []string{"group", "version", "resource", "operations", "path"}
	operations = []string{"CREATE", "UPDATE", "DELETE", "CONNECT", "*"}
)

// ParseWebhookRule reads text such as "group=apps resource=deployments,daemonsets operations=CREATE".
func ParseWebhookRule(text string) (rule WebhookRule, _ error) {
	given := map[string]string{}
	for word := range strings.FieldsSeq(text) {
		key, value, isSetting := strings.Cut(word, "=")
		if _, repeated := given[key]; repeated {
			return rule, fmt.Errorf("%s is given twice; separate its values with commas", key)
		} else if !isSetting || !slices.Contains(ruleKeys, key) {
			return rule, fmt.Errorf("%q is not KEY=VALUE with a key among %s%s", word, strings.Join(ruleKeys, ", "), spell.Hint(key, ruleKeys))
		}
		given[key] = value
	}
	lists := map[string][]string{}
	for _, field := range [][2]string{{"group", "*"}, {"version", "*"}, {"resource", ""}, {"operations", "CREATE,UPDATE"}} {
		key := field[0]
		value, ok := given[key]
		if !ok {
			value = field[1]
		}
		lists[key] = strings.Split(value, ",")
		if key != "group" && slices.Contains(lists[key], "") {
			return rule, errors.New(key + " needs a value")
		} else if len(lists[key]) > 1 && slices.Contains(lists[key], "*") {
			return rule, errors.New(key + ": * must stand alone")
		}
	}
	for _, group := range lists["group"] {
		if group == "core" || group == `""` {
			group = ""
		}
		if group != "" && group != "*" && len(validation.IsDNS1123Subdomain(group)) > 0 {
			return rule, fmt.Errorf("group %q is not a lower-case name without a version, as in group=apps version=v1", group)
		}
		rule.APIGroups = append(rule.APIGroups, group)
	}
	for _, resource := range lists["resource"] {
		// The API server would accept these, and never call the webhook.
		if resource != strings.ToLower(resource) || strings.Contains(resource, ".") {
			return rule, fmt.Errorf("resource %q is not a lower-case plural, as in group=apps resource=deployments", resource)
		}
	}
	for _, operation := range lists["operations"] {
		if !slices.Contains(operations, strings.ToUpper(operation)) {
			return rule, fmt.Errorf("%q is not an operation; want one of %s", operation, strings.Join(operations, ", "))
		}
		rule.Operations = append(rule.Operations, admissionv1.OperationType(strings.ToUpper(operation)))
	}
	rule.APIVersions, rule.Resources, rule.Path = lists["version"], lists["resource"], given["path"]
	return rule, nil
}
