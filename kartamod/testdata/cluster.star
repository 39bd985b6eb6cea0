--- save sends only the edits, once
load("./objects.star", "job")
k8s.apply(job())
w = karta.workload(k8s.get("job", "j"))
assert.eq(w.save(), False)
k8s.label("job", "j", {"theirs": "kept"})
template = w.templates[0]
template.metadata.labels["team"] = "ml"
assert.eq((w.save(), w.save(), w.patch()), (True, False, []))
template.metadata.labels["tier"] = "low"
assert.eq(w.save(), True)
stored = k8s.get("job", "j")
assert.eq((stored.metadata.labels.theirs, stored.spec.template.metadata.labels.team, stored.spec.template.metadata.labels.tier), ("kept", "ml", "low"))

--- refusals have reasons and keep the edits
load("./objects.star", "job")
k8s.apply(job())
w = karta.workload(k8s.get("job", "j"))
w.object.spec.parallelism = 5
k8s.patch("job", "j", {"spec": {"parallelism": 4}})
assert.eq((w.try_save().reason, len(w.patch())), ("Conflict", 1))
w = karta.workload(k8s.get("job", "j"))
w.templates[0].spec.containers[0].image = "app:2"
assert.eq(w.try_save().reason, "Invalid")
k8s.delete("job", "j")
assert.eq(w.try_save().reason, "NotFound")

--- an object with no namespace is saved in the script's
load("./objects.star", "job")
k8s.apply(job())
w = karta.workload(job())
w.resume()
w.save()
assert.eq(k8s.get("job", "j").spec.suspend, False)
