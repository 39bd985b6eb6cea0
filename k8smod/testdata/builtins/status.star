--- status
obj = k8s.create({"apiVersion": fixture.custom_api_version(), "kind": "Widget", "metadata": {"name": "a"}, "spec": {}})
k8s.status(obj, {"phase": "New", "sizes": {"a": 1, "b": 2}})
written = k8s.status(obj, {"sizes": {"a": 3}})
assert.eq(written.status, {"phase": "New", "sizes": {"a": 3}})
assert.eq(k8s.status(obj, {"sizes": {"a": 3}}).metadata.resourceVersion, written.metadata.resourceVersion)
assert.eq(k8s.status(obj, {"phase": None}).status, {"sizes": {"a": 3}})
assert.fails(lambda: k8s.status(obj, {"f": len}), "status: .*f")
k8s.delete(obj)
assert.eq(k8s.try_status(obj, {"phase": "Gone"}).reason, "NotFound")

--- conditions
obj = k8s.create({"apiVersion": fixture.custom_api_version(), "kind": "Widget", "metadata": {"name": "a"}, "spec": {}})
long_ago = "2020-01-01T00:00:00Z"
k8s.status(obj, {"conditions": [{"type": type, "status": "True", "lastTransitionTime": long_ago} for type in ["Other", "Ready"]]})
k8s.patch(obj, {"spec": {"size": 2}})
latest = k8s.condition.set(obj, "Ready", reason = "Fine", message = "all well")
assert.eq(k8s.condition.get(latest, "ready"), {
    "type": "Ready", "status": "True", "reason": "Fine", "message": "all well", "observedGeneration": 1, "lastTransitionTime": long_ago,
})
latest = k8s.condition.set(obj, "Ready", False, observed_generation = False)
ready = k8s.condition.get(latest, "Ready")
assert.eq([ready.status, ready.reason, ready.observedGeneration], ["False", "Ready", None])
assert.ne(ready.lastTransitionTime, long_ago)
assert.eq([entry.type for entry in latest.status.conditions], ["Other", "Ready"])
assert.eq(k8s.condition.get(latest, "Absent"), None)
assert.fails(lambda: k8s.condition.set(obj, "Ready", "maybe"), 'want "True"')
assert.fails(lambda: k8s.condition.set(obj, ""), "type: is empty")

--- finalizers
obj = k8s.create(k8s.obj.config_map(name = "a"))
k8s.finalizer.add(obj, "example.com/a")
both = k8s.finalizer.add(obj, "example.com/b")
assert.eq(both.metadata.finalizers, ["example.com/a", "example.com/b"])
assert.eq(k8s.finalizer.add(obj, "example.com/a"), both)
assert.eq([k8s.finalizer.has(version, "example.com/a") for version in [obj, both]], [False, True])
k8s.delete(obj)
left = k8s.finalizer.remove(obj, "example.com/a")
assert.eq([left.metadata.finalizers, k8s.is_deleting(left), k8s.is_deleting(obj)], [["example.com/b"], True, False])
assert.fails(lambda: k8s.finalizer.add(obj, "example.com/c"), "no new finalizers")
assert.fails(lambda: k8s.finalizer.add(obj, "not valid"), "not a finalizer's name")
k8s.finalizer.remove(obj, "example.com/b")
assert.eq(k8s.get("cm", "a", missing_ok = True), None)

--- event and events
a, b = k8s.create([k8s.obj.config_map(name = name) for name in ["a", "b"]])
receipt = k8s.event(a, "FirstThing", "one")
assert.eq(receipt.keys(), ["apiVersion", "kind", "name", "namespace"])
k8s.event(a, "SecondThing", "two", type = "warning")
k8s.event(b, "Other", "three")
k8s.create({
    "apiVersion": "events.k8s.io/v1", "kind": "Event", "metadata": {"name": "modern"}, "type": "Normal", "reason": "Old", "note": "four",
    "eventTime": "2020-01-01T00:00:00.000000Z", "series": {"count": 5, "lastObservedTime": "2020-01-02T00:00:00.000000Z"},
    "action": "Test", "reportingController": "example.com/test", "reportingInstance": "test",
    "regarding": {"kind": "Secret", "name": "a", "namespace": fixture.namespace},
})

def messages(*args, **filters):
    return [event.message for event in k8s.events(*args, **filters)]

assert.eq(messages(), ["three", "two", "one", "four"])
assert.eq(messages(a), ["two", "one"])
assert.eq(messages(name = "a"), ["two", "one", "four"])
assert.eq(messages(kind = "cm", name = "a", type = "Warning"), ["two"])
assert.eq(messages(reason = "Thing", limit = 1), ["two"])
assert.eq(messages(since = "1h"), ["three", "two", "one"])
assert.eq(messages(name = "a,type=Warning"), [])
for everywhere in ["*", "all"]:
    assert.eq(messages(namespace = everywhere, fields = "involvedObject.uid=" + b.metadata.uid), ["three"])
first, old = k8s.events()[-2:]
assert.eq([first.name, first.source, first.count, first.regarding.uid, first.raw.kind], [receipt.name, "starkite", 1, a.metadata.uid, "Event"])
assert.eq([old.count, old.source, old.first_time, old.last_time], [5, "example.com/test", "2020-01-01T00:00:00Z", "2020-01-02T00:00:00Z"])
assert.matches(old.age, r"^\d+y")

namespace = k8s.get("ns", fixture.namespace)
assert.eq(k8s.event(namespace, "Wide", "five").namespace, "default")
assert.eq(messages(namespace), ["five"])
assert.fails(lambda: k8s.events(a, name = "b"), "neither may follow")
assert.fails(lambda: k8s.event(a, "Why", "what", type = "Error"), 'want "Normal" \\| "Warning"')

--- events in another namespace
other = fixture.other_namespace()
for about in [k8s.create(k8s.obj.config_map(name = "a")), k8s.get("ns", fixture.namespace)]:
    for _ in range(2):
        assert.eq(k8s.event(about, "Seen", about.kind, namespace = other).namespace, other)
    assert.eq([(e.message, e.count, e.regarding.uid) for e in k8s.events(about, namespace = other)], [(about.kind, 2, about.metadata.uid)])

--- wait_for
def pod(name, state):
    k8s.create(k8s.obj.pod(name = name, annotations = {"kite/simulate": state}, containers = [{"name": "app", "image": "app"}]))

for state in ["running", "succeeded", "failed", "pending"]:
    pod(state, state)
ready = k8s.wait_for("pod", "running")
assert.eq([ready.ready, ready.resource.status.phase], [True, "Running"])
assert.true(k8s.wait_for("pod", "running", condition = "Running", timeout = "1ns").ready)
assert.true(k8s.wait_for("pod", "succeeded", condition = "complete").ready)
failed = k8s.wait_for("pod", "failed", condition = "succeeded")
assert.eq([failed.ready, failed.message], [False, "Pod %s/failed has failed" % fixture.namespace])
late = k8s.wait_for("pod", "pending", timeout = "200ms")
assert.eq([late.ready, late.resource.metadata.name], [False, "pending"])
assert.matches(late.message, "timed out after 200ms")
assert.eq(k8s.try_wait_for("pod", "absent").reason, "NotFound")
assert.eq(k8s.wait_for("pod", "absent", condition = "deleted"), {"ready": True, "resource": None, "message": "deleted"})

--- watch
k8s.create([k8s.obj.config_map(name = "a", labels = {"seen": "yes"}), k8s.obj.config_map(name = "unseen")])
seen = []

def step(type, obj):
    seen.append((type, obj.metadata.name))
    if type == "ADDED":
        k8s.annotate(obj, {"a": "b"})
    elif type == "MODIFIED":
        k8s.delete(obj)
    else:
        return False

assert.eq(k8s.watch("cm", labels = "seen", handler = step), 3)
assert.eq(seen, [("ADDED", "a"), ("MODIFIED", "a"), ("DELETED", "a")])
assert.eq([(e.type, e.object.metadata.name) for e in k8s.watch("cm", fields = "metadata.name=unseen", timeout = "5s")], [("ADDED", "unseen")])
assert.fails(lambda: k8s.watch("cm", handler = lambda type, obj: fail("enough")), "enough")
assert.fails(lambda: k8s.watch("cm"), "needs handler= or timeout=")
assert.fails(lambda: k8s.watch("cm", fields = "data.x=1", timeout = "1m"), "not a known field selector")
