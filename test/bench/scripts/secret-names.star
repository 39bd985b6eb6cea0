def reconcile(site):
    names = [secret.metadata.name for secret in k8s.list("secret", watch = True)]
    print(len(names), names[-1])

k8s.control("sites.bench.kite.test", reconcile = reconcile)
