def pod_spec(name="main", **requests):
    return {"restartPolicy": "Never", "containers": [{"name": name, "image": "app:1", "resources": {"requests": requests}}]}

def job():
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "j"},
            "spec": {"parallelism": 3, "suspend": True, "template": {"spec": pod_spec(cpu="250m")}}}

def group():
    return {"apiVersion": "leaderworkerset.x-k8s.io/v1", "kind": "LeaderWorkerSet", "metadata": {"name": "g"},
            "spec": {"replicas": 2, "leaderWorkerTemplate": {
                "size": 3, "leaderTemplate": {"spec": pod_spec("leader", cpu="1")}, "workerTemplate": {"spec": pod_spec("worker", cpu="500m")}}},
            "status": {"conditions": [{"type": "Available", "status": "True"}]}}

def pipeline(workers=2):
    return {"apiVersion": "example.com/v1", "kind": "Pipeline", "metadata": {"name": "p"}, "status": {"phase": "Active"},
            "spec": {"stages": [{"name": "fetch", "pod": pod_spec()}, {"name": "train", "workers": workers, "pod": pod_spec()}]}}

def gpu_template(gpus=1, claims=None):
    spec = {"restartPolicy": "Never", "containers": [{"name": "main", "image": "app:1", "resources": {"limits": {"nvidia.com/gpu": gpus}}}]}
    if claims:
        spec["resourceClaims"] = claims
    return {"metadata": {"labels": {"app": "a"}, "annotations": {"kite/simulate": "running"}}, "spec": spec}

def gpu_job(name, pods=1, labels={}, **template):
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name, "labels": labels},
            "spec": {"parallelism": pods, "template": gpu_template(**template)}}

def deployment(replicas=3):
    template = gpu_template()
    template["spec"]["restartPolicy"] = "Always"
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "d"},
            "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": "a"}}, "template": template}}

def devices(count):
    return {"devices": {"requests": [{"name": "g", "exactly": {"deviceClassName": "gpu.nvidia.com", "count": count}}]}}

def await_pods(job, count):
    for _ in range(600):
        if len(k8s.list("pods", labels="job-name=" + job)) == count:
            return
        time.sleep("100ms")
    fail("the Job has not made its pods")
