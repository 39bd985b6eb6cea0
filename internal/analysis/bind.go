package analysis

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"kite/internal/analysis/flow"
)

// handsOutRights adds what the server asks of a script that creates a role or a binding.
func (s *survey) handsOutRights(n need, o objects) {
	if o.resource.Group != rbacv1.GroupName || !slices.Contains(n.verbs, "create") {
		return
	}
	if o.resource.Plural == "roles" || o.resource.Plural == "clusterroles" {
		s.note("%s: the server lets a script make %s only with rights that it holds; declare those, or escalate, with k8s.requires",
			placeOf(n.pos), o.resource.Plural)
		return
	}
	known := len(o.roleRefs) > 0
	for _, ref := range o.roleRefs {
		if part, ok := ref.(*flow.Node); ok && part.Has("base") && slices.ContainsFunc(part.Field("base", nil), isNotNone) {
			known = false // k8s.obj.role_ref takes what it is not told from its base
			continue
		}
		kinds, otherKinds := orElse(flow.Set{ref}.Field("kind"), flow.String("Role")).Strings()
		names, otherNames := flow.Set{ref}.Field("name").Strings()
		known = known && !otherKinds && !otherNames && len(names) > 0
		for _, kind := range kinds {
			s.grantBind(n, o, kind, names)
		}
	}
	if !known {
		s.note(`%s: cannot tell which role is bound here; unless the script holds its rights, `+
			`declare each with k8s.requires("clusterroles", ["bind"], names = [...])`, placeOf(n.pos))
	}
}

// grantBind gives bind on roles of one kind. The server asks for it in the binding's namespace, even for a ClusterRole.
func (s *survey) grantBind(n need, binding objects, kind string, names []string) {
	if kind != "Role" && kind != "ClusterRole" {
		s.found.problem(n.pos, "a binding refers to a Role or a ClusterRole, not %q", kind)
		return
	}
	if kind == "ClusterRole" && slices.Contains(names, "cluster-admin") {
		s.note("%s: this binds cluster-admin, so the script can give itself every right there", placeOf(n.pos))
	}
	for _, role := range s.named(n.pos, rbacv1.GroupName+"/v1/"+kind, objects{namespaces: binding.namespaces}) {
		asked := *role.resource
		asked.Namespaced = binding.resource.Namespaced
		role.resource = &asked
		s.found.grantNamed(need{n.pos, "binds the role", []string{"bind"}, ""}, role, names)
	}
}
