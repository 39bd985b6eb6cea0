def names(selector):
    return [cm.metadata.name for cm in k8s.list("configmaps", labels = selector) if cm.metadata.name != "kube-root-ca.crt"]

for name, labels in {"a": {"app": "web", "tier": "front"}, "b": {"app": "web", "matchLabels": "x"}, "c": {"app": ""}, "d": {}}.items():
    k8s.create(k8s.obj.config_map(name = name, labels = labels))

def term(key, operator, *values):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": values}]}

for selector, want in [
    ({"app": "web"}, "ab"),
    ({"app": "web", "tier": "front"}, "a"),
    ({"app": ""}, "c"),
    ({"matchLabels": "x"}, "b"),
    (k8s.get("configmap", "a").metadata.labels, "a"),
    ({"matchLabels": {"app": "web"}, "matchExpressions": None}, "ab"),
    ({"matchLabels": {"app": "web"}} | term("tier", "DoesNotExist"), "b"),
    (term("app", "In", "web", ""), "abc"),
    (term("app", "In", ""), "c"),
    (term("app", "NotIn", "web"), "cd"),
    (term("tier", "Exists"), "a"),
    ("", "abcd"),
    (None, "abcd"),
]:
    assert.eq((selector, "".join(names(selector))), (selector, want))

for selector, error in [
    ({}, "the selector is empty"),
    (k8s.get("configmap", "d").metadata.labels, "the selector is empty"),
    ({"matchLabels": {}, "matchExpressions": []}, "the selector is empty"),
    ({"matchLabels": None}, "the selector is empty"),
    ({"app": None}, 'value of "app": got NoneType, want string'),
    ({"matchLabels": {"app": None}}, 'value of "app": got NoneType, want string'),
    (term("app", "NotIn", None), "item 0: values: got NoneType"),
    ({"app": 1}, 'value of "app": got int'),
    ({"app": "web,tier=front"}, "Invalid value"),
    ({"app!": "web"}, "Invalid value"),
    (term("app", "In", "a),x notin (b"), "Invalid value"),
    (term("app", "In"), "can't be empty"),
    (term("app", "Like", "w"), "not a valid label selector operator"),
    ({"matchLabels": {"app": "web"}, "matchExpresions": []}, 'unknown field "matchExpresions"'),
    (["app=web"], "got list, want a selector"),
]:
    assert.fails(lambda: names(selector), error)

seen = []
k8s.watch("configmaps", labels = {"tier": "front"}, timeout = "30s", handler = lambda _, cm: seen.append(cm.metadata.name) or False)
assert.eq(seen, ["a"])
k8s.event(k8s.get("configmap", "a"), "Seen", "it has no labels")
assert.eq([len(k8s.events(labels = selector)) for selector in ["", {"a": "b"}]], [1, 0])

--- a controller and its related kinds
seen = []
for name in ["a", "b"]:
    k8s.create(k8s.obj.config_map(name = name, labels = {"name": name}))
controller = k8s.control(
    "configmaps",
    labels = {"matchLabels": {"name": "b"}},
    watch_related = [{"kind": "secrets", "labels": {"for": "b"}, "map": lambda secret: seen.append(secret.metadata.name)}],
    reconcile = lambda cm: seen.append(cm.metadata.name),
    block = False,
)

def await_count(n):
    while len(seen) < n:
        time.sleep("10ms")

await_count(1)
k8s.create([k8s.obj.secret(name = "other"), k8s.obj.secret(name = "chosen", labels = {"for": "b"})])
await_count(2)
controller.stop()
assert.eq(seen, ["b", "chosen"])

--- an absent field does not select everything in silence
service = k8s.create(k8s.obj.service(name = "external", type = "ExternalName", external_name = "example.com", selector = {}))

def pods(labels = None):
    return k8s.list("pods", labels = labels)

pods()
pods(None)
pods(service.spec.selector or "")
assert.eq(assert.logged(), "")

for _ in range(2):
    pods(service.spec.selector)
assert.matches(assert.logged(), r"^[^\n]*labels= is None, which selects every object[^\n]* field=service.spec.selector at=[^\n]*\n$")

assert.fails(lambda: pods(dig(service, "spec.selector")), r'labels: dig\(service, "spec.selector"\) is absent')
assert.fails(lambda: k8s.control("pods", labels = service.spec.matchLabels, reconcile = print), "service.spec.matchLabels is absent")
assert.fails(lambda: k8s.control("pods", namespace_labels = service.spec.selector, reconcile = print), "namespace_labels: service.spec.selector is absent")
