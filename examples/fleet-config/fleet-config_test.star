CONFIGS = "fleetconfigs.examples.kite.test"

def new_config(*clusters):
    config = yaml.decode(fs.read_text("sample.yaml"))
    config["spec"]["clusters"] = list(clusters)
    return k8s.apply(config)

def test_says_which_cluster_has_no_secret():
    test.start("fleet-config.star")
    name = new_config("edge-1").metadata.name
    test.eventually(lambda: assert_contains(k8s.condition.get(k8s.get(CONFIGS, name), "Ready").message, '"edge-1" not found'))

    k8s.patch(CONFIGS, name, {"spec": {"clusters": []}})
    assert_true(k8s.wait_for(CONFIGS, name).ready)
