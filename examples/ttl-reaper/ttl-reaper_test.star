load("./ttl-reaper.star", "TTL")

def test_deletes_each_object_in_its_time():
    test.start("ttl-reaper.star")
    k8s.apply(fs.read_text("sample.yaml"))
    assert_true(k8s.wait_for("configmap", "scratch", condition = "deleted").ready)
    assert_true(k8s.try_get("job", "report"))

    k8s.annotate("job", "report", {TTL: "1s"})
    assert_true(k8s.wait_for("job", "report", condition = "deleted").ready)

def test_keeps_and_reports_an_object_with_a_bad_ttl():
    test.start("ttl-reaper.star")
    for name, ttl in {"unitless": "30", "negative": "-1h"}.items():
        obj = k8s.create(k8s.obj.config_map(name = name, annotations = {TTL: ttl}))
        warning = test.eventually(lambda: k8s.events(obj, type = "Warning"))[0]
        assert_contains(warning.message, '"%s", want a duration' % ttl)
        assert_true(k8s.try_get("configmap", name))
