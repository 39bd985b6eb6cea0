--- reading
o = parse('{"z": {"n": 9007199254740993, "f": 1.5}, "items": [{"a": null}], "from": "\\u00e9"}')
assert.eq([type(o), o.z.n, o["z"].f, o.absent, o["from"], o["items"][0].a], ["AttrDict", 9007199254740993, 1.5, None, "é", None])
assert.eq([list(o), o.keys(), len(o), "z" in o, "absent" in o, 1 in o], [["z", "items", "from"]] * 2 + [3, True, False, False])
assert.eq([o.get("absent"), o.get("absent", 1), o["items"][0].get("a", 1), o.z.values(), o.z.items()[1]], [None, 1, None, [o.z.n, 1.5], ("f", 1.5)])
assert.eq(str(o), '{"z": {"n": 9007199254740993, "f": 1.5}, "items": [{"a": None}], "from": "é"}')
assert.eq([type(dict(o)["z"]), type(o.to_dict()["items"][0]), dict(**o.z)["f"], bool(parse("{}"))], ["AttrDict", "dict", 1.5, False])
assert.fails(lambda: {o: 1}, "unhashable type: AttrDict")
assert.fails(lambda: o < o, "not defined")
o["absent"]  ### key "absent" not in AttrDict

--- edits stick, and the rest keeps its text
o = parse('{"keep": {"n": 1.50}, "spec": {"list": [{"a": 1}]}}')
o.spec.list.append(2)
o.spec.list[0].a += 1
o.spec["b"] = (True,)
o.spec |= {"c": None}
assert.eq(to_json(o), '{"keep":{"n": 1.50},"spec":{"list":[{"a":2},2],"b":[true],"c":null}}')
assert.fails(lambda: o.update({1: 2}), "keys are strings, not int")
assert.fails(lambda: [o.pop(key) for key in o], "during iteration")
assert.fails(lambda: o.pop("absent"), 'key "absent" not in AttrDict')
o.keys = 1  ### keys is a method of AttrDict; write \["keys"\]

--- absent labels and annotations
o = parse('{"metadata": {"annotations": null}, "spec": {"template": {"metadata": {}}}}')
labels = o.metadata.labels
assert.eq([labels, o.metadata["annotations"], o.spec.labels, "labels" in o.metadata], [{}, {}, None, False])
assert.eq(o.metadata, {"annotations": None})
assert.ne({"labels": {}}, o.metadata)
o.metadata.labels["a"] = "1"
labels["b"] = "2"
o.metadata.annotations.update(c = "3")
o.spec.template.metadata.labels.setdefault("d", "4")
assert.eq(o, {"metadata": {"labels": {"a": "1", "b": "2"}, "annotations": {"c": "3"}}, "spec": {"template": {"metadata": {"labels": {"d": "4"}}}}})

--- labels that were replaced stay replaced
metadata = parse('{"metadata": {}}').metadata
old = metadata.labels
metadata.labels = {"new": "1"}
old["old"] = "1"
assert.eq(metadata, {"labels": {"new": "1"}})

--- comparing
o, plain = parse('{"a": [1, {"b": 2}], "c": 3}'), {"c": 3.0, "a": [1, {"b": 2}]}
assert.eq([o == plain, plain == o, [o] == [plain], o in [plain], plain in (o,), o == parse(to_json(plain))], [True] * 6)
assert.eq([o == other for other in [{}, plain | {"c": 4}, {1: 1, 2: 2}, [], None, struct(**plain)]], [False] * 6)
assert.eq([plain | o, type({} | o), (o | {"c": 4}).c], [o, "AttrDict", 4])

--- values that contain themselves
o = parse('{"list": []}')
o.list.append(struct(o = o))
assert.eq(str(o), '{"list": [struct(o = ...)]}')
assert.contains(str(o.list), "...")
assert.fails(o.to_dict, "contains itself")
assert.fails(lambda: to_json(o), r"list\[0\].o.list.*contains itself")

--- what JSON cannot hold is named by its path alone
for value, cause in [(1 << 63, "integer does not fit in 64 bits"), (float("inf"), r"JSON has no \+inf"), (b"s3cret", "JSON has no bytes"), ("é"[:1], "string is not valid UTF-8")]:
    assert.fails(lambda: to_json({"data": [0, value]}), r"^to_json: data\[1\]: " + cause)
assert.fails(lambda: to_json(["x" * (1 << 20)] * 100), "larger than 64 MiB")
