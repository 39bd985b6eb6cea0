CHILDREN = var_int("children")

def reconcile(site):
    web = k8s.obj.container(name = "web", image = site.spec.image)
    return [k8s.obj.deployment(name = "web-%d" % i, replicas = 1, containers = [web]) for i in range(CHILDREN)]

k8s.control("sites.bench.kite.test", reconcile = reconcile, timeout = "5m")
