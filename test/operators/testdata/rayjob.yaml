apiVersion: ray.io/v1
kind: RayJob
metadata: {name: tune}
spec:
  entrypoint: python tune.py
  shutdownAfterJobFinishes: true
  submitterPodTemplate:
    metadata: {annotations: {kite/simulate: running}}
    spec:
      restartPolicy: Never
      containers: [{name: submit, image: "ray:2", resources: {requests: {cpu: 100m, memory: 64Mi}}}]
  rayClusterSpec:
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
