# Gives each Tenant a Namespace of its name, with a quota, a default-deny policy and access for its groups.
#
# Deleting a Tenant deletes its Namespace and all that is in it.

CRD = k8s.obj.crd(
    "examples.kite.test", "v1", "Tenant", "tenants",
    spec = {
        "editors": {"type": "array", "items": {"type": "string"}},
        "viewers": {"type": "array", "items": {"type": "string"}},
        "pods": {"type": "integer", "minimum": 0, "default": 10},
    },
)

def binding(namespace, role, groups):
    return k8s.obj.role_binding(
        name = "tenant-" + role,
        namespace = namespace,
        role_ref = k8s.obj.role_ref(kind = "ClusterRole", name = role),
        subjects = [k8s.obj.subject(kind = "Group", name = group) for group in groups],
    )

def reconcile(tenant):
    name = tenant.metadata.name
    contents = [
        k8s.obj.resource_quota(name = "tenant", namespace = name, hard = {"pods": str(tenant.spec.pods)}),
        k8s.obj.network_policy(name = "default-deny", namespace = name, pod_selector = {}, policy_types = ["Ingress", "Egress"]),
    ]
    if tenant.spec.editors:
        contents.append(binding(name, "edit", tenant.spec.editors))
    if tenant.spec.viewers:
        contents.append(binding(name, "view", tenant.spec.viewers))

    # A Tenant named kube-system must get nothing in that Namespace, so the contents wait until it is this Tenant's.
    ours = k8s.children(tenant, "namespaces")
    return [k8s.obj.namespace(name = name)] + [k8s.child(item, when = ours) for item in contents]

def main():
    k8s.apply(CRD)
    k8s.control("tenants.examples.kite.test", reconcile = reconcile, children_anywhere = True, prune_limit = 10)
