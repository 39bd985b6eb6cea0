--- get and list
other = fixture.other_namespace()
label = {"test": fixture.namespace}
k8s.create([k8s.obj.config_map(name = name, labels = label | {"name": name}) for name in ["b", "a"]])
k8s.create(k8s.obj.config_map(name = "c", labels = label), namespace = other)

def names(**query):
    return [obj.metadata.name for obj in k8s.list("configmaps", **query)]

for kind in ["cm", "ConfigMap", "configmaps", "v1/ConfigMap", "/v1/ConfigMap"]:
    assert.eq(k8s.get(kind, "a").metadata.namespace, fixture.namespace)
assert.eq(k8s.get("cm", "a").metadata.managedFields, None)
assert.eq(k8s.get("ns", other).kind, "Namespace")
assert.eq(k8s.get("cm", "c", missing_ok = True), None)
assert.eq(k8s.get("cm", "c", namespace = other).metadata.name, "c")
assert.eq(names(labels = "test"), ["a", "b"])
assert.eq(names(labels = "name=b"), ["b"])
assert.eq(names(fields = "metadata.name=a"), ["a"])
assert.eq(sorted(names(labels = "test=" + fixture.namespace, namespace = "*")), ["a", "b", "c"])
assert.eq(k8s.list("cm", labels = "test")[0].kind, "ConfigMap")

missing = k8s.try_get("cm", "absent")
assert.eq([missing.ok, missing.reason, missing.error], [False, "NotFound", 'k8s.get: configmaps "absent" not found'])
assert.fails(lambda: k8s.get("confgmaps", "a", missing_ok = True), "no kind.*did you mean configmaps")
assert.fails(lambda: k8s.get("cm", ""), "name is empty")
assert.fails(lambda: k8s.get("cm", "../secrets/a"), "invalid resource name")
assert.fails(lambda: k8s.get("cm", "a", watch = True), "only in a controller's handler")
assert.fails(lambda: k8s.get("cm", "a", timeout = "1ns"), r"no answer within 1ns \(timeout=\)")
assert.fails(lambda: k8s.list("cm", labels = "a in"), "not a label selector")
assert.fails(lambda: k8s.list("cm", fields = "data.x=1"), "not a known field selector")

--- create
made = k8s.create("""
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {generateName: b-}}
""")
assert.eq([obj.metadata.name[:2] for obj in made], ["a", "b-"])
assert.eq(k8s.try_create(made[0]).reason, "AlreadyExists")
assert.eq(type(k8s.create([k8s.obj.config_map(name = "one")])), "list")
assert.eq(k8s.create([]), [])
assert.eq(k8s.create({"kind": "ConfigMap", "metadata": {"name": "dry"}}, dry_run = True).apiVersion, "v1")
assert.eq(k8s.get("cm", "dry", missing_ok = True), None)
assert.fails(lambda: k8s.create([k8s.obj.config_map(name = "ok"), made[0]]), "object 2 of 2: .*already exists")
assert.fails(lambda: k8s.create({"metadata": {"name": "a"}}), "has no kind")
assert.fails(lambda: k8s.create({"kind": "ConfigMap"}), "has no metadata.name")
assert.fails(lambda: k8s.create(3), "got int, want an object")
assert.fails(lambda: k8s.create("kind: [ConfigMap"), "manifest")

--- apply
def apply(data, **options):
    return k8s.apply(k8s.obj.config_map(name = "a", data = data), **options)

apply({"x": "1", "y": "2"})
assert.eq(apply({"x": "1"}).data, {"x": "1"})
assert.eq(k8s.try_apply(k8s.obj.config_map(name = "a", data = {"x": "2"}), field_manager = "rival").reason, "Conflict")
assert.eq(apply({"x": "2"}, field_manager = "rival", force = True).data, {"x": "2"})
assert.eq(apply({"z": "3"}, dry_run = True).data, {"x": "2", "z": "3"})
owner = k8s.get("cm", "a")
assert.eq(owner.data, {"x": "2"})

child = k8s.apply(k8s.obj.secret(name = "child", string_data = {"a": "1", "b": "2"}), owner = owner)
assert.eq([(ref.uid, ref.controller) for ref in child.metadata.ownerReferences], [(owner.metadata.uid, True)])
assert.eq(k8s.apply(k8s.obj.secret(name = "child", string_data = {"a": "1"})).data, {"a": "MQ=="})
assert.fails(lambda: apply({}, owner = k8s.obj.config_map(name = "unsaved")), "no metadata.uid")
assert.fails(lambda: apply({}, owner = owner, namespace = fixture.other_namespace()), "must be in the same namespace")

--- a CRD can precede its objects
group = fixture.namespace + ".example.com"
crd = k8s.obj.crd(group, "v1", "Gadget", "gadgets", spec = {"size": {"type": "integer"}})
gadget = {"apiVersion": group + "/v1", "kind": "Gadget", "metadata": {"name": "a"}, "spec": {"size": 9007199254740993}}
assert.eq(k8s.apply([crd, gadget])[1].spec.size, 9007199254740993)
k8s.delete("crd", "gadgets." + group)

--- patch, label and annotate
obj = k8s.create(k8s.obj.config_map(name = "a", data = {"x": "1"}))
assert.eq(k8s.patch("cm", "a", {"data": {"y": "2"}}).data, {"x": "1", "y": "2"})
assert.eq(k8s.patch(obj, '{"data": {"x": null}}', type = "strategic").data, {"y": "2"})
assert.eq(k8s.patch(obj, [{"op": "add", "path": "/data/z", "value": "3"}], type = "json").data, {"y": "2", "z": "3"})
assert.eq(k8s.label("cm", "a", {"example.com/a": "1", "b": "2"}).metadata.labels, {"example.com/a": "1", "b": "2"})
assert.eq(k8s.label(obj, {"b": None}).metadata.labels, {"example.com/a": "1"})
assert.eq(k8s.annotate(obj, annotations = {"note": 'a "b"\n'}).metadata.annotations, {"note": 'a "b"\n'})
assert.fails(lambda: k8s.patch(obj, []), 'pass type="json"')
assert.fails(lambda: k8s.patch(obj, {}, type = "json"), "list of operations")
assert.fails(lambda: k8s.patch("cm", "a"), "missing argument patch")
assert.fails(lambda: k8s.patch(obj, "a", {}), "no name may follow")
assert.fails(lambda: k8s.label(obj, {"n": 1}), r'labels: value of "n": got int, want string; convert it with str\(\)')
assert.eq(k8s.try_label(obj, {"n": "not valid"}).reason, "Invalid")
assert.eq(k8s.try_annotate("cm", "absent", {"a": "b"}).reason, "NotFound")

--- an object that was remade is absent
old = k8s.create(k8s.obj.config_map(name = "a"))
k8s.delete(old)
new = k8s.create(k8s.obj.config_map(name = "a"))
for result in [
    k8s.try_patch(old, {"data": {"x": "1"}}),
    k8s.try_patch(old, {"data": {"x": "1"}}, type = "strategic"),
    k8s.try_patch(old, [{"op": "add", "path": "/data", "value": {}}], type = "json"),
    k8s.try_label(old, {"a": "b"}),
    k8s.try_delete(old),
    k8s.finalizer.try_add(old, "example.com/a"),
]:
    assert.eq(result.reason, "NotFound")
assert.eq(k8s.get("cm", "a"), new)

--- delete
k8s.create([k8s.obj.config_map(name = name) for name in ["a", "b"]])
assert.eq(k8s.delete("cm", "a"), True)
assert.eq(k8s.try_delete("cm", "a").reason, "NotFound")
assert.eq(k8s.delete("cm", "a", missing_ok = True), False)
k8s.apply(k8s.obj.config_map(name = "child"), owner = k8s.get("cm", "b"))
k8s.delete("cm", "b", propagation = "foreground")
assert.true(k8s.wait_for("cm", "b", condition = "deleted").ready)
assert.true(k8s.wait_for("cm", "child", condition = "deleted").ready)
assert.fails(lambda: k8s.delete("cm"), "must be followed by the object's name")
assert.fails(lambda: k8s.delete("cm", ""), "name is empty")
assert.fails(lambda: k8s.delete("cm", "a", propagation = "later"), 'want "Background"')

--- yaml
assert.eq(k8s.yaml([{"a": "yes"}, k8s.obj.namespace(name = "n1")]), 'a: "yes"\n---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: n1\n')
obj = k8s.create(k8s.obj.config_map(name = "a", data = {"mode": "0644", "text": "a\nb\n"}))
assert.eq(k8s.apply(k8s.yaml(obj), force = True).data, obj.data)
assert.fails(lambda: k8s.yaml({"f": len}), "f: ")

--- diff
def manifest(**data):
    return k8s.obj.config_map(name = "a", data = data)

new = k8s.diff(manifest(x = "1"))
assert.eq([new.has_drift, new.live, new.applied.data, k8s.get("cm", "a", missing_ok = True)], [True, None, {"x": "1"}, None])
stored = k8s.apply(manifest(x = "1", z = "2"))
assert.eq(k8s.diff(manifest(x = "1", z = "2")), {"has_drift": False, "drifted_fields": [], "conflicts": [], "diff": "", "live": stored, "applied": stored})
own, rival = k8s.diff([manifest(x = "3")])[0], k8s.diff(manifest(x = "3"), field_manager = "rival")
assert.eq([own.drifted_fields, own.conflicts, own.diff], [["data.x", "data.z"], [], '  data:\n-   x: "1"\n-   z: "2"\n+   x: "3"\n'])
assert.eq([rival.drifted_fields, rival.conflicts], [["data.x"], [{"field": ".data.x", "message": 'conflict with "starkite"'}]])
assert.eq(k8s.get("cm", "a"), stored)

k8s.apply(k8s.obj.secret(name = "a", string_data = {"password": "before"}))
secret = k8s.diff(k8s.obj.secret(name = "a", string_data = {"password": "after"}))
assert.eq(secret.diff, "  data:\n-   password: (hidden, old)\n+   password: (hidden, new)\n")
assert.eq(k8s.try_diff(manifest(**{"not valid": "1"})).reason, "Invalid")

# The server answers a patch of the wrong type with the whole Secret.
for patch, form in [({"immutable": "yes"}, "merge"), ([{"op": "add", "path": "/immutable", "value": "yes"}], "json")]:
    error = k8s.try_patch("secret", "a", patch, type = form).error
    assert.contains(error, "immutable: got string, want bool")
    assert.eq(base64.encode("before") in error, False)
