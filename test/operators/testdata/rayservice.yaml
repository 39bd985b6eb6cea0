apiVersion: ray.io/v1
kind: RayService
metadata: {name: chat}
spec:
  serveConfigV2: |
    applications: [{name: app, import_path: "chat:app"}]
  rayClusterConfig:
    headGroupSpec:
      template:
        spec:
          containers:
          - name: head
            image: "ray:2"
            ports: [{name: dashboard, containerPort: 8265}, {name: serve, containerPort: 8000}]
            resources: {requests: {cpu: "1", memory: 2Gi}}
    workerGroupSpecs:
    - groupName: gpu
      replicas: 2
      minReplicas: 2
      maxReplicas: 2
      template:
        spec:
          containers: [{name: worker, image: "ray:2", resources: {limits: {cpu: "2", memory: 4Gi, nvidia.com/gpu: 2}}}]
