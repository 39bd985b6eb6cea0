def reconcile(site):
    time.sleep("20ms")  # as a call of some API would
    return [k8s.obj.config_map(name = site.metadata.name, data = {"image": site.spec.image})]

k8s.control("sites.bench.kite.test", reconcile = reconcile, workers = 4, poll = "1s", shards = 6)
