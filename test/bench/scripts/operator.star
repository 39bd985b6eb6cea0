def reconcile(site):
    name = site.metadata.name
    print(name)
    web = k8s.obj.container(name = "web", image = site.spec.image)
    return {
        "children": [
            k8s.obj.deployment(name = name, replicas = site.spec.replicas, containers = [web]),
            k8s.obj.service(name = name, ports = [k8s.obj.service_port(port = 80)]),
        ],
        "status": {"url": "http://%s.%s.svc" % (name, site.metadata.namespace)},
    }

k8s.control("sites.bench.kite.test", reconcile = reconcile, workers = 8)
