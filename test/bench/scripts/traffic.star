pages = var_int("children", 0)

def reconcile(site):
    children = [k8s.obj.config_map(name = site.metadata.name, data = {"image": site.spec.image})] * pages
    return {"children": children, "status": {"url": "%s/%d" % (site.spec.image, pages)}}

k8s.control("sites.bench.kite.test", reconcile = reconcile, workers = 4, shards = var_int("shards", 0) or None)
