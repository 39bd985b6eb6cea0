load("./fleet-config.star", "CRD", "reconcile")

def new_config(*clusters):
    config = yaml.decode(fs.read_text("sample.yaml"))
    config["spec"]["clusters"] = list(clusters)
    return config

def access_to(name):
    test.cluster(context = name)
    kubeconfig = {"current-context": name, "clusters": [{"name": name, "cluster": {"server": "https://" + name + ".example.com"}}]}
    return k8s.obj.secret(name = name, string_data = {"kubeconfig": yaml.encode(kubeconfig)})

def test_gives_each_cluster_a_copy():
    hub = test.cluster([CRD, access_to("edge-1"), access_to("edge-2")])
    copies = hub.reconcile(reconcile, new_config("edge-1", "edge-2"), children_anywhere = True).children
    assert_equal([copy.data["no-proxy"] for copy in copies], [".cluster.local", ".cluster.local"])

def test_says_which_cluster_has_no_secret():
    hub = test.cluster([CRD])
    test.fails(lambda: hub.reconcile(reconcile, new_config("edge-1")), '"edge-1" not found')
