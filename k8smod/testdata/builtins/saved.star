--- manifests as people save them
clean = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  text: |\n    é\n    😀\n"
as_json = json.encode(yaml.decode(clean), indent = "\t")
version = k8s.apply(clean).metadata.resourceVersion
for form in [clean, "# comment\n---\n---\n" + clean + "---\n", as_json, '{"kind": "List", "items": [%s]}' % as_json]:
    for text in [form, "\ufeff" + form.replace("\n", "\r\n")]:
        applied = k8s.apply(text)
        assert.eq([applied.data, applied.metadata.resourceVersion], [{"text": "é\n😀\n"}, version])
assert.fails(lambda: k8s.apply(clean + "data: {}"), 'manifest:9: duplicate key "data"')

--- the output of kubectl get
exported = yaml.encode(k8s.create(k8s.obj.config_map(name = "a", data = {"k": "v"})))
assert.contains(exported, "uid: ")
k8s.label("cm", "a", {"later": "edit"})
assert.eq(k8s.apply(exported).data, {"k": "v"})
for restore in [k8s.apply, k8s.create]:
    k8s.delete("cm", "a")
    assert.eq(restore(exported).data, {"k": "v"})
