--- names, status and columns
crd = k8s.obj.crd("example.com", "v1", "Site", "sites", short_names = ["st"], categories = ["all"], printer_columns = [{"name": "Host", "jsonPath": ".spec.host"}]).to_dict()
assert.eq((crd["apiVersion"], crd["kind"], crd["metadata"]), ("apiextensions.k8s.io/v1", "CustomResourceDefinition", {"name": "sites.example.com"}))
assert.eq(crd["spec"]["names"], {"kind": "Site", "plural": "sites", "singular": "site", "shortNames": ["st"], "categories": ["all"]})
assert.eq(crd["spec"]["scope"], "Namespaced")
(version,) = crd["spec"]["versions"]
assert.eq(version["subresources"], {"status": {}})
assert.eq([(c["name"], c["type"]) for c in version["additionalPrinterColumns"]], [("Ready", "string"), ("Host", "string"), ("Age", "date")])
assert.eq(version["schema"]["openAPIV3Schema"]["properties"]["status"]["properties"]["conditions"]["x-kubernetes-list-map-keys"], ["type"])

own = k8s.obj.crd("example.com", "v1", "Site", "sites", scope = "cluster", printer_columns = [{"name": "READY", "jsonPath": ".status.up"}])
assert.eq(([c.name for c in own.printer_columns], own.scope), (["READY", "Age"], "Cluster"))

--- schemas
def schema(**keywords):
    return k8s.obj.crd("example.com", "v1", "Site", "sites", **keywords).to_dict()["spec"]["versions"][0]["schema"]["openAPIV3Schema"]

def field(declared):
    return schema(spec = {"f": declared})["properties"]["spec"]["properties"]["f"]

[assert.eq(field(kept), kept) for kept in [
    {"type": "integer", "minimum": 0, "maximum": 9, "exclusiveMaximum": True, "multipleOf": 3, "default": 0},
    {"type": "string", "enum": ["a", None], "nullable": True, "pattern": "^a\\d$", "maxLength": 3, "description": "d"},
    {"type": "array", "items": {"type": "string"}, "minItems": 1, "x-kubernetes-list-type": "set"},
    {"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf", "message": "m"}]},
    {"x-kubernetes-int-or-string": True, "anyOf": [{"type": "integer"}, {"type": "string"}]},
    {"type": "object", "properties": {"required": {"type": "boolean"}}, "oneOf": [{"required": ["required"]}]},
    {"type": "object", "additionalProperties": {"type": "string"}},
]]
assert.eq(field("string"), {"type": "string"})
assert.eq(field({"items": "string"}), {"type": "array", "items": {"type": "string"}})
assert.eq(field("object"), {"type": "object", "x-kubernetes-preserve-unknown-fields": True})
assert.eq(
    field({"required": ["c"], "properties": {"b": {"type": "string", "required": True}, "a": {"type": "string", "required": False}, "c": "string"}}),
    {"type": "object", "required": ["b", "c"], "properties": {name: {"type": "string"} for name in ("a", "b", "c")}},
)
assert.eq(schema(spec = {"f": {"type": "string", "required": True}})["required"], ["spec"])
assert.eq(schema(spec = {"f": "string"})["properties"]["spec"]["default"], {})

status = schema(status = {"url": "string", "conditions": {"items": {"properties": {"type": "string", "severity": "string"}}}})["properties"]["status"]["properties"]
assert.eq(sorted(status), ["conditions", "observedGeneration", "url"])
[assert.contains(status["conditions"]["items"]["properties"], name) for name in ("severity", "reason", "lastTransitionTime")]

loop = {}
loop["items"] = loop
[assert.fails(call, pattern) for call, pattern in [
    (lambda: field({"type": "integer", "minimun": 1}), r"spec.f: unknown field minimun \(did you mean minimum\?\)"),
    (lambda: field({"type": "integer", "minimum": "1"}), "spec.f.minimum: got string, want number"),
    (lambda: field({"items": {"properties": {"g": "strng"}}}), r'spec.f.items.properties.g: unknown type "strng" \(did you mean string\?\)'),
    (lambda: field("array"), "an array needs items"),
    (lambda: field({"description": "d"}), "missing type"),
    (lambda: field(3), "got int, want dict"),
    (lambda: field(loop), "contains itself"),
    (lambda: schema(validations = [{"rul": "true"}]), "did you mean rule"),
    (lambda: schema(printer_columns = [{"name": "A"}]), r"printer_columns\[0\]: a column needs name and jsonPath"),
    (lambda: schema(scope = "Global"), "scope: got"),
]]
