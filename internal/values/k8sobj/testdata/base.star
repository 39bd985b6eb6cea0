--- YAML, as people save it
text = "\ufeffapiVersion: v1\r\nkind: ConfigMap\r\nmetadata:\r\n  name: a\r\n  labels: {x: '1', y: '2'}\r\ndata:\r\n  k: v\r\n"
assert.eq(k8s.obj.config_map(text, name = "b", labels = {"x": None, "z": "3"}, data = {"l": "w"}).to_dict(), {
    "apiVersion": "v1",
    "kind": "ConfigMap",
    "metadata": {"name": "b", "labels": {"y": "2", "z": "3"}},
    "data": {"k": "v", "l": "w"},
})

--- a value as the base derives its selector afresh
blue = k8s.obj.deployment(name = "blue", replicas = 2, containers = [{"name": "a", "image": "i"}])
green = k8s.obj.deployment(blue, name = "green")
assert.eq((green.replicas, green.selector.matchLabels, green.template_labels), (2, {"app": "green"}, {"app": "green"}))
assert.eq(blue.selector.matchLabels, {"app": "blue"})

--- the base wins over a default
assert.eq(k8s.obj.secret({"type": "kubernetes.io/tls"}, name = "a").type, "kubernetes.io/tls")
assert.eq(k8s.obj.container_port({"containerPort": 53, "protocol": "UDP"}).protocol, "UDP")
assert.eq(k8s.obj.service("{kind: Service, metadata: {name: a}}").selector, None)

--- a copy of a live object drops what belongs to the original, and keeps fields of a newer server
live = {
    "apiVersion": "v1",
    "kind": "ConfigMap",
    "metadata": {
        "name": "a",
        "uid": "u",
        "resourceVersion": "7",
        "creationTimestamp": "2030-01-02T15:04:05Z",
        "managedFields": [{"manager": "m"}],
        "finalizers": ["example.com/f"],
        "ownerReferences": [{"name": "o"}],
        "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}", "note": "n"},
    },
    "novelty": 1,
    "status": {},
}
assert.eq(k8s.obj.config_map(live, namespace = "other").to_dict(), {
    "apiVersion": "v1",
    "kind": "ConfigMap",
    "metadata": {"name": "a", "namespace": "other", "annotations": {"note": "n"}},
    "novelty": 1,
})

--- a wrong base
o = k8s.obj
[assert.fails(call, pattern) for call, pattern in [
    (lambda: o.config_map(o.secret(name = "a")), "base: got k8s.obj.secret, want k8s.obj.config_map"),
    (lambda: o.config_map("kind: Secret"), 'kind is "Secret", want "ConfigMap"'),
    (lambda: o.config_map("dta: {}", name = "a"), "did you mean data"),
    (lambda: o.config_map("metadata: 3"), "metadata: got int, want dict"),
    (lambda: o.config_map("data: {}\n---\ndata: {}"), "got 2 YAML documents"),
    (lambda: o.config_map(""), "got 0 YAML documents"),
    (lambda: o.config_map(3), "base: got int"),
    (lambda: o.secret("stringData:\n  k: *hunter2"), r"^k8s.obj.secret: base[:a-z 0-9]*: not valid YAML$"),
]]
