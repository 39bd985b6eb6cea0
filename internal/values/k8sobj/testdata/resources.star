--- a workload selects its app label alone
web = k8s.obj.container(name = "web", image = "nginx")
assert.eq(k8s.obj.deployment(name = "site", namespace = "shop", containers = [web]).to_dict(), {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "site", "namespace": "shop"},
    "spec": {
        "selector": {"matchLabels": {"app": "site"}},
        "template": {"metadata": {"labels": {"app": "site"}}, "spec": {"containers": [{"name": "web", "image": "nginx"}]}},
    },
})

def check(make):
    def labels(**keywords):
        built = make(name = "site", containers = [web], **keywords)
        return built.selector.matchLabels, built.template_labels

    assert.eq(labels(labels = {"tier": "a"}), ({"app": "site"}, {"app": "site", "tier": "a"}))
    assert.eq(labels(labels = {"app": "x", "tier": "a"}), ({"app": "x"}, {"app": "x", "tier": "a"}))
    assert.eq(labels(labels = {"tier": "a"}, template_labels = {"app": "y"}), ({"app": "y"}, {"app": "y"}))
    assert.eq(labels(selector = {"matchLabels": {"role": "db"}}), ({"role": "db"}, {"role": "db"}))
    assert.eq(make(name = "site", template = k8s.obj.pod_template(containers = [web])), make(name = "site", containers = [web]))

[check(make) for make in (k8s.obj.deployment, k8s.obj.stateful_set, k8s.obj.daemon_set)]
assert.fails(lambda: k8s.obj.deployment(name = "x" * 64, containers = [web]), "give an app label or selector=")

--- a Service selects by the same rule
assert.eq(k8s.obj.service(name = "site").spec, {"type": "ClusterIP", "selector": {"app": "site"}})
assert.eq(k8s.obj.service(name = "site", labels = {"app": "x", "tier": "a"}).selector, {"app": "x"})
assert.eq(k8s.obj.service(name = "site", selector = {"role": "db"}).selector, {"role": "db"})
assert.eq(k8s.obj.service(name = "site", selector = {}).selector, None)
assert.eq(k8s.obj.service(name = "site", type = "ExternalName", external_name = "a.example").selector, None)

--- a Job has no selector and a valid restart policy
work = [k8s.obj.container(name = "work", image = "busybox")]
assert.eq(k8s.obj.job(name = "j", containers = work, active_deadline = 5, ttl_after_finished = 0).spec, {
    "activeDeadlineSeconds": 5,
    "ttlSecondsAfterFinished": 0,
    "backoffLimit": 6,
    "template": {"spec": {"containers": [{"name": "work", "image": "busybox"}], "restartPolicy": "Never"}},
})
assert.eq(k8s.obj.job(name = "j", containers = work, restart_policy = "OnFailure").restart_policy, "OnFailure")
assert.eq(k8s.obj.job(name = "j", template = {"spec": k8s.obj.pod_spec(containers = work)}).restart_policy, "Never")
assert.eq(k8s.obj.job(name = "j", containers = work, backoff_limit_per_index = 1).backoff_limit, None)
assert.fails(lambda: k8s.obj.job(name = "j", containers = work, restart_policy = "Always"), '"Never" or "OnFailure"')

nightly = k8s.obj.cron_job(name = "c", schedule = "@daily", containers = work, suspend = True, job_suspend = False, history_limit = 1, failed_history = 2)
assert.eq(nightly.spec, {
    "schedule": "@daily",
    "suspend": True,
    "concurrencyPolicy": "Allow",
    "successfulJobsHistoryLimit": 1,
    "failedJobsHistoryLimit": 2,
    "jobTemplate": {"spec": {
        "suspend": False,
        "template": {"spec": {"containers": [{"name": "work", "image": "busybox"}], "restartPolicy": "Never"}},
    }},
})

--- short keywords and defaults land in their fields
o = k8s.obj

def body(built):
    return {k: v for k, v in built.to_dict().items() if k not in ("apiVersion", "kind", "metadata")}

assert.eq(o.deployment(name = "a", revision_history = 2, replicas = 0).spec, {"revisionHistoryLimit": 2, "replicas": 0})
assert.eq(o.pod(name = "a", containers = [], service_account = "s", resource_claims = [{"name": "g", "claim_name": "c"}, {"name": "h", "template_name": "t"}]).spec, {
    "containers": [],
    "restartPolicy": "Always",
    "serviceAccountName": "s",
    "resourceClaims": [{"name": "g", "resourceClaimName": "c"}, {"name": "h", "resourceClaimTemplateName": "t"}],
})
assert.eq(o.service(name = "a", selector = {}, cluster_ip = "None", external_ips = ["192.0.2.1"]).spec, {"type": "ClusterIP", "clusterIP": "None", "externalIPs": ["192.0.2.1"]})
assert.eq(body(o.secret(name = "a", string_data = {"k": "v"})), {"type": "Opaque", "stringData": {"k": "v"}})
assert.eq(o.persistent_volume_claim(name = "a", resources = {"limits": {"storage": "2Gi"}}, storage = "1Gi", storage_class = "").spec, {
    "resources": {"limits": {"storage": "2Gi"}, "requests": {"storage": "1Gi"}},
    "storageClassName": "",
})
assert.eq(o.persistent_volume(name = "a", storage = "1Gi", host_path = "/data").spec, {
    "capacity": {"storage": "1Gi"},
    "hostPath": {"path": "/data"},
    "persistentVolumeReclaimPolicy": "Retain",
})
assert.eq(body(o.storage_class(name = "a", provisioner = "p")), {"provisioner": "p", "reclaimPolicy": "Delete"})
assert.eq(o.hpa(name = "a", scale_target_ref = {"kind": "Deployment", "name": "a"}, max_replicas = 3).min_replicas, 1)
claim = o.resource_claim(name = "a", device_class = "gpu", count = 2)
assert.eq(claim.spec, {"devices": {"requests": [{"name": "device", "exactly": {"deviceClassName": "gpu", "count": 2}}]}})
assert.eq(o.resource_claim_template(name = "a", spec = claim).to_dict()["spec"], {"spec": claim.spec})

--- a value is immutable, and does not follow its arguments
data = {"k": "v"}
settings = k8s.obj.config_map(name = "a", data = data)
data["k"] = "changed"
settings.to_dict()["data"]["k"] = "changed"
assert.eq(settings.data, {"k": "v"})
assert.eq(settings.immutable, None)
assert.eq(type(settings.to_dict()["data"]), "dict")
assert.ne(settings, k8s.obj.config_map(name = "a", data = data))
assert.fails(lambda: settings.dta, r"did you mean \.data")
settings.data["k"] = "lost"  ### frozen

--- any text stays text
text = 'a"b\\c\n\t\x00<é>\u2028'
assert.eq(k8s.obj.config_map(name = "a", data = {text: text}).data, {text: text})
assert.eq(k8s.obj.deployment(name = "a", containers = [], labels = {text: text, "0": ""}).template_labels, {text: text, "0": "", "app": "a"})

--- a printed Secret hides its values
printed = str(k8s.obj.secret(name = "a", data = {"token": "aHVudGVyMg=="}, string_data = {"password": "hunter2"}))
assert.contains(printed, "password")
assert.true("hunter2" not in printed and "aHVudGVy" not in printed)
