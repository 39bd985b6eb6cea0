def set_budget(gpus):
    k8s.label("namespace", k8s.namespace_name(), {"example.com/gpu-budget": gpus})

def start(budget, **vars):
    defer(clean_up)
    set_budget(budget)
    test.start("gpu-budget.star", vars = vars)

def clean_up():
    set_budget(None)
    for kind in ["cronjobs", "jobs", "deployments"]:
        for obj in k8s.list(kind):
            k8s.delete(obj, missing_ok = True)
    test.eventually(lambda: not k8s.list("pods"))

def need_claims():
    if "resource.k8s.io/v1" not in [resource.group_version for resource in k8s.api_resources()]:
        skip("device claims need Kubernetes 1.34")

def expect(kind, name, suspended, verdict):
    def check():
        obj = k8s.get(kind, name)
        w = karta.workload(obj, scale_to_zero = True)
        assert_equal((w.suspended, obj.metadata.annotations.get("example.com/gpu-verdict")), (suspended, verdict))

    test.eventually(check)

def job(name, limits, claims = [], **metadata):
    spec = {"restartPolicy": "Never", "resourceClaims": claims, "containers": [{"name": "train", "image": "train:1", "resources": {"limits": limits}}]}
    template = {"metadata": {"annotations": {"kite/simulate": "running"}}, "spec": spec}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": dict(metadata, name = name), "spec": {"template": template}}

def cron_job(name, gpus, **spec):
    trial = k8s.obj.container(name = "trial", image = "train:1", resources = {"limits": {"nvidia.com/gpu": gpus}})
    return k8s.obj.cron_job(name = name, schedule = "0 0 29 2 *", containers = [trial], **spec)

def test_queues_what_can_wait_and_reports_the_rest():
    k8s.apply(fs.read_text("sample.yaml"))
    start("8")
    expect("job", "pretrain", False, "granted")
    expect("job", "tune", True, "held")
    k8s.apply(cron_job("sweep", 7))
    expect("cronjob", "sweep", True, "held")

    k8s.delete("job", "pretrain")
    expect("job", "tune", False, "granted")
    set_budget("13")
    expect("cronjob", "sweep", False, "granted")

    # The Deployment cannot be suspended, so it is reported and the others make way.
    k8s.patch("deployment", "inference", {"spec": {"replicas": 14}})
    expect("deployment", "inference", False, "exceeded")
    expect("job", "tune", True, "held")
    expect("cronjob", "sweep", True, "held")
    [warning] = test.eventually(lambda: k8s.list("events", fields = "reason=OverGPUBudget"))
    assert_equal(warning.message, "Workloads that cannot be suspended request 14 GPUs of 13")

    # Without the verdict, the CronJob counts as suspended by its owner, and stays so.
    k8s.annotate("cronjob", "sweep", {"example.com/gpu-verdict": None})
    k8s.patch("deployment", "inference", {"spec": {"replicas": 10}})
    expect("deployment", "inference", False, None)
    set_budget(None)
    expect("job", "tune", False, None)
    expect("cronjob", "sweep", True, None)

def test_counts_the_running_jobs_of_a_suspended_cron_job():
    nightly = k8s.apply(cron_job("nightly", 4, suspend = True))
    for name in ["run-1", "run-2"]:
        k8s.apply(job(name, {"nvidia.com/gpu": 4}), owner = nightly)
    test.eventually(lambda: len(k8s.list("pods")) == 2)
    start("8")
    k8s.apply(job("late", {"nvidia.com/gpu": 1}))
    expect("job", "late", True, "held")
    k8s.delete("job", "run-1")
    expect("job", "late", False, "granted")
    expect("job", "run-2", False, None)

def test_counts_slices_and_claims():
    start("1")
    k8s.apply(job("sliced", {"nvidia.com/mig-7g.80gb": 8}))
    expect("job", "sliced", True, "held")

    need_claims()
    claimed = k8s.apply(job("claimed", {}, claims = [{"name": "gpus", "resourceClaimTemplateName": "eight"}]))
    test.eventually(lambda: [event for event in k8s.events(claimed) if event.reason == "GPUCountUncertain"])
    devices = {"requests": [{"name": "gpus", "exactly": {"deviceClassName": "gpu.nvidia.com", "count": 8}}]}
    k8s.apply({"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaimTemplate", "metadata": {"name": "eight"}, "spec": {"spec": {"devices": devices}}})
    expect("job", "claimed", True, "held")

def test_a_shared_claim_counts_once():
    need_claims()
    devices = {"requests": [{"name": "gpus", "exactly": {"deviceClassName": "gpu.nvidia.com", "count": 4}}]}
    k8s.apply({"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "four"}, "spec": {"devices": devices}})
    start("4")
    for name in ["first", "second"]:
        k8s.apply(job(name, {}, claims = [{"name": "gpus", "resourceClaimName": "four"}]))
        expect("job", name, False, "granted")
    k8s.apply(job("third", {"nvidia.com/gpu": 1}))
    expect("job", "third", True, "held")
    expect("job", "second", False, "granted")

def test_a_workload_that_grows_pushes_no_other_out():
    start("4")
    for name in ["early", "late"]:
        growable = job(name, {"nvidia.com/gpu": 2})
        growable["spec"]["completions"] = 2
        k8s.apply(growable)
        expect("job", name, False, "granted")
    k8s.patch("job", "early", {"spec": {"parallelism": 2}})
    expect("job", "early", True, "held")
    expect("job", "late", False, "granted")

def test_scales_to_zero_when_asked():
    k8s.apply(fs.read_text("sample.yaml"))
    start("1", scale_to_zero = True)
    expect("deployment", "inference", True, "held")
    set_budget("2")
    expect("deployment", "inference", False, "granted")
    assert_equal(k8s.get("deployment", "inference").spec.replicas, 2)

def test_gives_back_what_an_earlier_run_scaled_to_zero():
    k8s.apply(fs.read_text("sample.yaml"))
    w = karta.workload(k8s.get("deployment", "inference"), scale_to_zero = True)
    w.suspend()
    w.object.metadata.annotations["example.com/gpu-verdict"] = "held"
    w.save()
    start("99")
    expect("deployment", "inference", False, None)
    assert_equal(k8s.get("deployment", "inference").spec.replicas, 2)

def test_an_unreadable_workload_holds_up_no_other():
    k8s.apply(fs.read_text("sample.yaml"))
    damaged = k8s.patch("deployment", "inference", {"metadata": {"annotations": {"kite/resume-replicas": "many"}}, "spec": {"replicas": 0}})
    start("1", scale_to_zero = True)
    expect("job", "tune", True, "held")
    test.eventually(lambda: [event for event in k8s.events(damaged) if "kite/resume-replicas" in event.message])
