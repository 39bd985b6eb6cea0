load("./scheduler-webhook.star", "mutate")

CRON_JOB, PYTORCH_JOB = yaml.decode_all(fs.read_text("sample.yaml"))

def review(manifest, operation = "CREATE"):
    warnings = []
    return mutate(test.object(manifest), struct(operation = operation, warn = warnings.append)), warnings

def test_changes_only_the_scheduler():
    want = test.object(CRON_JOB)
    want.spec.jobTemplate.spec.template.spec["schedulerName"] = "batch-scheduler"
    assert_equal(review(CRON_JOB), (want, []))

def test_keeps_a_chosen_scheduler():
    job, _ = review(PYTORCH_JOB)
    assert_equal(
        {role: replica.template.spec.schedulerName for role, replica in job.spec.pytorchReplicaSpecs.items()},
        {"Master": "gang-scheduler", "Worker": "batch-scheduler"},
    )

def test_leaves_updates_alone():
    assert_equal(review(CRON_JOB, "UPDATE"), (CRON_JOB, []))

def test_warns_of_an_unknown_kind():
    unknown = {"apiVersion": "example.com/v1", "kind": "Sweep", "metadata": {"name": "a"}}
    obj, warnings = review(unknown)
    assert_equal(obj, unknown)
    assert_contains(warnings[0], "the scheduler was not set")
