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

--- list gives the top-level workloads, and owner leads back to them
load("./objects.star", "await_pods", "deployment", "gpu_job", "gpu_template")
k8s.apply([deployment(), gpu_job("j", pods=2, gpus=4, labels={"team": "ml"})])
k8s.apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "lone"}, "spec": gpu_template()["spec"]})
k8s.wait_for("deployment", "d")
await_pods("j", 2)
found = karta.list()
assert.eq([str(w) for w in found], ["<Workload Deployment d>", "<Workload Job j>", "<Workload Pod lone>"])
assert.eq([(w.gpus, w.live.gpus, w.live.pods, w.live.gaps) for w in found], [(3, 3, 3, []), (8, 8, 2, []), (1, 1, 1, [])])
assert.eq((found[1].live.requests, found[1].live.accelerators), ({"nvidia.com/gpu": "8"}, {"nvidia.com/gpu": 8}))
for w in found:
    pods = [k8s.get("pod", name) for name in w.live.pod_names]
    assert.eq(w.live.since, min([pod.metadata.creationTimestamp for pod in pods]))
    assert.eq([str(karta.owner(pod)) for pod in pods], [str(w)] * len(pods))
assert.eq([(str(w), w.live.pods) for w in karta.list(labels="team=ml")], [("<Workload Job j>", 2)])
assert.eq(karta.list(labels="app=a"), [])
assert.eq([w.suspendable for w in karta.list(scale_to_zero=True)], [True, True, False])
karta.owner(k8s.get("job", "j"))  ### want a v1 Pod

--- a watch needs a handler
karta.list(watch=True)  ### only in a controller's handler

--- the count to resume to is stored, and an autoscaler is a gap
load("./objects.star", "deployment")
k8s.apply(deployment())
w = karta.workload(k8s.get("deployment", "d"), scale_to_zero=True)
w.suspend()
w.save()
assert.eq(k8s.get("deployment", "d").spec.replicas, 0)
w = karta.workload(k8s.get("deployment", "d"), scale_to_zero=True)
w.resume()
w.save()
assert.eq((k8s.get("deployment", "d").spec.replicas, w.gaps), (3, []))
k8s.apply({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "h"},
           "spec": {"maxReplicas": 9, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "d"}}})
assert.true('HorizontalPodAutoscaler "h"' in karta.workload(w.object).gaps[0])
