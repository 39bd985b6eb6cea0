def reconcile(deployment):
    if deployment.spec.replicas > 3:
        k8s.patch(deployment, {"spec": {"replicas": 3}})

k8s.control("deployments", reconcile = reconcile, workers = 8)
