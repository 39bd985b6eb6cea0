# A head, two small workers, and two replicas of two hosts each. The spare group is empty.
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: shared}
spec:
  enableInTreeAutoscaling: false
  headGroupSpec:
    template:
      spec:
        containers: [{name: head, image: "ray:2", resources: {requests: {cpu: "1", memory: 2Gi}}}]
  workerGroupSpecs:
  - groupName: small
    replicas: 2
    minReplicas: 1
    maxReplicas: 4
    template:
      metadata: {annotations: {kite/simulate: running}}
      spec:
        containers: [{name: worker, image: "ray:2", resources: {limits: {cpu: 500m, memory: 1Gi, nvidia.com/gpu: 1}}}]
  - groupName: wide
    replicas: 2
    minReplicas: 0
    maxReplicas: 2
    numOfHosts: 2
    template:
      metadata: {annotations: {kite/simulate: running}}
      spec:
        containers: [{name: worker, image: "ray:2", resources: {limits: {cpu: "4", memory: 8Gi, nvidia.com/gpu: 4}}}]
  - groupName: spare
    replicas: 0
    minReplicas: 0
    maxReplicas: 8
    template:
      spec:
        containers: [{name: worker, image: "ray:2", resources: {limits: {cpu: "1", memory: 1Gi, nvidia.com/gpu: 8}}}]
