STEPS = var_int("steps")

def reconcile(site):
    x = site.spec.replicas
    for i in range(STEPS):
        x = (x * 31 + i) % 65521
    print(site.metadata.name, x)

k8s.control("sites.bench.kite.test", reconcile = reconcile, workers = var_int("workers"))
