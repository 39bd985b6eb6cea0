def reconcile(site):
    return [k8s.obj.secret(name = site.metadata.name, string_data = {"image": site.spec.image})]

k8s.control("sites.bench.kite.test", reconcile = reconcile)
