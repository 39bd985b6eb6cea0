TENANTS = "tenants.examples.kite.test"

def new_tenant(name):
    tenant = yaml.decode(fs.read_text("sample.yaml"))
    tenant["metadata"]["name"] = name
    return k8s.apply(tenant)

def groups(namespace):
    return {b.roleRef.name: [s.name for s in b.subjects] for b in k8s.list("rolebindings", namespace = namespace)}

def test_furnishes_repairs_and_removes_a_namespace():
    name = k8s.namespace_name() + "-blue"
    test.start("tenant-operator.star")
    tenant = new_tenant(name)
    assert_true(k8s.wait_for(TENANTS, name, timeout = "90s").ready)
    assert_equal(k8s.get("resourcequota", "tenant", namespace = name).spec.hard.pods, "20")
    assert_equal(groups(name), {"edit": ["blue-developers"], "view": ["support"]})

    k8s.patch("networkpolicy", "default-deny", {"spec": {"podSelector": {"matchLabels": {"nobody": "x"}}}}, namespace = name)
    test.eventually(lambda: not k8s.get("networkpolicy", "default-deny", namespace = name).spec.podSelector)

    k8s.patch(tenant, {"spec": {"viewers": None}})
    test.eventually(lambda: assert_equal(groups(name), {"edit": ["blue-developers"]}))

    k8s.delete(tenant)
    assert_true(k8s.wait_for("namespace", name, condition = "deleted", timeout = "90s").ready)

def test_gets_nothing_in_a_namespace_of_others():
    name = k8s.create(k8s.obj.namespace(generate_name = "taken-")).metadata.name
    defer(lambda: k8s.delete("namespace", name))
    test.start("tenant-operator.star")
    tenant = new_tenant(name)
    test.eventually(lambda: assert_equal(k8s.condition.get(k8s.get(TENANTS, name), "Ready").reason, "ChildConflict"), timeout = "90s")
    assert_equal(groups(name), {})

    k8s.delete(tenant)
    test.eventually(lambda: not k8s.get(TENANTS, name, missing_ok = True))
    assert_true(not k8s.is_deleting(k8s.get("namespace", name)))
