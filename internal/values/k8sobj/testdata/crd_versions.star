--- further versions
def make(old, **keywords):
    return k8s.obj.crd("example.com", "v1", "Site", "sites", spec = {"a": "string"}, status = {"url": "string"}, versions = {"v1beta1": old}, **keywords)

def summary(crd):
    return [(v["name"], v["served"], v["storage"], v.get("deprecated"), v.get("deprecationWarning")) for v in crd.to_dict()["spec"]["versions"]]

assert.eq(summary(make({})), [("v1", True, True, None, None), ("v1beta1", True, False, None, None)])
assert.eq(summary(make({"deprecated": "use v1"}, storage = "v1beta1")), [("v1", True, False, None, None), ("v1beta1", True, True, True, "use v1")])
assert.eq(summary(make({"served": False, "deprecated": True}))[1], ("v1beta1", False, False, True, None))
assert.eq(make({}).version, "v1")

same = make({}, printer_columns = [{"name": "A", "jsonPath": ".spec.a"}]).to_dict()["spec"]
[assert.eq(same["versions"][0][key], same["versions"][1][key]) for key in ("schema", "subresources", "additionalPrinterColumns")]
assert.eq(same.get("conversion"), None)

keep = lambda obj: obj
other = make({"spec": {"b": "string"}, "validations": [], "upgrade": keep, "downgrade": keep}, validations = [{"rule": "has(self.a)"}]).to_dict()["spec"]
assert.eq(other["versions"][1]["schema"]["openAPIV3Schema"]["properties"]["spec"], {"type": "object", "properties": {"b": {"type": "string"}}, "default": {}})
assert.eq(other["conversion"]["strategy"], "Webhook")

[assert.fails(call, pattern) for call, pattern in [
    (lambda: make({"spec": {"b": "string"}}), r'versions\["v1beta1"\]: needs the functions upgrade and downgrade, since from v1beta1 to v1 spec.b is removed'),
    (lambda: make({"spec": {"a": "integer"}}), "spec.a changes type from integer to string"),
    (lambda: make({"status": {"conditions": {"items": "object"}}}), "from v1 to v1beta1 status.url is removed"),
    (lambda: make({"upgrade": keep}), "needs both upgrade and downgrade"),
    (lambda: make({"upgrade": lambda: 1, "downgrade": keep}), r"wrong parameters; want fn\(obj\)"),
    (lambda: make({"serve": False}), "did you mean served"),
    (lambda: make({1: 2}), "key 1: got int"),
    (lambda: make("v1"), "got string, want dict"),
    (lambda: make({"spec": {"a": "strng"}}), r'versions\["v1beta1"\]: spec.a: unknown type'),
    (lambda: make({}, storage = "v1beta"), "did you mean v1beta1"),
    (lambda: k8s.obj.crd("example.com", "v1", "Site", "sites", versions = {"v1": {}}), "must name a version other than v1"),
]]
