load("./backup-operator.star", "CRD")

OLD = {
    "apiVersion": "examples.kite.test/v1alpha1",
    "kind": "Backup",
    "metadata": {"name": "mail"},
    "spec": {"cron": "0 1 29 2 *", "target": "/data/mail"},
}

def test_the_field_is_renamed():
    assert_equal(k8s.convert(CRD, OLD, "v1").spec, {"schedule": "0 1 29 2 *", "target": "/data/mail"})

def test_nothing_is_lost():
    test.round_trip(CRD, [OLD, fs.read_text("sample.yaml")])

def test_an_old_client_gets_its_cron_job():
    test.start("backup-operator.star")
    test.eventually(lambda: k8s.apply(OLD))
    assert_true(k8s.wait_for("examples.kite.test/v1/Backup", "mail", timeout = "90s").ready)
    assert_equal(k8s.get("cronjob", "mail").spec.schedule, "0 1 29 2 *")
    assert_equal(k8s.get("examples.kite.test/v1alpha1/Backup", "mail").spec, OLD["spec"])
    k8s.delete(OLD)
