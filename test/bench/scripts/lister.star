def reconcile(site):
    configs = k8s.list("configmap", watch = True)
    print(site.metadata.name, len(configs), configs[0].data.value)

k8s.control("sites.bench.kite.test", reconcile = reconcile)
