--- scale and rollout
containers = [{"name": "app", "image": "app:1"}]
k8s.create([k8s.obj.deployment(name = "web", containers = containers), k8s.obj.stateful_set(name = "db", containers = containers)])
for kind, name in [("deploy", "web"), ("sts", "db")]:
    scaled = k8s.scale(kind, name, 2)
    assert.eq([scaled.spec.replicas, scaled.spec.template.spec.containers[0].name], [2, "app"])
    assert.true(k8s.wait_for(kind, name).ready)
    assert.eq(k8s.rollout(kind, name), {"replicas": 2, "ready": 2, "updated": 2, "available": 2, "complete": True})

stamps = [k8s.rollout("sts", "db", action = "restart").spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"] for _ in range(2)]
assert.ne(*stamps)
assert.eq(k8s.rollout("deploy", "web", action = "pause").spec.paused, True)
k8s.set_image("deploy", "web", "app", "app:2")
assert.eq(k8s.rollout("deploy", "web").complete, False)
assert.fails(lambda: k8s.rollout("deploy", "web", action = "restart"), "is paused")
assert.eq(k8s.rollout("deploy", "web", action = "resume").spec.paused, None)
assert.eq(k8s.scale("deploy", "web", 0).spec.replicas, 0)

k8s.create([k8s.obj.config_map(name = "a"), k8s.obj.daemon_set(name = "agent", containers = containers, node_selector = {"no": "node"})])
assert.eq(k8s.rollout("ds", "agent").replicas, 0)
assert.fails(lambda: k8s.rollout("ds", "agent", action = "pause"), "only a Deployment can pause")
assert.fails(lambda: k8s.rollout("cm", "a"), "ConfigMap has no rollouts")
assert.fails(lambda: k8s.scale("ds", "agent", 1), "DaemonSet has no scale subresource")
assert.fails(lambda: k8s.scale("deploy", "web", -1), "got -1, want 0 to")
assert.eq(k8s.try_scale("deploy", "absent", 1).error, 'k8s.scale: deployments.apps "absent" not found')

--- set_image, set_env and set_resources
secret = {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}
k8s.create(k8s.obj.deployment(
    name = "web",
    replicas = 0,
    init_containers = [{"name": "setup", "image": "setup:1"}],
    containers = [{"name": "app", "image": "app:1", "env": [{"name": "A", "value": "1"}, secret]}, {"name": "proxy", "image": "proxy:1"}],
))

def pod(obj):
    return obj.spec.template.spec

assert.eq([c.image for c in pod(k8s.set_image("deploy", "web", "proxy", "proxy:2")).containers], ["app:1", "proxy:2"])
assert.eq(pod(k8s.set_image("deploy", "web", "setup", "setup:2")).initContainers[0].image, "setup:2")
assert.fails(lambda: k8s.set_image("deploy", "web", "ap", "app:2"), 'Deployment .*/web has no container "ap", only app, proxy, setup')

app, proxy = pod(k8s.set_env("deploy", "web", {"B": "", "A": "2"})).containers
assert.eq([app.env, proxy.env], [[{"name": "A", "value": "2"}, secret, {"name": "B"}], None])
assert.eq(pod(k8s.set_env("deploy", "web", {"A": None, "B": None, "TOKEN": "plain"})).containers[0].env, [{"name": "TOKEN", "value": "plain"}])
assert.eq(pod(k8s.set_env("deploy", "web", {"TOKEN": None})).containers[0].env, None)
assert.eq(pod(k8s.set_env("deploy", "web", {"C": "3"}, container = "proxy")).containers[1].env, [{"name": "C", "value": "3"}])
assert.fails(lambda: k8s.set_env("deploy", "web", {"PORT": 80}), 'value of "PORT": got int')

k8s.set_resources("deploy", "web", requests = {"cpu": 0.5, "memory": k8s.quantity("1Gi") * 2}, limits = {"example.com/gpu": 1})
assert.eq(pod(k8s.set_resources("deploy", "web", requests = {"cpu": None})).containers[0].resources, {"requests": {"memory": "2Gi"}, "limits": {"example.com/gpu": "1"}})
assert.fails(lambda: k8s.set_resources("deploy", "web"), "needs requests= or limits=")
assert.fails(lambda: k8s.set_resources("deploy", "web", limits = {"cpu": "lots"}), "quantities must match")

--- set_resources resizes a Pod
fixture.needs_resizing()
container = {"name": "app", "image": "app", "resources": {"requests": {"cpu": "100m"}}}
k8s.create(k8s.obj.pod(name = "a", annotations = {"kite/simulate": "pending"}, containers = [container]))
assert.eq(k8s.set_resources("pod", "a", requests = {"cpu": "200m"}).spec.containers[0].resources.requests.cpu, "200m")
assert.eq(k8s.get("pod", "a").spec.containers[0].resources.requests.cpu, "200m")
assert.fails(lambda: k8s.set_resources("pod", "a", limits = {"example.com/gpu": 1}), "only cpu and memory")

--- containers of other kinds
containers = [{"name": "app", "image": "app:1"}]
version = fixture.custom_api_version()
k8s.create([
    k8s.obj.cron_job(name = "a", schedule = "0 0 29 2 *", containers = containers),
    k8s.obj.pod(name = "a", containers = containers),
    {"apiVersion": version, "kind": "Widget", "metadata": {"name": "a"}, "spec": {"template": {"spec": {"containers": containers}}}},
    k8s.obj.config_map(name = "a"),
])
assert.eq(k8s.set_image("cronjob", "a", "app", "app:2").spec.jobTemplate.spec.template.spec.containers[0].image, "app:2")
assert.eq(k8s.set_image("pod", "a", "app", "app:2").spec.containers[0].image, "app:2")
assert.eq(k8s.set_image(version + "/Widget", "a", "app", "app:2").spec.template.spec.containers, [{"name": "app", "image": "app:2"}])
assert.fails(lambda: k8s.set_env("cm", "a", {"A": "1"}), "has no containers")

--- logs
k8s.create({"kind": "Pod", "metadata": {"name": "web"}, "spec": {"nodeName": fixture.node(), "containers": [{"name": "app", "image": "app"}]}})
path = "/containerLogs/%s/web/app" % fixture.namespace
assert.eq(k8s.logs("web"), path + "\n")
assert.eq(k8s.logs("web", container = "app", tail = 5, since = "1500ms", previous = True), path + "?previous=true&sinceSeconds=2&tailLines=5\n")
assert.fails(lambda: k8s.logs("web", container = "other"), "container other is not valid")
assert.fails(lambda: k8s.logs("../secrets/a"), "not a Pod's name")
assert.eq(k8s.try_logs("absent").reason, "NotFound")

--- evict
for name in ["free", "guarded"]:
    k8s.create(k8s.obj.pod(name = name, labels = {"app": name}, containers = [{"name": "app", "image": "app"}]))
k8s.create(k8s.obj.pdb(name = "guard", min_available = 1, selector = {"matchLabels": {"app": "guarded"}}))
assert.true(k8s.wait_for("pod", "guarded").ready)
k8s.watch("pdb", handler = lambda type, budget: budget.status.currentHealthy != 1)
refused = k8s.try_evict("guarded")
assert.eq(refused.reason, "TooManyRequests")
assert.contains(refused.error, "disruption budget")
assert.eq(k8s.evict("free", dry_run = True), True)
assert.eq(k8s.is_deleting(k8s.get("pod", "free")), False)
k8s.evict("free")
assert.true(k8s.wait_for("pod", "free", condition = "deleted").ready)
assert.eq(k8s.try_evict("free").reason, "NotFound")

--- cordon and taint
node = fixture.node()

def taints(obj):
    return [(taint.key, taint.value, taint.effect) for taint in obj.spec.taints[1:]]

assert.eq(k8s.cordon(node).spec.unschedulable, True)
assert.eq(k8s.uncordon(node).spec.unschedulable, None)
k8s.taint(node, "example.com/a", value = "1")
k8s.taint(node, "example.com/a", effect = "noexecute")
tainted = k8s.taint(node, "example.com/a", value = "2")
assert.eq(taints(tainted), [("example.com/a", "2", "NoSchedule"), ("example.com/a", None, "NoExecute")])
assert.eq(taints(k8s.untaint(node, "absent")), taints(tainted))
assert.eq(taints(k8s.untaint(node, "example.com/a", effect = "NoExecute")), [("example.com/a", "2", "NoSchedule")])
assert.eq(k8s.untaint(node, "example.com/a").spec.taints, [{"key": "test", "effect": "NoSchedule"}])
assert.fails(lambda: k8s.taint(node, "a=b"), "not a taint's key")
assert.fails(lambda: k8s.taint(node, "a", effect = "Never"), 'want "NoSchedule"')
assert.eq([k8s.try_cordon("absent").reason, k8s.try_untaint("absent", "a").reason], ["NotFound", "NotFound"])
