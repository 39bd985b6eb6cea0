--- claims come from the cluster, and a shared one counts once
load("./objects.star", "await_pods", "devices", "gpu_job")
claims = [{"name": "own", "resourceClaimTemplateName": "two"}, {"name": "all", "resourceClaimName": "shared"}]
k8s.apply(gpu_job("j", pods=3, gpus=0, claims=claims))
await_pods("j", 3)
[w] = karta.list()
assert.eq((w.gpus, len(w.gaps), w.live.gpus, len(w.live.gaps)), (0, 2, 0, 2))
k8s.apply({"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaimTemplate", "metadata": {"name": "two"}, "spec": {"spec": devices(2)}})
k8s.apply({"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "shared"}, "spec": devices(8)})
[w] = karta.list()
assert.eq((w.gpus, w.gaps, w.live.gpus, w.live.gaps), (14, [], 14, []))
assert.eq(karta.workload(gpu_job("unsaved", gpus=0, claims=claims)).accelerators, {"gpu.nvidia.com": 10})
