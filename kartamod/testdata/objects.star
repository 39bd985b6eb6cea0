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
