apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: train}
spec:
  pytorchReplicaSpecs:
    Master:
      restartPolicy: Never
      template:
        spec:
          containers: [{name: pytorch, image: "train:1", resources: {limits: {cpu: "2", memory: 4Gi, nvidia.com/gpu: 2}}}]
    Worker:
      replicas: 3
      restartPolicy: Never
      template:
        spec:
          containers: [{name: pytorch, image: "train:1", resources: {limits: {cpu: "2", memory: 4Gi, nvidia.com/gpu: 2}}}]
