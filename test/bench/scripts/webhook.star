def mutate(pod):
    pod.metadata.labels["example.com/node"] = pod.spec.nodeName
    return pod

k8s.webhook("/mutate", mutate = mutate)
