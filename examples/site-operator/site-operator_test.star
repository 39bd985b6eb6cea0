load("./site-operator.star", "reconcile")

SITES = "sites.examples.kite.test"

def test_site_without_a_host_gets_no_ingress():
    result = reconcile(test.object({"metadata": {"name": "a", "namespace": "web"}, "spec": {"html": ""}}))
    assert_equal([child.to_dict()["kind"] for child in result["children"]], ["ConfigMap", "Deployment", "Service"])
    assert_equal(result["status"], {"url": "http://a.web.svc"})

def test_serves_repairs_and_prunes():
    test.start("site-operator.star")
    k8s.apply(fs.read_text("sample.yaml"))
    waited = k8s.wait_for(SITES, "hello", timeout = "90s")
    assert_true(waited.ready)
    assert_equal(waited.resource.status.url, "http://hello.example.com")
    assert_equal(k8s.get("deployment", "hello").status.readyReplicas, 2)

    k8s.patch("configmap", "hello", {"data": {"index.html": "defaced"}})
    test.eventually(lambda: assert_equal(k8s.get("configmap", "hello").data["index.html"], "<h1>Hello</h1>"))

    k8s.get("ingress", "hello")
    k8s.patch(SITES, "hello", {"spec": {"host": None}})
    assert_true(k8s.wait_for("ingress", "hello", condition = "deleted", timeout = "60s").ready)
