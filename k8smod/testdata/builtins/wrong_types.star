# A refusal shows the field and the cause, and not the object.
d = k8s.create(k8s.obj.deployment(name = "web", containers = [k8s.obj.container(name = "main", image = "a-long-image-name")]))
for patch, type, cause in [
    ({"spec": {"minReadySeconds": "5"}}, "merge", "spec.minReadySeconds: got string, want int32"),
    ([{"op": "add", "path": "/spec/paused", "value": "yes"}], "json", "spec.paused: got string, want bool"),
    ({"spec": {"minReadySeconds": "5"}}, "strategic", "spec.minReadySeconds: got string, want int32"),
    ({"spec": {"template": {"spec": {"containers": [{"name": "main", "resources": {"limits": {"cpu": "lots"}}}]}}}}, "strategic", "quantities must match"),
]:
    refused = k8s.try_patch(d, patch, type = type)
    assert.eq(refused.reason, "Invalid")
    assert.contains(refused.error, "Deployment %s/web" % d.metadata.namespace)
    assert.contains(refused.error, cause)
    assert.true(len(refused.error) < 250 and "a-long-image-name" not in refused.error)

assert.matches(k8s.try_status(d, {"replicas": "x"}).error, r"is invalid: status.replicas: got string, want int32$")

def config(data):
    return {"kind": "ConfigMap", "metadata": {"name": "a"}, "data": data}

assert.matches(k8s.try_create(config({"a": 5})).error, r": data\S*: got number, want string$")
for value, type in [(5, "number"), (True, "bool"), ([1], "array"), ({"b": "a long text"}, "object")]:
    assert.matches(k8s.try_apply(config({"a": value})).error, r"\.data\.a: expected string, got %s$" % type)
assert.matches(k8s.try_apply(config("a text")).error, r"\.data: expected map, got string$")

secret = k8s.create(k8s.obj.secret(name = "a", string_data = {"kept": "hunter2"}))
assert.matches(k8s.try_patch(secret, {"data": {"new": 5}}).error, r"^k8s.patch: Secret \S+/a is invalid: data\S*: got number, want base64 text$")

job = k8s.create(k8s.obj.job(name = "a", suspend = True, containers = [k8s.obj.container(name = "main", image = "one")]))
refused = k8s.try_patch(job, {"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "two"}]}}}})
assert.true("field is immutable" in refused.error and len(refused.error) < 250)
