--- the cluster and the connection
assert.eq(k8s.namespace_name(), fixture.namespace)
assert.ne(k8s.context(), "")
version = k8s.version()
assert.eq(version.keys(), ["major", "minor", "git_version", "platform"])
assert.true(version.git_version.startswith("v%s.%s" % (version.major, version.minor)))
autoscalers = [r for r in k8s.api_resources() if r.kind == "HorizontalPodAutoscaler"]
assert.eq([(r.name, r.group_version, r.namespaced, "watch" in r.verbs) for r in autoscalers], [("horizontalpodautoscalers", "autoscaling/v2", True, True)])

--- a further client
other = fixture.other_namespace()
client = k8s.config(context = k8s.context(), namespace = other)
assert.eq([type(client), client.namespace_name(), client.server(), client.tls_server_name()], ["k8s.client", other, fixture.server, ""])
obj = client.create({"apiVersion": fixture.custom_api_version(), "kind": "Widget", "metadata": {"name": "a"}})
assert.eq(obj.metadata.namespace, other)
assert.eq(client.finalizer_add(obj, "example.com/a").metadata.finalizers, ["example.com/a"])
assert.eq(client.finalizer_remove(obj, "example.com/a").metadata.finalizers, None)
assert.eq(client.condition_set(obj, "Ready").status.conditions[0].status, "True")
assert.eq(client.try_get("cm", "absent").error, 'k8s.client.get: configmaps "absent" not found')
assert.eq([name for name in ["control", "webhook", "obj", "yaml"] if hasattr(client, name)], [])
assert.eq(k8s.config().namespace_name(), fixture.namespace)
client.close()
assert.fails(lambda: client.list("cm"), "the client is closed")
assert.fails(lambda: k8s.config(context = "absent"), 'context "absent" does not exist')
assert.fails(lambda: k8s.config(timeout = "1ns"), "no answer within 1ns")

--- a kubeconfig or server of the script's choice
# permissions: allow-all
assert.eq(k8s.config(kubeconfig = fixture.kubeconfig).namespace_name(), fixture.namespace)
assert.eq(k8s.config(server = fixture.server, tls_server_name = "localhost").tls_server_name(), "localhost")
assert.fails(lambda: k8s.config(tls_server_name = "wrong.example.com"), "certificate is valid for")
assert.fails(lambda: k8s.config(server = fixture.unused_address()), "cannot use the API server at https://127.0.0.1")
assert.fails(lambda: k8s.config(kubeconfig = "absent.yaml"), "builtins/absent.yaml")

--- a further client in a handler
home, away = fixture.other_namespace(), fixture.other_namespace()
plain, pinned = k8s.config(), k8s.config(namespace = away)

def reconcile(obj):
    assert.eq([k8s.namespace_name(), plain.namespace_name(), pinned.namespace_name()], [home, home, away])
    assert.eq(pinned.list("cm", labels = "absent", watch = True), [])
    pinned.apply(k8s.obj.config_map(name = obj.metadata.name, data = obj.data))

k8s.create(k8s.obj.config_map(name = "a", labels = {"copy": "yes"}, data = {"x": "1"}), namespace = home)
controller = k8s.control("cm", namespace = home, labels = "copy", reconcile = reconcile, block = False)
pinned.watch("cm", fields = "metadata.name=a", handler = lambda type, obj: False)
controller.stop()
assert.eq(pinned.get("cm", "a").data, {"x": "1"})
