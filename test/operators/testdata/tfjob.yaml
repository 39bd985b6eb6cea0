apiVersion: kubeflow.org/v1
kind: TFJob
metadata: {name: train}
spec:
  tfReplicaSpecs:
    Chief:
      restartPolicy: Never
      template:
        spec:
          containers: [{name: tensorflow, image: "train:1", resources: {limits: {cpu: "2", memory: 4Gi, nvidia.com/gpu: 2}}}]
    PS:
      replicas: 2
      restartPolicy: Never
      template:
        spec:
          containers: [{name: tensorflow, image: "train:1", resources: {requests: {cpu: 500m, memory: 1Gi}}}]
    Worker:
      replicas: 2
      restartPolicy: Never
      template:
        spec:
          containers: [{name: tensorflow, image: "train:1", resources: {limits: {cpu: "2", memory: 4Gi, nvidia.com/gpu: 2}}}]
