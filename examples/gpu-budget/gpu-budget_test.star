def set_budget(gpus):
    k8s.label("namespace", k8s.namespace_name(), {"example.com/gpu-budget": gpus})

def expect(kind, name, suspended, verdict):
    def check():
        obj = k8s.get(kind, name)
        assert_equal((karta.workload(obj).suspended, obj.metadata.annotations.get("example.com/gpu-verdict")), (suspended, verdict))

    test.eventually(check)

def test_queues_what_can_wait_and_reports_the_rest():
    k8s.apply(fs.read_text("sample.yaml"))
    trial = k8s.obj.container(name = "trial", image = "train:1", resources = {"limits": {"nvidia.com/gpu": 3}})
    k8s.apply(k8s.obj.cron_job(name = "sweep", schedule = "0 0 29 2 *", containers = [trial]))
    set_budget("8")
    test.start("gpu-budget.star", vars = {"kinds": ["jobs", "deployments", "cronjobs"]})
    expect("job", "tune", True, "held")
    expect("cronjob", "sweep", True, "held")
    expect("job", "pretrain", False, None)

    k8s.delete("job", "pretrain")
    expect("job", "tune", False, None)
    set_budget("9")
    expect("cronjob", "sweep", False, None)

    # The Deployment cannot be suspended, so it is reported and the others make way.
    k8s.patch("deployment", "inference", {"spec": {"replicas": 10}})
    expect("deployment", "inference", False, "exceeded")
    expect("job", "tune", True, "held")
    expect("cronjob", "sweep", True, "held")
    [warning] = test.eventually(lambda: k8s.list("events", fields = "reason=OverGPUBudget"))
    assert_equal(warning.message, "Workloads that cannot be suspended request 10 GPUs of 9")

    # Without the verdict, the CronJob counts as suspended by its owner, and stays so.
    k8s.annotate("cronjob", "sweep", {"example.com/gpu-verdict": None})
    k8s.patch("deployment", "inference", {"spec": {"replicas": 6}})
    expect("deployment", "inference", False, None)
    set_budget(None)
    expect("job", "tune", False, None)
    expect("cronjob", "sweep", True, None)
