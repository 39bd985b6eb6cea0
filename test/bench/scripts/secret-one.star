def reconcile(site):
    print(len(k8s.secret_text(k8s.get("secret", "token", watch = True), "key")))

k8s.control("sites.bench.kite.test", reconcile = reconcile)
