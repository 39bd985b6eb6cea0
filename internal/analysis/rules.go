package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

// A Rule is a set of rights on one resource.
type Rule struct {
	// Namespace is "" for a rule that holds in the whole cluster.
	Namespace string
	rbacv1.PolicyRule
	// Reasons name the lines of the script that need the rule.
	Reasons []string
}

// String returns a line such as "get, patch secrets/db in namespace shop".
func (r Rule) String() string {
	resource, subresource, _ := strings.Cut(r.Resources[0], "/")
	text := strings.Join(r.Verbs, ",") + " " + strings.TrimSuffix(strings.TrimSuffix(resource+"."+r.APIGroups[0], ".")+"/"+subresource, "/")
	if len(r.ResourceNames) > 0 {
		text += " named " + strings.Join(r.ResourceNames, ",")
	}
	if r.Namespace != "" {
		text += " in " + r.Namespace
	}
	return text
}

// A target is what a right is about. An empty namespace or name stands for all.
type target struct{ namespace, group, resource, name string }

func (t target) compare(other target) int {
	return slices.Compare([]string{t.namespace, t.group, t.resource, t.name}, []string{other.namespace, other.group, other.resource, other.name})
}

// wider returns the targets that include t, the widest first and t itself last.
func (t target) wider() []target {
	return []target{{"", t.group, t.resource, ""}, {t.namespace, t.group, t.resource, ""}, {"", t.group, t.resource, t.name}, t}
}

type right struct {
	target
	verb string
}

// rights maps each right to the reasons for it.
type rights map[right][]reason

type reason struct {
	file string
	line int32
	what string
}

func (r reason) compare(other reason) int {
	return cmp.Or(cmp.Compare(r.file, other.file), cmp.Compare(r.line, other.line), cmp.Compare(r.what, other.what))
}

func (rs rights) add(more rights) {
	for r, reasons := range more {
		rs[r] = append(rs[r], reasons...)
	}
}

// widest returns the widest of the rights that covers r.
func (rs rights) widest(r right) right {
	for _, t := range r.wider() {
		if rs[right{t, r.verb}] != nil {
			return right{t, r.verb}
		}
	}
	return r
}

var verbOrder = []string{"get", "list", "watch", "create", "update", "patch", "delete"}

// rules returns one rule for each target, less the rights that a wider one gives.
func (rs rights) rules() (all []Rule) {
	verbs, reasons := map[target][]string{}, map[target][]reason{}
	for r, why := range rs {
		r = rs.widest(r)
		verbs[r.target], reasons[r.target] = append(verbs[r.target], r.verb), append(reasons[r.target], why...)
	}
	for _, t := range slices.SortedFunc(maps.Keys(verbs), target.compare) {
		slices.SortFunc(verbs[t], func(a, b string) int {
			return cmp.Or(slices.Index(verbOrder, a)-slices.Index(verbOrder, b), cmp.Compare(a, b))
		})
		rule := Rule{Namespace: t.namespace, PolicyRule: rbacv1.PolicyRule{APIGroups: []string{t.group}, Resources: []string{t.resource}, Verbs: slices.Compact(verbs[t])}}
		if t.name != "" {
			rule.ResourceNames = []string{t.name}
		}
		slices.SortFunc(reasons[t], reason.compare)
		for _, why := range slices.Compact(reasons[t]) {
			rule.Reasons = append(rule.Reasons, fmt.Sprintf("%s:%d: %s", why.file, why.line, why.what))
		}
		all = append(all, rule)
	}
	return all
}
