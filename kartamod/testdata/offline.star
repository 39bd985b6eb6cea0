--- status and totals
load("./objects.star", "group")
w = karta.workload(group())
assert.eq((w.status, w.statuses, w.phase), ("Running", ["Running"], None))
assert.eq(w.conditions, [{"type": "Available", "status": "True"}])
assert.eq((w.replicas, w.pods), (9, 6))
assert.eq((w.requests, w.total_requests), ({"cpu": "1500m"}, {"cpu": "4"}))
assert.eq((w.suspendable, w.suspended, w.patch()), (False, False, []))
assert.eq(w.try_suspend().reason, "NotSuspendable")
assert.eq(str(w), "<Workload LeaderWorkerSet g>")
for value in [w, w.components[0], w.components[0].instances[0], karta.definitions()[0]]:
    assert.true(len([getattr(value, name) for name in dir(value)]) >= 6)
w.statsu  ### did you mean .status

--- components
load("./objects.star", "group")
w = karta.workload(group())
assert.eq([c.name for c in w.components], ["leaderworkerset", "group", "leader", "worker"])
worker = w.component("worker")
assert.eq((worker.kind, worker.error, worker.parent.kind), ("apps/v1/StatefulSet", None, None))
assert.eq(worker.parent.children, [w.component("leader"), worker])
assert.eq((w.components[0].parent, worker.parent.instances[0].template), (None, None))
i = worker.instances[0]
assert.eq((i.id, i.replicas, i.min_replicas, i.max_replicas), ("", 4, None, None))
w.object.spec.replicas = 5
assert.eq(i.replicas, 10)
w.component("boss")  ### no component "boss", only .*"leader"

--- locate
load("./objects.star", "group")
w = karta.workload(group())
labels = {"leaderworkerset.sigs.k8s.io/" + k: v for k, v in {"name": "g", "group-index": "1", "worker-index": "2"}.items()}
at = w.locate({"metadata": {"labels": labels}})
assert.eq((at.component.name, at.instance.replicas, at.replica), ("worker", 4, "1"))
assert.eq((at.gang.group, at.gang.keys, at.gang.size, at.gang.topology), ("group", ["g", "1"], 3, None))
assert.eq(w.try_locate({"metadata": {"name": "stranger"}}).reason, "NoComponent")

--- edits show everywhere but in the original
load("./objects.star", "job")
original = job()
w = karta.workload(original)
w.templates[0].spec.containers[0].resources.requests.cpu = "1"
assert.eq(w.total_requests.cpu, "3")
assert.eq(w.object.spec.template.spec.containers[0].resources.requests.cpu, "1")
assert.eq(w.patch(), [{"op": "replace", "path": "/spec/template/spec/containers/0/resources/requests/cpu", "value": "1"}])
assert.eq(original, job())

--- a dict taken earlier keeps working and undoes nothing
load("./objects.star", "job")
w = karta.workload(job())
template, whole = w.templates[0], w.object
containers = template.spec.containers
w.resume()
w.templates[0].spec.priorityClassName = "low"
assert.eq(template.spec.priorityClassName, "low")
whole.spec.template.spec.schedulerName = "gang"
assert.eq(w.templates[0].spec.schedulerName, "gang")
containers[0].image = "app:2"
assert.eq(sorted([op.path for op in w.patch()]),
          ["/spec/suspend"] + ["/spec/template/spec/" + field for field in ["containers/0/image", "priorityClassName", "schedulerName"]])
assert.eq(w.suspended, False)

--- an edit with no place fails until it is taken back
load("./objects.star", "pipeline")
w = karta.workload(pipeline(), definition=karta.definition("pipeline.yaml"))
stage = w.component("stage").instances[1]
assert.eq((w.phase, stage.id, stage.writable("metadata.labels"), stage.writable("spec.nodeSelector")), ("Active", "train", False, True))
template = stage.template
template.spec.hostname = "h"
template.metadata = {"labels": {"a": "b"}}
for _ in range(2):
    refused = w.try_patch()
    assert.eq(refused.reason, "NotWritable")
    assert.matches(refused.error, r"stage\[train\]: metadata.*no place")
template.pop("metadata")
assert.eq([op.path for op in w.patch()], ["/spec/stages/1/pod/hostname"])
template.spec.self = w
w.pods  ### spec.self: cannot convert Workload

--- one component's error
load("./objects.star", "pipeline")
w = karta.workload(pipeline("many"), karta.definition("pipeline.yaml"))
assert.eq((w.status, w.component("stage").instances), ("Running", []))
assert.contains(w.component("stage").error, "replicasPath")
w.pods  ### component "stage"

--- definitions
load("./objects.star", "job", "pipeline")
job_definition = [d for d in karta.definitions() if d.kind == "batch/v1/Job"][0]
assert.eq((job_definition.origin, job_definition.suspendable, job_definition.child_kinds, job_definition.error), ("built-in", True, ["v1/Pod"], None))
assert.eq(karta.workload(job(), job_definition).pods, 3)
assert.eq(karta.try_workload(pipeline()).reason, "NoDefinition")
assert.fails(lambda: karta.workload(pipeline(), job_definition), "describes batch/v1/Job, not example.com/v1/Pipeline")
assert.fails(lambda: karta.workload({"kind": "Job"}), "needs a valid apiVersion")
assert.fails(lambda: karta.workload(None), "got NoneType, want object")
assert.fails(lambda: karta.definition("../kartamod.go"), "--allow-fs")
faulty = karta.try_definition({"metadata": {"name": "d"}, "spec": {"structureDefinition": {"rootComponent": {}}}})
assert.eq(faulty.reason, "InvalidDefinition")
assert.contains(faulty.error, 'definition "d": spec.structureDefinition.rootComponent.kind')

--- constructors are objects too
w = karta.workload(k8s.obj.deployment(name="web", replicas=2, containers=[k8s.obj.container(name="a", image="a")]))
assert.eq(w.pods, 2)

--- a shared workload is read-only
load("./objects.star", "job")
w = karta.workload(job())
early = w.templates[0]
shared_dict()["w"] = w.components[0]
assert.eq(w.pods, 3)
assert.fails(w.resume, "frozen Workload")
assert.fails(lambda: early.clear(), "frozen")
w.object.spec.parallelism = 1  ### frozen

--- saving needs the cluster
load("./objects.star", "job")
karta.workload(job()).save()  ### --permissions|--allow

--- devices, with names of the script's own
load("./objects.star", "gpu_job")
obj = gpu_job("j", pods=2)
obj["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"].update({"google.com/tpu": 4, "example.com/card": 3, "example.com/gpu-ram": 9})
w = karta.workload(obj)
assert.eq((w.gpus, w.accelerators, w.live), (2, {"google.com/tpu": 8, "nvidia.com/gpu": 2}, None))
assert.true("example.com/gpu-ram" in w.gaps[0])
w = karta.workload(obj, devices={"gpus": ["example.com/card"], "ignored": ["*-ram"]})
assert.eq((w.gpus, w.gaps), (8, []))
karta.workload(obj, devices={"gpu": []})  ### unknown key "gpu"

--- error says beforehand that the totals would raise
load("./objects.star", "gpu_job")
assert.eq(karta.workload(gpu_job("j")).error, None)
w = karta.workload(gpu_job("j", gpus="lots"))
assert.true("lots" in w.error and "lots" in w.gaps[0])
w.gpus  ### lots

--- a claim that cannot be looked up is a gap
load("./objects.star", "gpu_job")
w = karta.workload(gpu_job("j", gpus=0, claims=[{"name": "g", "resourceClaimTemplateName": "eight"}]))
assert.eq((w.gpus, w.accelerators, len(w.gaps)), (0, {}, 1))
assert.true('ResourceClaimTemplate "eight"' in w.gaps[0])

--- suspendable goes by the object
load("./objects.star", "pod_spec")
spec = {"rayClusterSpec": {"headGroupSpec": {"template": {"spec": pod_spec()}}}}
w = karta.workload({"apiVersion": "ray.io/v1", "kind": "RayJob", "metadata": {"name": "r"}, "spec": spec})
assert.eq((w.suspendable, w.try_suspend().reason), (False, "NotSuspendable"))
assert.true("shutdownAfterJobFinishes" in w.unsuspendable_reason)
w.object.spec.shutdownAfterJobFinishes = True
assert.eq((w.suspendable, w.unsuspendable_reason), (True, None))

--- scaling to zero is asked for
load("./objects.star", "deployment")
assert.eq(karta.workload(deployment()).suspendable, False)
w = karta.workload(deployment(), scale_to_zero=True)
w.suspend()
assert.eq((w.suspended, w.object.spec.replicas, w.gpus, karta.workload(w.object).gpus), (True, 0, 3, 0))
w = karta.workload(w.object, scale_to_zero=True)
w.resume()
assert.eq((w.suspended, w.object.spec.replicas), (False, 3))

--- replicas can be assigned
load("./objects.star", "deployment", "group")
w = karta.workload(deployment())
instance = w.components[0].instances[0]
instance.replicas += 2
assert.eq((instance.scalable, w.gpus, w.patch()), (True, 5, [{"op": "replace", "path": "/spec/replicas", "value": 5}]))
w = karta.workload(group())
w.scale(4)
assert.eq((w.pods, w.component("group").instances[0].copies), (12, 4))
assert.eq(karta.workload({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "a"}]}}).try_scale(2).reason, "NotScalable")
instance.replicas = -1  ### replicas: 

--- nothing else of an instance can be assigned
load("./objects.star", "deployment")
karta.workload(deployment()).components[0].instances[0].max_replicas = 1  ### only to .replicas
