def reconcile(pod):
    print(pod.metadata.name, pod.spec.nodeName, pod.spec.containers[1].image, pod.status.phase)

k8s.control("pods", reconcile = reconcile, workers = 8)
