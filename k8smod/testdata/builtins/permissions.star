--- every call that reaches a cluster needs the permission
# permissions: deny-all
obj = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}

for call in [
    lambda: k8s.control("cm", reconcile = lambda obj: None),
    lambda: k8s.schedule("@daily", lambda: None),
    lambda: k8s.wake(obj),
    lambda: k8s.children(obj),
    lambda: k8s.config(),
    lambda: k8s.get("cm", "a"),
    lambda: k8s.list("cm"),
    lambda: k8s.create(obj),
    lambda: k8s.apply(obj),
    lambda: k8s.diff(obj),
    lambda: k8s.patch(obj, {}),
    lambda: k8s.label(obj, {}),
    lambda: k8s.annotate(obj, {}),
    lambda: k8s.delete(obj),
    lambda: k8s.status(obj, {}),
    lambda: k8s.event(obj, "Why", "what"),
    lambda: k8s.condition.set(obj, "Ready"),
    lambda: k8s.finalizer.add(obj, "example.com/a"),
    lambda: k8s.finalizer.remove(obj, "example.com/a"),
    lambda: k8s.wait_for("cm", "a"),
    lambda: k8s.watch("cm", timeout = "1s"),
    lambda: k8s.events(),
    lambda: k8s.scale("deploy", "a", 1),
    lambda: k8s.rollout("deploy", "a"),
    lambda: k8s.set_image("deploy", "a", "app", "image"),
    lambda: k8s.set_env("deploy", "a", {}),
    lambda: k8s.set_resources("deploy", "a", limits = {}),
    lambda: k8s.logs("a"),
    lambda: k8s.evict("a"),
    lambda: k8s.cordon("a"),
    lambda: k8s.uncordon("a"),
    lambda: k8s.taint("a", "key"),
    lambda: k8s.untaint("a", "key"),
    lambda: k8s.context(),
    lambda: k8s.namespace_name(),
    lambda: k8s.version(),
    lambda: k8s.api_resources(),
]:
    assert.fails(call, "permission denied: using the cluster needs --allow-local")
same = lambda obj: obj
crd = k8s.obj.crd("example.com", "v2", "Site", "sites", versions = {"v1": {"upgrade": same, "downgrade": same}})
for call in [
    lambda: k8s.webhook("/", validate = lambda obj: None),
    lambda: k8s.conversion(crd),
    lambda: k8s.receiver("/", lambda request: None, token = "a-token-that-is-long-enough"),
]:
    assert.fails(call, "permission denied: listening on a port needs --allow-local")
assert.eq(k8s.try_get("cm", "a").reason, "PermissionDenied")

# These only look at their arguments.
assert.eq(k8s.yaml({"a": 1}), "a: 1\n")
assert.eq([k8s.is_deleting(obj), k8s.finalizer.has(obj, "a/b"), k8s.condition.get(obj, "Ready")], [False, False, None])

--- choosing credentials or their receiver needs more than the default
assert.fails(lambda: k8s.config(kubeconfig = fixture.kubeconfig), "permission denied: .* needs --allow-all")
assert.fails(lambda: k8s.config(server = fixture.server), "permission denied: .* needs --allow-net")
assert.eq(k8s.try_config(tls_server_name = "localhost").reason, "PermissionDenied")

--- reading any file is not enough for a kubeconfig
# permissions: allow-fs
assert.eq(k8s.try_config(kubeconfig = fixture.kubeconfig).reason, "PermissionDenied")
