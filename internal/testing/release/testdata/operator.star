# The release ran this script to store the objects beside it. It never changes.

def reconcile(shop):
    name = shop.metadata.name
    print("reconciling", name)
    theme = k8s.get("configmap", "settings", watch = True).data.theme
    page = {"theme": theme}
    if shop.spec.sale:
        page["banner"] = "Sale"
    children = [
        k8s.obj.config_map(name = name + "-page", data = page),
        k8s.obj.deployment(name = name + "-web", replicas = 0, containers = [k8s.obj.container(name = "web", image = "web:1")]),
        {
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"name": name + "-web"},
            "spec": {"clusterIP": "None", "ports": [{"port": 80}]},
        },
        k8s.child(k8s.obj.secret(name = name + "-login", string_data = {"password": random.token(16)}), update = "never"),
        k8s.child(k8s.obj.config_map(name = name + "-orders", data = {"format": "1"}), keep = True),
    ]
    if shop.spec.sale:
        children.append(k8s.obj.service_account(name = name + "-sale"))
    if (shop.get("status") or {}).get("theme") != theme:
        k8s.event(shop, "Themed", "The theme has changed")
    return {"children": children, "status": {"theme": theme, "conditions": [{"type": "Open", "status": "True", "reason": "Themed"}]}}

def finalize(shop):
    print("finalizing", shop.metadata.name)
    k8s.event(shop, "Closed", "The shop has closed")

k8s.control(
    "shops.release.kite.test",
    reconcile = reconcile,
    finalize = finalize,
    labels = "managed",
    leader_election = True,
    field_manager = var_str("manager", "") or None,
)
