--- hasattr and getattr
d = cluster_object('{"metadata": {"name": "a"}, "spec": {"paused": false, "unset": null}}')
assert.eq([hasattr(d, name) for name in ["spec", "status", "get"]], [True, False, True])
assert.eq([hasattr(d.spec, name) for name in ["paused", "unset", "replicas"]], [True, True, False])
assert.eq([getattr(d.spec, name, 1) for name in ["paused", "unset", "replicas"]], [False, None, 1])
assert.eq(getattr(d.spec, "replicas"), None)
assert.eq(d.metadata.labels, {})
assert.true(not hasattr(d.metadata, "labels"))
d.metadata.labels["a"] = "b"
assert.true(hasattr(d.metadata, "labels"))
assert.eq([hasattr("", "split"), hasattr(struct(a = 1), "b"), getattr(struct(a = 1), "b", 2)], [True, False, 2])
assert.fails(lambda: getattr(struct(), "b"), "getattr: struct has no .b field")
assert.fails(lambda: hasattr(d), "hasattr: got 1 arguments, want 2")

--- an absent field is still None
absent = cluster_object("{}").spec
assert.eq([absent == None, type(absent), absent or 3, {None: 1}[absent], str(absent)], [True, "NoneType", 3, 1, "None"])

--- dig
d = cluster_object("""{
    "metadata": {"labels": {"app.kubernetes.io/name": "web"}},
    "spec": {"replicas": 0, "paused": false, "unset": null, "items": [{"from": "a"}, {"from": "b"}], "data": {"tls.crt": "x"}}
}""")
for path, want in [
    ("spec.replicas", 0),
    ("spec.paused", False),
    ("spec.unset", "default"),
    ("spec.unset.deeper", "default"),
    ("status.conditions[0].type", "default"),
    ("spec.values", "default"),
    ("spec.items[0].from", "a"),
    ("spec.items[-1].from", "b"),
    ("spec.items[2].from", "default"),
    ("spec.items[-3]", "default"),
    ("metadata.labels.app.kubernetes.io/name", "web"),
    ("metadata.annotations.example.com/a", "default"),
    ('spec.data["tls.crt"]', "x"),
    ("['spec'].data['tls.crt']", "x"),
    (["spec", "data", "tls.crt"], "x"),
    (("spec", "items", 1, "from"), "b"),
    (["spec.replicas"], "default"),
]:
    assert.eq((path, dig(d, path, "default")), (path, want))
    assert.eq((path, dig(d.to_dict(), path, default = "default")), (path, want))
assert.eq([dig(None, "a.b"), dig(None, "a", 1), dig(struct(a = [5]), "a[0]"), dig([[1]], "[0][0]")], [None, 1, 5, 1])
for path in ["", "a..b", "a.", ".a", "a[*]", "$.a", "a[b]", "a[0", "a b", "example.com/a"]:
    assert.fails(lambda: dig(d, path), "is not a path such as")
assert.fails(lambda: dig(d, []), "the list is empty")
assert.fails(lambda: dig(d, ["spec", d.kind]), "step 1: got NoneType")
assert.fails(lambda: dig(d, "spec.items.from", 1), r'cannot read \["from"\] of a value of type list')
assert.fails(lambda: dig(d, "spec.replicas.a", 1), "of a value of type int")
assert.fails(lambda: dig(d, "spec[0]", 1), "of a value of type AttrDict")
