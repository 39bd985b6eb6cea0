def replicas():
    return k8s.get("deployment", "web").spec.replicas

def test_corrects_drift_each_time():
    test.start("max-replicas.star", vars = {"limit": 2})
    k8s.apply(fs.read_text("sample.yaml"))
    test.eventually(lambda: assert_equal(replicas(), 2))
    k8s.scale("deployment", "web", 5)
    test.eventually(lambda: assert_equal(
        sorted([event.message for event in k8s.list("events", fields = "reason=DriftCorrected")]),
        ["Lowered replicas from 10 to 2", "Lowered replicas from 5 to 2"],
    ))
    assert_equal(replicas(), 2)
