load("./config-reloader.star", "SEEN", "config_maps")

def test_finds_every_kind_of_reference():
    pod = test.object({
        "volumes": [{"configMap": {"name": "a"}}, {"emptyDir": {}}, {"projected": {"sources": [{"configMap": {"name": "b"}}, {"secret": {"name": "s"}}]}}],
        "containers": [{"envFrom": [{"configMapRef": {"name": "c"}}, {"secretRef": {"name": "s"}}]}],
        "initContainers": [{"env": [{"value": "1"}, {"valueFrom": {"configMapKeyRef": {"name": "d"}}}]}],
    })
    assert_equal(sorted(config_maps(pod)), ["a", "b", "c", "d"])

def restart_mark():
    return k8s.get("deployment", "web").spec.template.metadata.annotations.get(SEEN)

def test_restarts_only_for_changes():
    k8s.apply(fs.read_text("sample.yaml"))
    reloader = test.start("config-reloader.star")
    test.eventually(lambda: SEEN in k8s.get("deployment", "web").metadata.annotations)
    assert_equal(restart_mark(), None)

    k8s.patch("configmap", "settings", {"data": {"LOG_LEVEL": "debug"}})
    first = test.eventually(restart_mark)
    test.eventually(lambda: k8s.events(kind = "deployment", name = "web", reason = "ConfigChanged"))

    reloader.stop()
    k8s.patch("configmap", "settings", {"data": {"LOG_LEVEL": "warn"}})
    test.start("config-reloader.star")
    test.eventually(lambda: assert_not_equal(restart_mark(), first))
